"""A batch's progress day by day, for the chart that leads up to its due date."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from kiidweb.batches.selectors import BatchTally
from kiidweb.core.bulk import among
from kiidweb.corpus.models import Outcome
from kiidweb.review.models import DeskAction


class DayProgress(NamedTuple):
    day: date
    funds: int


@dataclass(frozen=True)
class BatchHistory:
    tally: BatchTally

    @cached_property
    def done_by_day(self) -> list[DayProgress]:
        """How many funds were done at the end of each day, from the day before the batch began."""
        today = timezone.localdate()
        start = min(timezone.localdate(self.tally.batch.created_at), today) - timedelta(1)
        days = [start + timedelta(offset) for offset in range((today - start).days + 1)]
        finished = self._finished_on()
        finished[start] = self.tally.done - finished.total()
        return list(map(DayProgress, days, accumulate(finished[day] for day in days)))

    @property
    def needed(self) -> list[DayProgress]:
        """The two ends of the straight line that reaches the whole batch on its due date."""
        start = self.done_by_day[0]
        return [start, DayProgress(max(self.tally.batch.due, start.day), self.tally.total)]

    @property
    def span(self) -> tuple[date, date]:
        """The chart's first and last day. A distant expected date is left off the chart."""
        due, today = self.tally.batch.due, self.done_by_day[-1].day
        first, last = min(self.done_by_day[0].day, due), max(due, today)
        return first, last + timedelta(1 + (last - first).days // 8)

    @property
    def forecast(self) -> DayProgress | None:
        """The end of the line at the present pace: the finished batch, or the chart's edge."""
        if (expected := self.tally.expected) is None:
            return None
        _, last_day = self.span
        today, end = self.done_by_day[-1].day, min(expected, last_day)
        part = (end - today).days / (expected - today).days if expected > today else 1
        return DayProgress(max(end, today), self.tally.done + round(part * self.tally.left))

    def _finished_on(self) -> Counter[date]:
        """Count the funds done since the batch began, by the day of their last decision."""
        batch = self.tally.batch
        done = among(self.tally.done_ids)
        answers = Outcome.objects.filter(
            share_class__fund__in=done, cause__at__gte=batch.created_at
        )
        confirmations = DeskAction.objects.filter(
            fund__in=done, confirmed=True, at__gte=batch.created_at
        )
        # Where a fund has both, its last answer counts: a later confirmation changed nothing.
        last = dict(confirmations.values_list("fund").annotate(Max("at")).order_by())
        last |= answers.values_list("fund").annotate(Max("cause__at"))
        zone = timezone.get_current_timezone()
        return Counter(at.astimezone(zone).date() for at in last.values())
