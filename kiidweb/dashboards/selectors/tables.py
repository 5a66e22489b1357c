"""The scores of each class, and the confusion matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classifier.scores import ErrorKind, error_kinds, share
from kiidweb.runs.selectors.grades import ENOUGH_TO_JUDGE, Grade

MOST_CLASSES = 40
MATRIX_VIEWS = {"counts": "Counts", "row": "By row", "column": "By column"}


class ClassScores(NamedTuple):
    key: str
    name: str
    support: int
    precision: float | None
    recall: float | None
    f1: float | None
    soft_f1: float | None
    right: int

    @property
    def is_firm(self) -> bool:
        return self.support >= ENOUGH_TO_JUDGE


class MatrixCell(NamedTuple):
    text: str
    kind: str
    strength: int
    description: str
    url: str


@dataclass(frozen=True)
class Matrix:
    """One row for each true class. A cell with no funds is None."""

    rows: list[tuple[str, list[MatrixCell | None]]]
    left_out: int


def class_scores(grade: Grade) -> list[ClassScores]:
    """Return each class's scores, the largest class first. An undefined score is None."""
    if grade.test.multiple:
        return sorted(_single_classes(grade), key=lambda row: -row.support)
    scores, claimed = grade.scores, np.sum(grade.scores.confusion, axis=0)
    rows = []
    for index, (key, name) in enumerate(grade.names.items()):
        support = scores.support[index]
        precision = scores.precision[index] if claimed[index] else None
        recall, f1, soft_f1 = (
            values[index] if support else None
            for values in (scores.recall, scores.f1, scores.soft_f1)
        )
        right = scores.confusion[index][index]
        rows.append(ClassScores(key, name, support, precision, recall, f1, soft_f1, right))
    return sorted(rows, key=lambda row: -row.support)


def _single_classes(grade: Grade) -> Iterator[ClassScores]:
    for key, (funds, precision, recall, f1) in grade.test.class_scores().items():
        name = grade.fit.taxonomy.rules.name_of(key)
        yield ClassScores(key, name, funds, precision, recall, f1, None, round(recall * funds))


def confusion(grade: Grade, view: str) -> Matrix:
    """Return the matrix of the largest classes, in the taxonomy's order so that a scale shows."""
    counts, keys, names = np.array(grade.scores.confusion), list(grade.names), grade.names
    whole = counts.sum(axis=0 if view == "column" else 1, keepdims=True)
    shares = share(counts, whole)
    down, across = np.meshgrid(range(len(keys)), range(len(keys)), indexing="ij")
    kinds = error_kinds(down, across, grade.test.adjacent)

    def cell(truth: int, predicted: int) -> MatrixCell | None:
        if not (count := counts[truth, predicted]):
            return None
        part = shares[truth, predicted]
        return MatrixCell(
            text=f"{count:,}" if view == "counts" else f"{part:.0%}" if part > 0.005 else "<1%",
            kind=ErrorKind(kinds[truth, predicted]).name.lower(),
            strength=round(10 + 30 * np.sqrt(part)),
            description=f"{count:,} labelled {names[keys[truth]]}, "
            f"which the model called {names[keys[predicted]]}",
            url=grade.url_of(truth=keys[truth], predicted=keys[predicted]),
        )

    order = {category.key: place for place, category in enumerate(grade.fit.taxonomy.rules.classes)}
    largest = np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES]
    shown = sorted(largest, key=lambda index: order.get(keys[index], len(order)))
    rows = [(names[keys[row]], [cell(row, column) for column in shown]) for row in shown]
    return Matrix(rows, left_out=len(keys) - len(shown))
