"""The rules of the published protocol: median balancing, and which learning rate wins a sweep."""

from collections.abc import Mapping, Sequence
from math import inf
from statistics import median_high

import numpy as np

from classifier.dataset import Dataset, Mask, Target
from classifier.encoders.examples import TrainingRows

SWEEP = (1e-6, 5e-6, 1e-5, 5e-5, 1e-4)
TIE = 0.01
PARAPHRASES_PER_FUND = 5


def winning_rate(losses: Mapping[float, Sequence[float]]) -> float:
    """The lowest validation loss wins. A tie goes to the fastest descent, then the least rate."""

    def descent(rate: float) -> float:
        epoch = int(np.argmin(losses[rate]))
        return (losses[rate][0] - losses[rate][epoch]) / epoch if epoch else inf

    lowest = min(map(min, losses.values()))
    tied = [rate for rate in losses if min(losses[rate]) <= lowest + TIE]
    return max(sorted(tied), key=descent)


def median_balanced(data: Dataset, target: Target, among: Mask, seed: int) -> TrainingRows:
    """Sample large classes down to the median size, and fill small ones up with their augments."""
    random = np.random.default_rng(seed)
    distinct = {
        data.texts.policies[int(row)]: row for row in np.flatnonzero(among & target.labelled)
    }
    rows = target.learnable(np.isin(np.arange(len(data)), list(distinct.values())))
    sizes, counts = target.sizes(rows), target.sizes_with_invented(rows)
    goal = median_high(counts[counts > 0].tolist() or [0])
    offered, augments = random.permutation(target.augments_within(rows)), []
    for label, size in enumerate(sizes):
        rows[random.permutation(np.flatnonzero(rows & (target.labels == label)))[goal:]] = False
        own = [i for i in offered if target.augments[i].label == label]
        paraphrases = [i for i in own if target.augments[i].paraphrase]
        edits = [i for i in own if not target.augments[i].paraphrase]
        augments += (paraphrases[: PARAPHRASES_PER_FUND * size] + edits)[: max(0, goal - size)]
    return TrainingRows(rows, augments)
