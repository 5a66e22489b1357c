"""Labels that are probably mistakes, and classes that do not go together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from classifier.dataset import UNKNOWN, Indices, Target

CONTEXT_WEIGHT = 0.3
"""The weight of a fund's labels in other taxonomies. It is low because they are correlated."""
SMOOTHING = 5
MOST_PLAUSIBLE = 0.05
"""A label with a better chance than this is not suspected."""
FEWEST_EXPECTED = 5
"""A pair of classes counts as absent only if chance alone would give it this many times."""


@dataclass(frozen=True)
class Suspect:
    row: int
    predicted: int
    far: bool
    chance: float
    """The probability that the label is right."""


def suspects(
    taxonomy: str, targets: Mapping[str, Target], held_out: NDArray[np.floating]
) -> list[Suspect]:
    """Labels that held-out predictions contradict: far errors first, then the least plausible.

    A label is weighed against the fund's text and against its labels in the other taxonomies.
    """
    target = targets[taxonomy]
    rows = np.flatnonzero(target.labelled & ~np.isnan(held_out[:, 0]))
    # A model that never learned a class contradicts every label of it, which shows nothing.
    rows = rows[held_out[rows, target.labels[rows]] > 0]
    labels, predicted = target.labels[rows], held_out[rows].argmax(axis=1)
    evidence = np.log(held_out[rows].astype(np.float64).clip(min=1e-30))
    for name, other in targets.items():
        if name != taxonomy:
            evidence += CONTEXT_WEIGHT * np.log(_likelihoods(target, other)[other.labels[rows]])
    chance = softmax(evidence, axis=1)[np.arange(len(rows)), labels]
    far = ~target.adjacent[labels, predicted]
    return [
        Suspect(int(rows[i]), int(predicted[i]), bool(far[i]), float(chance[i]))
        for i in np.lexsort([chance, ~far])
        if predicted[i] != labels[i] and chance[i] < MOST_PLAUSIBLE
    ]


@dataclass(frozen=True)
class Clash:
    """A fund whose classes in two taxonomies are a pair that no other labelled fund has."""

    row: int
    taxonomies: tuple[str, str]
    expected: float
    """How many labelled funds would have this pair of classes if the two were unrelated."""


def unseen_combinations(
    targets: Mapping[str, Target], believed: Mapping[str, Indices]
) -> Iterator[Clash]:
    """Funds whose `believed` classes make a pair that no other labelled fund has."""
    for first, second in combinations(targets, 2):
        seen = _together(targets[first], targets[second])[:-1, :-1]
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
        rows = np.flatnonzero((believed[first] != UNKNOWN) & (believed[second] != UNKNOWN))
        pair = believed[first][rows], believed[second][rows]
        itself = (targets[first].labelled & targets[second].labelled)[rows]
        clashing = (seen[pair] == itself) & (expected[pair] >= FEWEST_EXPECTED)
        for row, times in zip(rows[clashing], expected[pair][clashing], strict=True):
            yield Clash(int(row), (first, second), float(times))


def _together(first: Target, second: Target) -> Indices:
    """Count the funds with each pair of labels. The last row and column stand for no label."""
    counts = np.zeros((len(first.classes) + 1, len(second.classes) + 1), dtype=np.int64)
    np.add.at(counts, (first.labels, second.labels), 1)
    return counts


def _likelihoods(target: Target, other: Target) -> NDArray[np.float64]:
    """Return P(label in `other` | class in `target`), with a row for each label in `other`."""
    counts = _together(other, target)[:, :-1] + SMOOTHING / (len(other.classes) + 1)
    return counts / counts.sum(axis=0)
