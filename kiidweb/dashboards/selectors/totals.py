"""The counts and scores over all funds, which are kept until the data behind them changes."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from django.db.models import Max
from django.utils import timezone

from classifier.combinations import class_counts
from kiidweb.autoaccept.selectors.savings import Savings, savings_so_far
from kiidweb.core.links import link
from kiidweb.corpus.census.current import Census, ChangeLog, how_many
from kiidweb.corpus.models import Changeset, Fund
from kiidweb.dashboards.selectors.activity import Throughput, throughput_of
from kiidweb.dashboards.selectors.coverage import Coverage, coverage_of, languages
from kiidweb.dashboards.selectors.deciders import decisions_by_month
from kiidweb.dashboards.selectors.trend import Trend, trend_of
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.grades import Grade
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

GOOD_ACCURACY = 0.9
POOR_ACCURACY = 0.8


@dataclass(frozen=True)
class TaxonomyRow:
    coverage: Coverage
    grade: Grade | None

    @property
    def taxonomy(self) -> Taxonomy:
        return self.coverage.taxonomy

    @property
    def url(self) -> str:
        return link("dashboards:taxonomy", self.taxonomy.pk, language=self.coverage.language)

    @property
    def is_decided_by_rules(self) -> bool:
        """Whether a category table or rules do the work of a model that was never tested."""
        rules = self.taxonomy.rules
        is_covered = bool(rules.decision_table) and not self.coverage.waiting
        return self.grade is None and (rules.needs_no_model or is_covered)

    @property
    def why_no_score(self) -> str:
        return "Decided by rules" if self.is_decided_by_rules else "Not tested"

    @property
    def tone(self) -> str:
        return (
            accuracy_tone(self.grade.scores.accuracy) if self.grade and self.grade.is_firm else ""
        )

    @cached_property
    def class_sizes(self) -> Counter[str]:
        """The number of funds to learn from, by class key. An up-to-date model already has it."""
        if self.grade and not self.grade.regraded:
            return Counter(class_counts(self.grade.fit.sizes))
        return self.coverage.sizes

    @cached_property
    def trend(self) -> Trend | None:
        if self.coverage.language or not self.grade:
            return None
        trend = trend_of(self.taxonomy)
        return trend and trend.ending_at(self.grade.scores.accuracy)


def accuracy_tone(accuracy: float) -> str:
    """The name of the colour and mark for this share of right suggestions."""
    shown = round(accuracy, 3)
    return "success" if shown >= GOOD_ACCURACY else "warning" if shown >= POOR_ACCURACY else "error"


@dataclass(frozen=True)
class Totals:
    """Counts that are made on first use. Requests share one instance, so do not change it."""

    language: str

    @cached_property
    def census(self) -> Census:
        return Census()

    @cached_property
    def taxonomies(self) -> list[Taxonomy]:
        return list(live_taxonomies())

    @cached_property
    def rows(self) -> list[TaxonomyRow]:
        fits = active_fits()
        return [
            TaxonomyRow(coverage, Grade.today(fits.get(coverage.taxonomy.pk), self.language))
            for coverage in coverage_of(self.taxonomies, self.language)
        ]

    @cached_property
    def live_funds(self) -> int:
        return how_many(self.census.live_in(self.language))

    @cached_property
    def without_document(self) -> int:
        """The funds that have no text yet. They have no language either."""
        return 0 if self.language else how_many(self.census.in_state(Fund.State.WAITING))

    @cached_property
    def throughput(self) -> Throughput:
        return throughput_of(self.taxonomies, self.language)

    @cached_property
    def savings(self) -> Savings | None:
        return None if self.language else savings_so_far()

    @cached_property
    def decisions_by_month(self) -> dict[date, Counter[str]]:
        return decisions_by_month(row.coverage for row in self.rows)

    @cached_property
    def languages(self) -> list[str]:
        return languages()


def current_totals(language: str) -> Totals:
    return _totals_of(language, _data_version())


@lru_cache(maxsize=2)
def _totals_of(language: str, data_version: Hashable) -> Totals:
    return Totals(language)


def _data_version() -> Hashable:
    """A value that is quick to read, and that changes whenever any of the totals may have."""
    return (
        timezone.localdate(),
        ChangeLog.read().version,
        Changeset.objects.aggregate(last=Max("pk"))["last"],
        tuple(live_taxonomies().values_list("pk", "name", "version")),
        tuple(Fit.objects.filter(is_active=True).values_list("pk", "activated_at", "is_pinned")),
    )
