"""Hard and soft scores, error kinds and calibration. Classes are integer indices."""

from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Classes = NDArray[np.integer]
Adjacency = NDArray[np.bool_]
Floats = NDArray[np.floating]
Members = NDArray[np.bool_]
"""Which single classes each combination has: a row per combination and a column per class."""

LARGEST_WHOLE_MATRIX = 100


class ErrorKind(IntEnum):
    RIGHT = 0
    NEAR = 1
    FAR = 2


@dataclass(frozen=True)
class Scores:
    """Every score of one set of predictions, as plain numbers and lists that JSON can hold.

    Lists have an entry per class, and `confusion[t][p]` counts funds of class t predicted as p.
    Macro averages run over the classes present in the truth, so macro recall is the balanced
    accuracy. A fund has one class, so the micro averages and weighted recall are the accuracy.
    """

    support: list[int]
    confusion: list[list[int]]
    near_miss_rate: float
    far_error_rate: float

    accuracy: float
    balanced_accuracy: float
    macro_precision: float
    macro_f1: float
    weighted_precision: float
    weighted_f1: float
    precision: list[float]
    recall: list[float]
    f1: list[float]

    soft_accuracy: float
    soft_balanced_accuracy: float
    soft_macro_precision: float
    soft_macro_f1: float
    soft_weighted_precision: float
    soft_weighted_f1: float
    soft_precision: list[float]
    soft_recall: list[float]
    soft_f1: list[float]

    def as_dict(self) -> dict[str, Any]:
        """Return the scores for JSON. Of a large confusion matrix, only non-zero cells are kept."""
        if len(self.confusion) <= LARGEST_WHOLE_MATRIX:
            return asdict(self)
        counts = np.array(self.confusion)
        cells = np.column_stack([*counts.nonzero(), counts[counts > 0]]).tolist()
        return {**vars(self), "confusion": {"cells": cells}}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        if isinstance(values["confusion"], dict):
            counts = np.zeros((len(values["support"]),) * 2, dtype=np.int64)
            truth, predicted, funds = np.array(values["confusion"]["cells"]).reshape(-1, 3).T
            counts[truth, predicted] = funds
            values = {**values, "confusion": counts.tolist()}
        return cls(**values)


def score(
    truth: Classes, predicted: Classes, adjacent: Adjacency, members: Members | None = None
) -> Scores:
    """Score predictions. With no funds, every score is 0.

    With `members`, a fund is right if all its classes are, and averages run over single classes.
    """
    hard = confusion_matrix(truth, predicted, len(adjacent))
    soft = confusion_matrix(truth, forgive_near_misses(truth, predicted, adjacent), len(adjacent))
    kinds = np.bincount(error_kinds(truth, predicted, adjacent), minlength=len(ErrorKind))
    return Scores(
        support=hard.sum(axis=1).tolist(),
        confusion=hard.tolist(),
        near_miss_rate=float(share(kinds[ErrorKind.NEAR], len(truth))),
        far_error_rate=float(share(kinds[ErrorKind.FAR], len(truth))),
        **_summarise(hard, members),
        **{f"soft_{name}": value for name, value in _summarise(soft, members).items()},
    )


def forgive_near_misses(truth: Classes, predicted: Classes, adjacent: Adjacency) -> Classes:
    """Count a prediction that is linked to the true class as the true class."""
    return np.where(adjacent[truth, predicted], truth, predicted)


def error_kinds(truth: Classes, predicted: Classes, adjacent: Adjacency) -> NDArray[np.integer]:
    """The `ErrorKind` of each prediction."""
    wrong = np.where(adjacent[truth, predicted], ErrorKind.NEAR, ErrorKind.FAR)
    return np.where(truth == predicted, ErrorKind.RIGHT, wrong)


def confusion_matrix(truth: Classes, predicted: Classes, classes: int) -> NDArray[np.integer]:
    """Counts of funds, with a row per true class and a column per predicted class."""
    cells = truth.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes * classes).reshape(classes, classes)


def share(part: ArrayLike, whole: ArrayLike) -> Floats:
    """Return part ÷ whole, or 0 where the whole is 0."""
    return np.divide(part, np.where(np.equal(whole, 0), np.inf, whole))


def macro_average(per_class: Floats, support: NDArray[np.number]) -> Floats:
    """The mean along the last axis, over the classes present in the truth."""
    present = support > 0
    return share((per_class * present).sum(axis=-1), present.sum(axis=-1))


class ClassTallies(NamedTuple):
    """Counts of funds, with an entry per class."""

    hits: Classes
    """The funds that have the class and were given it."""
    support: Classes
    """The funds that have the class."""
    claimed: Classes
    """The funds that were given the class."""


def class_tallies(confusion: NDArray[np.integer], members: Members | None = None) -> ClassTallies:
    support, claimed = confusion.sum(axis=1), confusion.sum(axis=0)
    if members is None:
        return ClassTallies(confusion.diagonal(), support, claimed)
    truth, predicted = confusion.nonzero()
    hits = confusion[truth, predicted] @ (members[truth] & members[predicted])
    return ClassTallies(hits, support @ members, claimed @ members)


def precision_recall_f1(hits: Classes, support: Classes, claimed: Classes) -> Floats:
    return np.array(
        [share(hits, claimed), share(hits, support), share(2 * hits, support + claimed)]
    )


def _summarise(confusion: NDArray[np.integer], members: Members | None) -> dict[str, Any]:
    tallies = class_tallies(confusion, members)
    (precision, recall, f1), support = precision_recall_f1(*tallies), tallies.support
    listed = precision_recall_f1(*class_tallies(confusion))
    values = {
        "accuracy": share(confusion.trace(), confusion.sum()),
        "balanced_accuracy": macro_average(recall, support),
        "macro_precision": macro_average(precision, support),
        "macro_f1": macro_average(f1, support),
        "weighted_precision": share(precision @ support, support.sum()),
        "weighted_f1": share(f1 @ support, support.sum()),
        **dict(zip(("precision", "recall", "f1"), listed, strict=True)),
    }
    return {name: value.tolist() for name, value in values.items()}


@dataclass(frozen=True)
class ReliabilityBin:
    """The predictions whose confidence is above `low` and at most `high`."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


def reliability(
    confidence: Floats, correct: NDArray[np.bool_], bins: int = 10
) -> list[ReliabilityBin]:
    """How sure and how right the model was, in bins of equal width. Empty bins are left out."""
    edges = np.arange(bins + 1) / bins
    bin_of = np.searchsorted(edges[1:-1], confidence)
    return [
        ReliabilityBin(
            low=float(edges[index]),
            high=float(edges[index + 1]),
            count=int(np.sum(bin_of == index)),
            confidence=float(confidence[bin_of == index].mean()),
            accuracy=float(correct[bin_of == index].mean()),
        )
        for index in np.unique(bin_of)
    ]


def calibration_error(confidence: Floats, correct: NDArray[np.bool_], bins: int = 10) -> float:
    """Expected calibration error: the mean gap between how sure and how right the model is."""
    gaps = (
        b.count * abs(b.confidence - b.accuracy) for b in reliability(confidence, correct, bins)
    )
    return float(share(sum(gaps), len(confidence)))
