"""A PCA map of the funds, as the active model sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Probabilities
from classifier.held_out import HeldOut
from kiidweb.core.charts import series_colour
from kiidweb.corpus.models import Fund
from kiidweb.taxonomy.rules import Rules

MOST_POINTS = 10_000


@dataclass(frozen=True)
class MapClass:
    index: int
    name: str
    colour: str
    funds: int


@dataclass(frozen=True)
class FundMap:
    """`points` is what static/js/map.js draws: a list for each quantity, with an entry per fund."""

    title: str
    classes: list[MapClass]
    points: dict[str, Any]


def draw_map(held_out: HeldOut, rules: Rules) -> FundMap:
    """Draw the map, the largest class first. `held_out` must have the classes of `rules`."""
    shown = held_out.take(_sample(held_out.truth))
    sizes = np.bincount(shown.truth, minlength=len(shown.classes))
    shown = shown.take(np.argsort(-sizes[shown.truth], kind="stable"))
    places = principal_components(shown.probabilities).round(3)
    names = [str(rules.resolve(key)) for key in shown.classes]
    classes = [
        MapClass(index, names[index], series_colour(rank), int(sizes[index]))
        for rank, index in enumerate(np.argsort(-sizes, kind="stable").tolist())
        if sizes[index]
    ]
    funds = {pk: rest for pk, *rest in Fund.objects.values_list("pk", "name", "house")}
    ids = shown.ids.tolist()
    points = {
        "ids": ids,
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "funds": ["\n".join(filter(None, funds.get(pk, ()))) for pk in ids],
        "labels": shown.truth.tolist(),
        "answers": shown.predicted.tolist(),
        "names": names,
        "colours": {found.index: found.colour for found in classes},
    }
    count = f"{len(shown):,}" + f" of {len(held_out):,}" * (len(shown) < len(held_out))
    return FundMap(f"{count} labelled funds, coloured by label", classes, points)


def principal_components(probabilities: Probabilities) -> NDArray[np.float64]:
    """Project each fund onto the two directions in which the model's log-odds vary most.

    Two classes give only one direction, so funds are then spread along the other at random.
    """
    learned = probabilities[:, probabilities.any(axis=0)].astype(float)
    # A class that only some folds learned has zeros in the others, which would split the map.
    least = learned.min(axis=1, keepdims=True, where=learned > 0, initial=1)
    odds = np.log(np.maximum(learned, least))
    odds -= odds.mean(axis=1, keepdims=True)
    odds -= odds.mean(axis=0)
    _, directions = np.linalg.eigh(odds.T @ odds)
    places = np.random.default_rng(0).normal(size=(len(odds), 2))
    for axis in range(min(2, odds.shape[1] - 1)):
        places[:, axis] = odds @ directions[:, -1 - axis]
    return places


def _sample(truth: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return at most MOST_POINTS rows, thinning the largest classes first."""
    shuffled = np.random.default_rng(0).permutation(len(truth))
    turn = np.empty(len(truth), dtype=np.int64)
    for index in np.unique(truth):
        rows = shuffled[truth[shuffled] == index]
        turn[rows] = np.arange(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:MOST_POINTS])
