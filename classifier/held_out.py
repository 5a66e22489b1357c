"""One taxonomy's predictions, each from a fit that never saw the fund's group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from classifier.combinations import parts_of
from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Mask, Probabilities
from classifier.intervals import Interval, intervals
from classifier.scores import (
    Members,
    Scores,
    class_tallies,
    confusion_matrix,
    error_kinds,
    precision_recall_f1,
    score,
)

TOKENS_PER_WORD = 1.4
LENGTH_BANDS = ("Under 180 words", "180 to 365 words", "Over 365 words")
"""Under 256 tokens, 256 to 512, and over 512."""
PER_FUND = ("ids", "truth", "probabilities", "groups", "folds", "lengths", "languages")


class ClassScore(NamedTuple):
    funds: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class HeldOut:
    """Held-out predictions, a row per labelled fund, in order of id.

    `lengths` are of the full policy, in tokens.
    """

    classes: tuple[str, ...]
    adjacent: Mask
    ids: Indices
    truth: Indices
    probabilities: Probabilities
    groups: Indices
    folds: NDArray[np.str_]
    lengths: Indices
    languages: NDArray[np.str_]
    multiple: bool = False
    """Whether each of `classes` is a combination."""

    @classmethod
    def of(
        cls,
        data: Dataset,
        taxonomy: str,
        probabilities: Probabilities,
        words: Sequence[int] | None = None,
    ) -> Self:
        """Keep the funds that have a label and a prediction.

        `words` has the word count of each fund's full policy, if `data` holds only an excerpt.
        """
        target = data.targets[taxonomy]
        if words is None:
            words = [len(policy.split()) for policy in data.texts.policies]
        every_fund = cls(
            classes=target.classes,
            adjacent=target.adjacent,
            ids=data.ids,
            truth=target.labels,
            probabilities=probabilities,
            groups=data.groups,
            folds=data.folds,
            lengths=(np.array(words) * TOKENS_PER_WORD).round().astype(np.int64),
            languages=np.array(data.texts.languages, dtype=str),
            multiple=target.multiple,
        )
        return every_fund.take(target.labelled & ~np.isnan(probabilities).any(axis=1))

    def save(self, path: Path) -> None:
        names = ("classes", "adjacent", "multiple", *PER_FUND)
        arrays = {name: getattr(self, name) for name in names}
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        classes, multiple = tuple(arrays.pop("classes").tolist()), bool(arrays.pop("multiple"))
        return cls(classes=classes, multiple=multiple, **arrays)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Mask | Indices) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in PER_FUND})

    def of_funds(self, ids: Indices) -> Self:
        """Return the rows of those of these funds that it has, without reading the other rows."""
        rows = np.searchsorted(self.ids, ids)
        found = rows < len(self)
        return self.take(rows[found][self.ids[rows[found]] == ids[found]])

    def within(self, *folds: Fold) -> Self:
        return self.take(np.isin(self.folds, [fold.value for fold in folds]))

    @cached_property
    def predicted(self) -> Indices:
        return self.probabilities.argmax(axis=1)

    @property
    def confidence(self) -> Probabilities:
        return self.probabilities.max(axis=1)

    @property
    def correct(self) -> Mask:
        return self.predicted == self.truth

    @property
    def kinds(self) -> NDArray[np.integer]:
        return error_kinds(self.truth, self.predicted, self.adjacent)

    @property
    def length_bands(self) -> Indices:
        """The index of each fund's band in LENGTH_BANDS."""
        return np.digitize(self.lengths, [256, 513])

    @property
    def single_classes(self) -> tuple[str, ...]:
        if not self.multiple:
            return self.classes
        return tuple(dict.fromkeys(part for key in self.classes for part in parts_of(key)))

    @property
    def members(self) -> Members | None:
        """For combinations, which single classes each one has. None for an ordinary taxonomy."""
        singles = self.single_classes
        rows = (np.isin(singles, parts_of(key)) for key in self.classes)
        return np.array(list(rows)) if self.multiple else None

    def scores(self) -> Scores:
        return score(self.truth, self.predicted, self.adjacent, self.members)

    def class_scores(self) -> dict[str, ClassScore]:
        """Return the scores of each class that some fund has, alone or in a combination, by key."""
        confusion = confusion_matrix(self.truth, self.predicted, len(self.classes))
        tallies = class_tallies(confusion, self.members)
        rows = zip(tallies.support.tolist(), *precision_recall_f1(*tallies).tolist(), strict=True)
        found = zip(self.single_classes, map(ClassScore._make, rows), strict=True)
        return {key: scores for key, scores in found if scores.funds}

    def intervals(self) -> dict[str, Interval]:
        return intervals(self.truth, self.predicted, self.adjacent, self.groups, self.members)
