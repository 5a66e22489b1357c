"""What needs a manager's attention, in plain sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from django.utils import timezone
from django.utils.text import get_text_list

from kiidweb.batches.selectors import BatchTally
from kiidweb.core.links import link
from kiidweb.dashboards.selectors.totals import TaxonomyRow, Totals
from kiidweb.dashboards.wording import counted, long_date
from kiidweb.jobs.selectors import open_failures
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.grades import ENOUGH_TO_JUDGE, Grade

SMALL_CLASS = 20
WEAK_CLASS = 0.5
MANY_ERRORS = 0.1
POORLY_CALIBRATED = 0.1
FEWEST_FOR_CALIBRATION = 100
LEARNING_JOBS = ("runs.refresh", "runs.score")


class Severity(IntEnum):
    NOTE = 0
    WARNING = 1
    URGENT = 2


@dataclass(frozen=True, order=True)
class Concern:
    """Concerns are ordered by their severity, and then by how many funds they affect."""

    severity: Severity
    funds: float
    text: str = field(compare=False)
    url: str = field(compare=False)

    @property
    def label(self) -> str:
        return self.severity.name.capitalize()

    @property
    def tone(self) -> str:
        return {Severity.URGENT: "error", Severity.WARNING: "warning"}.get(self.severity, "")


def backlog_concerns(totals: Totals) -> Iterator[Concern]:
    waiting = totals.throughput.waiting
    failure = open_failures().filter(kind__in=LEARNING_JOBS).first()
    if failure and not Fit.objects.filter(activated_at__gt=failure.finished_at).exists():
        text = "The model has stopped learning from new labels, because its retraining failed."
        yield Concern(Severity.URGENT, waiting, text, failure.get_absolute_url())
    if waiting:
        text = f"{counted(waiting, 'fund is,funds are')} waiting for review."
        yield Concern(Severity.NOTE, waiting, text, waiting_url(totals.language))
    if missing := totals.without_document:
        text = f"{counted(missing, 'fund is,funds are')} waiting for a document."
        yield Concern(Severity.WARNING, missing, text, link("batches:missing_documents"))


def batch_concerns(batches: Iterable[BatchTally]) -> Iterator[Concern]:
    today = timezone.localdate()
    for tally in batches:
        batch, url = tally.batch, tally.batch.get_absolute_url()
        due, left = long_date(batch.due), f"with {counted(tally.left, 'fund')} to go"
        if tally.on_time is False:
            misses = "has missed" if tally.is_overdue else "is expected to miss"
            text = f"{batch} {misses} its due date of {due}, {left}."
            yield Concern(Severity.URGENT, tally.left, text, url)
        elif (
            tally.on_time is None
            and today - timezone.localdate(batch.created_at) > batch.due - today
        ):
            text = f"{batch} has used over half of its time. It is due on {due}, {left}."
            yield Concern(Severity.WARNING, tally.left, text, url)


def waiting_url(language: str = "") -> str:
    return link("funds:funds", status="unlabelled", language=language)


def untested_concerns(rows: Iterable[TaxonomyRow]) -> Iterator[Concern]:
    """Yield one concern for all the taxonomies that need a model and have no score yet."""
    if untested := [row for row in rows if row.grade is None and not row.is_decided_by_rules]:
        names = get_text_list([row.taxonomy.name for row in untested], "or")
        text = f"No model has been tested for {names} yet."
        waiting = max(row.coverage.waiting for row in untested)
        yield Concern(Severity.NOTE, waiting, text, untested[0].url)


def taxonomy_concerns(row: TaxonomyRow, *, is_paused: bool) -> Iterator[Concern]:
    """`is_paused` is whether an audit has stopped auto-accept in this taxonomy."""
    taxonomy, coverage, sizes = row.taxonomy, row.coverage, row.class_sizes
    if is_paused:
        text = f"Auto-accept has paused for {taxonomy}, because its audit found too many errors."
        yield Concern(Severity.URGENT, coverage.auto_accepted, text, link("autoaccept:auto_accept"))
    if row.is_decided_by_rules:
        return
    if row.grade:
        yield from _accuracy_concerns(row, row.grade)
        yield from _model_concerns(row, row.grade)
    small = [sizes[c.key] for c in taxonomy.rules.to_learn if sizes[c.key] < SMALL_CLASS]
    if small and not taxonomy.rules.category_table:  # Categories follow from their classes.
        classes = counted(len(small), "class has,classes have")
        text = f"In {taxonomy}, {classes} fewer than {SMALL_CLASS} funds to learn from."
        # Weighted down, because the model gets only some of these funds wrong, and a class that it
        # often misses has a concern of its own.
        yield Concern(Severity.NOTE, MANY_ERRORS * sum(small), text, row.url)


def _accuracy_concerns(row: TaxonomyRow, grade: Grade) -> Iterator[Concern]:
    taxonomy, funds = row.taxonomy, row.coverage.applicable
    right, far = grade.scores.accuracy, grade.scores.far_error_rate
    if row.tone == "error":
        text = f"Suggestions for {taxonomy} are right only {right:.1%} of the time."
        if grade.has_links and far > MANY_ERRORS:
            text += f" {far:.1%} are far errors."
        yield Concern(Severity.WARNING, (1 - right) * funds, text, row.url)
    elif grade.is_firm and far > MANY_ERRORS:
        wrong = "far errors" if grade.has_links else "wrong"
        text = f"{far:.1%} of the suggestions for {taxonomy} are {wrong}."
        yield Concern(Severity.WARNING, far * funds, text, grade.url_of(kind="far"))
    per_class = zip(grade.names.items(), grade.scores.recall, grade.scores.support, strict=True)
    for (key, name), found, tested in per_class:
        if found < WEAK_CLASS and tested >= ENOUGH_TO_JUDGE:
            text = f"In {taxonomy}, the model recognises only {found:.0%} of the “{name}” funds."
            missed = (1 - found) * row.class_sizes[key]
            yield Concern(Severity.NOTE, missed, text, grade.url_of(truth=key))


def _model_concerns(row: TaxonomyRow, grade: Grade) -> Iterator[Concern]:
    taxonomy, waiting = row.taxonomy, row.coverage.waiting
    if grade.fit.is_pinned:
        text = f"The model for {taxonomy} is pinned, so it does not learn from new labels."
        yield Concern(Severity.NOTE, waiting, text, row.url)
    if grade.funds >= FEWEST_FOR_CALIBRATION and grade.calibration_error > POORLY_CALIBRATED:
        text = f"For {taxonomy}, the confidence shown is unreliable."
        yield Concern(Severity.NOTE, grade.calibration_error * waiting, text, row.url)
