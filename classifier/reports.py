"""The contents of a run's report files, as tables and plain values. The caller writes them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from classifier.held_out import HeldOut
from classifier.intervals import Interval
from classifier.scores import Scores, calibration_error, share

Row = list[str | float]
Table = tuple[list[str], list[Row]]
"""A header and its rows."""

Curve = Mapping[str, Any]

FORMAT = 1
PER_CLASS = ("support", "precision", "recall", "f1", "soft_precision", "soft_recall", "soft_f1")


@dataclass(frozen=True)
class TaxonomyResult:
    """One taxonomy's test fold. `fund_ids` has the users' own id for each of its rows."""

    test: HeldOut
    fund_ids: Sequence[str]
    intervals: Mapping[str, Interval]

    @cached_property
    def scores(self) -> Scores:
        return self.test.scores()

    def summary(self) -> dict[str, float]:
        scores = self.scores
        averages = {name: v for name, v in vars(scores).items() if not isinstance(v, list)}
        for soft in ("", "soft_"):
            accuracy, balanced = averages[f"{soft}accuracy"], averages[f"{soft}balanced_accuracy"]
            averages[f"{soft}macro_recall"] = balanced
            for name in ("weighted_recall", "micro_precision", "micro_recall", "micro_f1"):
                averages[soft + name] = accuracy
        return {
            "test_funds": len(self.test),
            "test_houses": len(np.unique(self.test.groups)),
            "macro_f1": scores.macro_f1,
            "soft_macro_f1": scores.soft_macro_f1,
            "accuracy": scores.accuracy,
            **dict(sorted(averages.items())),
            "calibration_error": calibration_error(self.test.confidence, self.test.correct),
        }

    def per_class(self) -> dict[str, dict[str, float]]:
        return {
            name: {score: getattr(self.scores, score)[index] for score in PER_CLASS}
            for index, name in enumerate(self.test.classes)
        }

    def confusion_by_row(self) -> list[list[float]]:
        return share(self.scores.confusion, np.array(self.scores.support)[:, None]).tolist()

    def predictions(self) -> Table:
        """A row per labelled test fund, with each class's probability."""
        test, classes = self.test, self.test.classes
        rows = zip(self.fund_ids, test.truth, test.predicted, test.probabilities, strict=True)
        return ["fund_id", "truth", "predicted", *classes], [
            [fund_id, classes[truth], classes[predicted], *chances.astype(float).round(7).tolist()]
            for fund_id, truth, predicted, chances in rows
        ]


@dataclass(frozen=True)
class Report:
    """`about` describes the run, and `details` are what its recipe recorded."""

    about: Mapping[str, str | float]
    details: Mapping[str, Any]
    results: Mapping[str, TaxonomyResult]

    def as_json(self) -> dict[str, Any]:
        taxonomies = {
            taxonomy: {
                **result.summary(),
                "intervals": {name: asdict(found) for name, found in result.intervals.items()},
                "classes": result.test.classes,
                "per_class": result.per_class(),
                "confusion": result.scores.confusion,
                "confusion_by_row": result.confusion_by_row(),
            }
            for taxonomy, result in self.results.items()
        }
        return {"format": FORMAT, **self.about, "taxonomies": taxonomies, "details": self.details}

    def sheets(self) -> dict[str, Table]:
        """Return the workbook's sheets.

        Their names are fixed, as Excel rejects some taxonomy names.
        """
        classes: list[Row] = [
            [taxonomy, name, *scores.values()]
            for taxonomy, result in self.results.items()
            for name, scores in result.per_class().items()
        ]
        confusion = ["taxonomy", "truth", "predicted →"]
        return {
            "Summary": (["score", *self.results], list(self._summary_rows())),
            "Per class": (["taxonomy", "class", *PER_CLASS], classes),
            "Confusion": (confusion, list(self._confusion_rows(by_row=False))),
            "Confusion by row": (confusion, list(self._confusion_rows(by_row=True))),
            "Run": (["name", "value"], [[name, value] for name, value in self.about.items()]),
        }

    def _summary_rows(self) -> Iterator[Row]:
        summaries = [result.summary() for result in self.results.values()]
        for name in summaries[0] if summaries else ():
            yield [name, *(summary[name] for summary in summaries)]
            if any(found := [result.intervals.get(name) for result in self.results.values()]):
                yield [f"{name} (95% low)", *(each.low if each else "" for each in found)]
                yield [f"{name} (95% high)", *(each.high if each else "" for each in found)]

    def _confusion_rows(self, *, by_row: bool) -> Iterator[Row]:
        for taxonomy, result in self.results.items():
            yield [taxonomy, "", *result.test.classes]
            matrix = result.confusion_by_row() if by_row else result.scores.confusion
            for index, name in enumerate(result.test.classes):
                yield [taxonomy, name, *matrix[index]]
            yield []


def curves_by_taxonomy(curves: Sequence[Curve]) -> dict[str, list[Curve]]:
    """Group loss curves by taxonomy. A sweep's curves are named like "asset, rate 1e-05"."""
    grouped: dict[str, list[Curve]] = {}
    for curve in curves:
        grouped.setdefault(curve["name"].rsplit(", ", 1)[0], []).append(curve)
    return grouped
