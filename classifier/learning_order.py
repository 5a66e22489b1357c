"""Active learning: the order in which to label funds so that the model learns the most."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from classifier.constants import FEWEST_TO_LEARN
from classifier.dataset import Indices, Mask, Target
from classifier.similar import TextIndex

TOO_ALIKE = 0.5
"""A fund that is more similar than this to one already picked would add little, and is skipped."""
MOST_CANDIDATES = 1000


@dataclass(frozen=True)
class Pick:
    row: int
    category: int
    """The class that the fund was picked as a likely example of."""
    rare: bool
    """Whether that class has too few labels for the model to know it."""


def learning_order(
    target: Target, probabilities: NDArray[np.floating], index: TextIndex, pool: Mask, count: int
) -> list[Pick]:
    """Pick up to `count` rows of the pool. The classes take turns, and small ones get more turns.

    For a class that the model knows, it picks the funds nearest to the decision boundary. For one
    that it cannot learn yet, it picks funds that mention the class or resemble its few examples.
    """
    sizes = target.sizes()
    rare = (sizes < FEWEST_TO_LEARN) | ~probabilities[pool].any(axis=0)
    rows, distances = np.flatnonzero(pool), _boundary_distances(probabilities[pool])
    wanted = [
        iter(_resembling(target, category, index, pool))
        if rare[category]
        else iter(rows[np.argsort(distances[:, category], kind="stable")[:MOST_CANDIDATES]])
        for category in range(len(sizes))
    ]
    shares = 1 / np.sqrt(sizes + FEWEST_TO_LEARN)
    turns = np.zeros(len(sizes))
    picks, picked = list[Pick](), _Picked(index)
    while len(picks) < count and shares.any():
        category = int(np.argmax(shares / (turns + 0.5)))
        row = picked.add_first_unlike(wanted[category])
        if row is None:
            shares[category] = 0
        else:
            turns[category] += 1
            picks.append(Pick(row, category, bool(rare[category])))
    return picks


def _boundary_distances(probabilities: NDArray[np.floating]) -> NDArray[np.floating]:
    """For each fund and class, how far that class is from a tie with the best of the others."""
    logs = np.log(probabilities.clip(min=1e-30))
    leaders = np.sort(logs, axis=1)[:, -2:]
    first, second = leaders[:, -1:], leaders[:, :1]
    return np.where(logs == first, first - second, first - logs)


def _resembling(target: Target, category: int, index: TextIndex, pool: Mask) -> Indices:
    similarity = index.mentioning(target.classes[category])
    if len(examples := np.flatnonzero(target.labels == category)):
        similarity += index.resembling(examples)
    rows = np.flatnonzero(pool & (similarity > 0))
    return rows[np.argsort(-similarity[rows], kind="stable")[:MOST_CANDIDATES]]


class _Picked:
    """The funds picked so far, indexed by word, so that a candidate is quickly compared."""

    def __init__(self, index: TextIndex) -> None:
        self.index, self.rows = index, set[int]()
        self.weights_by_word: dict[int, dict[int, float]] = defaultdict(dict)

    def add_first_unlike(self, candidates: Iterator[np.int64]) -> int | None:
        """Add and return the next candidate that is not too similar to a fund already picked."""
        for row in map(int, candidates):
            words = self.index.words_of(row)
            if row not in self.rows and self._highest_similarity(words) <= TOO_ALIKE:
                self.rows.add(row)
                for word, weight in words.items():
                    self.weights_by_word[word][row] = weight
                return row
        return None

    def _highest_similarity(self, words: Mapping[int, float]) -> float:
        similarities: dict[int, float] = defaultdict(float)
        for word, weight in words.items():
            for row, its_weight in self.weights_by_word[word].items():
                similarities[row] += weight * its_weight
        return max(similarities.values(), default=0)
