"""The samples and flags that a batch would have, made from a Dataset instead of the database."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from augment.flags import flag_samples
from augment.geometry import Space
from augment.methods import Method
from augment.noise import make_noise
from augment.plan import ENOUGH_FUNDS, balance_to_median, fill_with_invented
from augment.samples import Original, representatives
from augment.sta import find_roles
from classifier.augment_trial import read_policies
from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.encoders.embedding import embed
from classifier.reading.gazetteer import Gazetteer
from kiidweb.augments.swaps.making import make_swaps, read_by_meaning
from kiidweb.augments.swaps.planning import SwapPlanner


def originals_of(data: Dataset, taxonomy: str) -> list[Original]:
    target, texts = data.targets[taxonomy], data.texts
    return [
        Original(
            row,
            texts.policies[row],
            target.classes[target.labels[row]],
            texts.languages[row],
            texts.names[row],
        )
        for row in np.flatnonzero(target.learnable(data.within(Fold.TRAIN))).tolist()
    ]


def flagged_samples(
    data: Dataset, method: Method, seed: int, fill: int | None, cache: Path | None
) -> list[dict[str, Any]]:
    """Make a batch for the dataset's only taxonomy."""
    [(taxonomy, target)] = data.targets.items()
    originals, vectors = originals_of(data, taxonomy), partial(embed, cache=cache, int8=True)
    if method is Method.SWAP:
        planner = SwapPlanner(target.meanings, Gazetteer.shipped())
        sizes = dict(
            zip(target.classes, target.sizes(data.within(Fold.TRAIN)).tolist(), strict=True)
        )
        wanted = fill_with_invented(sizes, target.classes, fill or ENOUGH_FUNDS).invented
        samples = list(make_swaps(originals, wanted, planner, seed))
        readings = read_by_meaning(samples, planner)
    else:
        wanted = balance_to_median(Counter(fund.label for fund in originals), method).noised
        roles = find_roles(originals, wanted, vectors)
        samples = list(make_noise(originals, wanted, method, roles=roles, seed=seed))
        readings = read_policies(data, taxonomy, [sample.text for sample in samples])
    if not samples:
        return []
    space = Space.of(representatives(originals, seed, samples), samples, vectors)
    flags = flag_samples(samples, space, readings=readings)
    return [
        {
            "name": s.name,
            "text": s.text,
            "label": s.label,
            "row": s.sources[0].id,
            "flags": [*found],
        }
        for s, found in zip(samples, flags, strict=True)
    ]
