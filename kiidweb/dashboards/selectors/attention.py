"""What most needs a manager's attention, in a plain sentence."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.template.defaultfilters import pluralize

from kiidweb.core.links import link
from kiidweb.dashboards.selectors.coverage import Coverage
from kiidweb.runs.selectors.grades import Grade

SMALL_CLASS = 20
ENOUGH_TO_JUDGE = 10
WEAK_F1 = 0.5
MANY_FAR_ERRORS = 0.1
POORLY_CALIBRATED = 0.1


@dataclass(frozen=True, order=True)
class Concern:
    """Concerns sort by their kind's urgency, and within a kind by size."""

    urgency: int
    size: float
    text: str = field(compare=False)
    url: str = field(compare=False)


def chief_concern(coverage: Coverage, grade: Grade | None, paused: bool) -> Concern | None:
    """`paused` is whether an audit has stopped auto-accept in this taxonomy."""
    if paused:
        text = "auto-accept has paused, because the audit found too many errors"
        return Concern(7, 0, text, link("review:auto_accept"))
    return max(_concerns(coverage, grade), default=None)


def _concerns(coverage: Coverage, grade: Grade | None) -> Iterator[Concern]:
    taxonomy, waiting = coverage.taxonomy, coverage.waiting
    page = link("dashboards:taxonomy", taxonomy.pk, language=coverage.language)
    if grade is None:
        yield Concern(6, waiting, "no model has been tested yet", page)
    else:
        yield from _model_concerns(grade, page)
    if small := sum(coverage.sizes[c.key] < SMALL_CLASS for c in taxonomy.rules.to_learn):
        text = f"{small} {pluralize(small, 'class has,classes have')} under {SMALL_CLASS} funds"
        yield Concern(3, small, text, page)
    if waiting:
        text = f"{waiting:,} {pluralize(waiting, 'fund is,funds are')} waiting for review"
        yield Concern(1, waiting, text, f"{coverage.url}&status=unlabelled")


def _model_concerns(grade: Grade, page: str) -> Iterator[Concern]:
    scores = grade.scores
    if (far := scores.far_error_rate) > MANY_FAR_ERRORS:
        yield Concern(5, far, f"{far:.0%} of test funds are far errors", f"{grade.url}&kind=far")
    if (gap := grade.calibration_error) > POORLY_CALIBRATED and grade.funds >= 100:
        yield Concern(4, gap, f"“how sure” is off by {gap * 100:.0f} points on average", page)
    for (key, name), f1, funds in zip(grade.names.items(), scores.f1, scores.support, strict=True):
        if f1 < WEAK_F1 and funds >= ENOUGH_TO_JUDGE:
            text = f"the model is weak on {name}, with an F1 of {f1:.2f}"
            yield Concern(2, -f1, text, grade.url_of(truth=key))
