"""Who gave today's answers, and in which month."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from dateutil.relativedelta import relativedelta
from django.utils import timezone

from kiidweb.corpus.models import ANSWERED, RULE, Source
from kiidweb.dashboards.selectors.coverage import Coverage

MOST_MONTHS = 12
FEWEST_MONTHS = 6

DECIDERS = {
    Source.IMPORT: "Imported file",
    Source.PERSON: "Person",
    Source.MODEL: "Model",
    RULE: "Rule",
}


def decisions_by_month(coverages: Iterable[Coverage]) -> dict[date, Counter[str]]:
    """Count the answers that each source gave in each recent month, the oldest month first.

    Only the answer that would be delivered today counts. "Not applicable" does not count when a
    condition gives it. The result is empty if there is no answer in any of the months.
    """
    this_month = timezone.localdate().replace(day=1)
    starts = [this_month - relativedelta(months=ago) for ago in range(MOST_MONTHS)]
    months = {start: Counter[str]() for start in starts}
    for coverage in coverages:
        for outcome, funds in coverage.outcomes.items():
            month = min(date.fromisoformat(outcome.month), this_month)
            if outcome.status in ANSWERED and month in months:
                months[month][outcome.source] += funds
    in_use = [ago for ago, start in enumerate(starts) if months[start]]
    shown = starts[: max(FEWEST_MONTHS, 1 + max(in_use))] if in_use else []
    return {start: months[start] for start in reversed(shown)}
