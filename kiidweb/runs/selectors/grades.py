"""A fit's scores on its test funds. Every page takes its headline scores from here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self
from urllib.parse import urlencode

import numpy as np
from django.db.models import Exists, OuterRef

from classifier.constants import Fold
from classifier.held_out import HeldOut
from classifier.intervals import Interval
from classifier.scores import Scores, calibration_error
from kiidweb.core.bulk import fetched_first
from kiidweb.core.links import link
from kiidweb.corpus.models import Changeset, Fund, LabelEvent
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import current_held_out
from kiidweb.taxonomy.models import Taxonomy

FEWEST_FOR_A_SCORE = 30
ENOUGH_TO_JUDGE = 10
"""With fewer test funds than this, a score is shown as a count instead of a percentage."""


@dataclass(frozen=True)
class Grade:
    """Scores against the labels and rules that the run froze or, if `regraded`, against today's."""

    fit: Fit
    language: str = ""
    regraded: bool = False

    @classmethod
    def as_run(cls, fit: Fit, language: str = "") -> Self | None:
        """Return a fit's scores at training, or None if it had no labelled test fund."""
        grade = cls(fit, language)
        return grade if "test" in fit.scores and grade.funds else None

    @classmethod
    def today(cls, active: Fit | None, language: str = "") -> Self | None:
        """Return the active fit's scores against today's labels and classes, or None."""
        if active is None or "test" not in active.scores or not active.taxonomy.rules.classes:
            return None
        is_stale = active.is_outdated or active.is_pinned or _test_labels_changed_since(active)
        grade = cls(active, language, regraded=is_stale)
        return grade if grade.funds else None

    @cached_property
    def test(self) -> HeldOut:
        fit, fold = self.fit, Fold.TEST
        test = current_held_out(fit.taxonomy, fold=fold) if self.regraded else fit.held_out(fold)
        assert test is not None
        return test.take(test.languages == self.language) if self.language else test

    @cached_property
    def scores(self) -> Scores:
        return Scores.from_dict(self.fit.scores["test"]) if self._is_stored else self.test.scores()

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        if self._is_stored:
            return {name: Interval(**found) for name, found in self.fit.scores["intervals"].items()}
        return self.test.intervals()

    @cached_property
    def calibration_error(self) -> float:
        if self._is_stored:
            return self.fit.scores["calibration_error"]
        return calibration_error(self.test.confidence, self.test.correct)

    @property
    def funds(self) -> int:
        return sum(self.scores.support)

    @property
    def right(self) -> int:
        return round(self.scores.accuracy * self.funds)

    @property
    def is_firm(self) -> bool:
        return self.funds >= FEWEST_FOR_A_SCORE

    @property
    def has_links(self) -> bool:
        """Whether any classes are linked. If none are, mistakes are not split into near and far."""
        return has_links(self.test)

    @cached_property
    def names(self) -> dict[str, str]:
        """The classes' names by key, in the order of the scores."""
        return live_names(self.fit.taxonomy, self.test) if self.regraded else class_names(self.fit)

    @cached_property
    def url(self) -> str:
        """The error page of just the funds that were scored. More filters can be appended."""
        return link(
            "dashboards:errors",
            taxonomy=self.fit.taxonomy_id,
            fit=None if self.regraded else self.fit.pk,
            fold=Fold.TEST.value,
            language=self.language,
        )

    def url_of(self, **filters: object) -> str:
        return f"{self.url}&{urlencode(filters)}"

    def by_language(self) -> list["Grade"]:
        codes = sorted(set(self.test.languages.tolist()) - {""})
        grades = [Grade(self.fit, code, self.regraded) for code in codes]
        return sorted(grades, key=lambda grade: -grade.funds) if len(codes) > 1 else []

    @property
    def _is_stored(self) -> bool:
        return not (self.language or self.regraded)


def _test_labels_changed_since(fit: Fit) -> bool:
    """Whether a test fund's label, or one that its condition may read, changed after the run."""
    later = Changeset.objects.filter(at__gte=fit.run.created_at).exclude(kind=Changeset.Kind.AUTO)
    is_test_fund = Exists(Fund.every.filter(pk=OuterRef("fund"), fold=Fold.TEST))
    changes = LabelEvent.every.filter(is_test_fund, changeset__in=fetched_first(later)).exclude(
        previous=""
    )
    if not fit.taxonomy.rules.applies_when:
        changes = changes.filter(taxonomy=fit.taxonomy_id)
    return changes.exists()


def has_links(funds: HeldOut) -> bool:
    return bool(np.triu(funds.adjacent, 1).any())


def fold_of(fit: Fit, fold: Fold) -> HeldOut:
    held_out = fit.held_out(fold)
    assert held_out is not None
    return held_out


def class_names(fit: Fit) -> dict[str, str]:
    # Sorted as a target's classes are, since PostgreSQL does not keep the order of JSON keys.
    return {key: fit.classes[key]["name"] for key in sorted(fit.classes)}


def live_names(taxonomy: Taxonomy, held_out: HeldOut) -> dict[str, str]:
    """Return today's names, by key, for the classes of `current_held_out`."""
    return {key: str(taxonomy.rules.resolve(key)) for key in held_out.classes}
