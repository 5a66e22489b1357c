"""The few figures at the top of the home page, of the overview and of the report."""

from typing import NamedTuple

from django.template.defaultfilters import pluralize

from kiidweb.batches.selectors import BatchTally
from kiidweb.core.formats import MISSING
from kiidweb.core.links import link
from kiidweb.core.tables import Percentage
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.dashboards.selectors.totals import accuracy_tone
from kiidweb.dashboards.wording import counted, long_date


class Headline(NamedTuple):
    title: str
    value: str | int | Percentage
    detail: str
    url: str
    tone: str = ""
    """"success", "warning" or "error" where the figure is good or bad, and otherwise blank."""

    @property
    def text(self) -> str:
        return f"{self.value:,}" if isinstance(self.value, int) else str(self.value)


def headlines_of(overview: Overview) -> list[Headline]:
    delivery = [_next_delivery(overview.batches[0])] if overview.batches else []
    return [*delivery, _funds_waiting(overview), _suggestions(overview), *_work_saved(overview)]


def _next_delivery(tally: BatchTally) -> Headline:
    batch = tally.batch
    if tally.on_time is None:
        value, tone = f"{batch.due.day} {batch.due:%b %Y}", ""
    elif tally.on_time:
        value, tone = "On time", "success"
    else:
        value, tone = "Overdue" if tally.is_overdue else "Late", "error"
    is_due = "was due" if tally.is_overdue else "is due"
    detail = (
        f"“{batch}” {is_due} on {long_date(batch.due)}, with {counted(tally.left, 'fund')} to go."
    )
    if tally.expected:
        detail += f" It is expected on {long_date(tally.expected)}."
    elif tally.on_time is None:
        detail += " It is too early to say whether it will be on time."
    return Headline("Next delivery", value, detail, batch.get_absolute_url(), tone)


def _funds_waiting(overview: Overview) -> Headline:
    work, without_document = overview.throughput, overview.totals.without_document
    url, tone, sentences = overview.waiting_url, "", []
    if work.waiting and work.days_left:
        days = counted(work.days_left, "working day")
        sentences.append(f"That is about {days}, at {work.rate:,.0f} funds a day.")
    elif work.waiting:
        sentences.append(f"{pluralize(work.waiting, 'It lacks,They lack')} at least one answer.")
    if without_document and work.waiting:
        sentences.append(f"Another {counted(without_document, 'has,have')} no document yet.")
    elif without_document:
        detail = "These funds cannot be classified until their documents arrive."
        missing = link("batches:missing_documents")
        return Headline("Waiting for a document", without_document, detail, missing)
    if not overview.rows:
        sentences = ["There is no taxonomy to classify them by yet."]
    elif not sentences:
        tone, sentences = "success", ["Every fund has its answers."]
    return Headline("Funds waiting", work.waiting, " ".join(sentences), url, tone)


def _suggestions(overview: Overview) -> Headline:
    title = "Suggestions that are right"
    url = link("dashboards:overview", language=overview.language) + "#scores"
    if overview.right is None:
        return Headline(title, MISSING, "There are too few labelled funds to tell yet.", url)
    detail = f"Measured on {overview.tested:,} suggestions for funds that the model never saw."
    if overview.far_errors is not None:
        detail += f" {overview.far_errors:.1%} are far errors."
    return Headline(title, Percentage(overview.right), detail, url, accuracy_tone(overview.right))


def _work_saved(overview: Overview) -> list[Headline]:
    if (savings := overview.totals.savings) is None:
        return []
    if not savings.funds:
        detail = "Every fund came with its labels."
    elif not (overview.audits or savings.need_nobody):
        detail = "Auto-accept has not been switched on."
    else:
        detail = (
            f"Rules and the model finished {savings.need_nobody:,} of the "
            f"{counted(savings.funds, 'fund')} that came without all their labels."
        )
        if savings.bottleneck:
            taxonomy, funds = savings.bottleneck
            detail += f" {counted(funds, 'still needs,still need')} an analyst for “{taxonomy}”."
    value = MISSING if savings.share is None else Percentage(savings.share)
    return [Headline("Funds that need no analyst", value, detail, link("autoaccept:auto_accept"))]
