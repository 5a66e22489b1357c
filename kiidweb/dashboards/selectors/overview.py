"""The figures that the home page, the overview and the report all show."""

from dataclasses import dataclass
from functools import cached_property

from kiidweb.autoaccept.selectors.audit import Audit, audits
from kiidweb.batches.selectors import BatchTally, progress_of, unfinished_batches
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.releases import newest_release
from kiidweb.dashboards.selectors.activity import Throughput
from kiidweb.dashboards.selectors.attention import (
    Concern,
    backlog_concerns,
    batch_concerns,
    taxonomy_concerns,
    untested_concerns,
    waiting_url,
)
from kiidweb.dashboards.selectors.batch_history import BatchHistory
from kiidweb.dashboards.selectors.totals import TaxonomyRow, Totals, current_totals
from kiidweb.runs.selectors.grades import Grade


@dataclass(frozen=True)
class Overview:
    """For all funds, or for those of one language. Each part is read when it is first needed."""

    language: str = ""

    @cached_property
    def totals(self) -> Totals:
        return current_totals(self.language)

    @property
    def rows(self) -> list[TaxonomyRow]:
        return self.totals.rows

    @property
    def throughput(self) -> Throughput:
        return self.totals.throughput

    @property
    def funds(self) -> int:
        """All the funds to be delivered, with or without a document."""
        return self.totals.live_funds + self.totals.without_document

    @property
    def classified(self) -> int:
        """The funds that have a document, and an answer in every taxonomy that applies to them."""
        return self.totals.live_funds - self.throughput.waiting if self.rows else 0

    @property
    def waiting_url(self) -> str:
        return waiting_url(self.language)

    @property
    def grades(self) -> list[Grade]:
        return [row.grade for row in self.rows if row.grade]

    @property
    def tested(self) -> int:
        """How many suggestions were scored on test funds, in all taxonomies together."""
        return sum(grade.funds for grade in self.grades)

    @property
    def right(self) -> float | None:
        if not any(grade.is_firm for grade in self.grades):
            return None
        return sum(grade.right for grade in self.grades) / self.tested

    @property
    def far_errors(self) -> float | None:
        """The far error rate, or None if no classes are linked and every error would be far."""
        if self.right is None or not any(grade.has_links for grade in self.grades):
            return None
        return sum(grade.scores.far_error_rate * grade.funds for grade in self.grades) / self.tested

    @cached_property
    def batches(self) -> list[BatchTally]:
        """The unfinished batches, in the order of their due dates."""
        tallies = (progress_of(batch).whole for batch in unfinished_batches())
        return [] if self.language else [tally for tally in tallies if tally.left]

    @cached_property
    def batch_history(self) -> BatchHistory | None:
        """The progress of the batch that is due first."""
        return BatchHistory(self.batches[0]) if self.batches else None

    @cached_property
    def release(self) -> Release | None:
        return newest_release()

    @cached_property
    def audits(self) -> list[Audit]:
        accepted = {row.taxonomy: row.coverage.auto_accepted for row in self.rows}
        return audits(None if self.language else accepted)

    @cached_property
    def concerns(self) -> list[Concern]:
        """What needs attention, the most serious first."""
        paused = {audit.taxonomy for audit in self.audits if audit.policy.is_paused}
        found = [*backlog_concerns(self.totals), *batch_concerns(self.batches)]
        found += untested_concerns(self.rows)
        for row in self.rows:
            found += taxonomy_concerns(row, is_paused=row.taxonomy in paused)
        return sorted(found, reverse=True)
