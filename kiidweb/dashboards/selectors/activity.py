"""What analysts decided, day by day. Imports, bulk edits and what was undone do not count."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from math import ceil
from statistics import fmean
from typing import NamedTuple

from django.db.models import Exists, F, Max, OuterRef, QuerySet, Subquery
from django.utils import timezone

from kiidweb.batches.selectors import FEWEST_FOR_A_PACE
from kiidweb.core.bulk import fetched_first
from kiidweb.core.coded_columns import Mask
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.models import Changeset, Fund, LabelEvent
from kiidweb.dashboards.selectors.coverage import in_language
from kiidweb.taxonomy.models import Taxonomy

THROUGHPUT_DAYS = 30
OVERRULE_DAYS = 90
DAYS_FOR_RATE = 10
SAVED_AT = Subquery(Changeset.objects.filter(pk=OuterRef("changeset")).values("at"))
"""When an event was saved. With a join, PostgreSQL may go through the imports' events as well."""


@dataclass(frozen=True)
class Throughput:
    """How many funds analysts finished on each day. A day with none has no entry."""

    by_day: dict[date, int]
    waiting: int

    @property
    def rate(self) -> float | None:
        """Funds finished per recent working day. Today counts only if no earlier day does."""
        days = sorted(day for day in self.by_day if day < timezone.localdate()) or list(self.by_day)
        return fmean(self.by_day[day] for day in days[-DAYS_FOR_RATE:]) if days else None

    @property
    def days_left(self) -> int | None:
        if not self.rate or sum(self.by_day.values()) < FEWEST_FOR_A_PACE:
            return None
        return ceil(self.waiting / self.rate)


class OverrulingRate(NamedTuple):
    day: date
    overruled: int
    shown: int


def decisions(
    first: date, last: date, taxonomy: Taxonomy | None = None, language: str = ""
) -> QuerySet[LabelEvent]:
    zone = timezone.get_current_timezone()
    span = (datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone))
    saves = Changeset.objects.filter(
        kind=Changeset.Kind.REVIEW, state=Changeset.State.PUBLISHED, at__range=span
    )
    # With joins, SQLite would start from every live fund.
    is_live = Exists(Fund.objects.filter(pk=OuterRef("fund")))
    events = LabelEvent.every.filter(is_live, changeset__in=fetched_first(saves)).exclude(
        category=""
    )
    events = events.filter(taxonomy=taxonomy) if taxonomy else events
    return events.filter(fund__in=in_language(Fund.every.all(), language)) if language else events


def throughput_of(taxonomies: Sequence[Taxonomy], language: str = "") -> Throughput:
    census = Census()
    waiting = census.any_of(map(census.open_in, taxonomies)) & census.live_in(language)
    return Throughput(Counter(finishing_days(waiting, language).values()), how_many(waiting))


def finishing_days(waiting: Mask, language: str = "") -> dict[int, date]:
    """By fund id, the day on which an analyst finished the fund, within the last 30 days."""
    events = decisions(_days_ago(THROUGHPUT_DAYS), _days_ago(0), language=language)
    answers = events.filter(previous="").values_list("fund").annotate(last=Max(SAVED_AT))
    zone = timezone.get_current_timezone()
    return {
        fund: at.astimezone(zone).date()
        for fund, at in answers
        if not waiting.take(fund, mode="clip")
    }


def overruling_of(taxonomy: Taxonomy, language: str = "") -> list[OverrulingRate]:
    """Count each day's suggestions that analysts saw, and those that they overruled."""
    events = decisions(_days_ago(OVERRULE_DAYS), _days_ago(0), taxonomy, language)
    shown, against = _funds_by_day(events.exclude(suggested="")), _funds_by_day(overruled(events))
    return [OverrulingRate(day, against[day], shown[day]) for day in sorted(shown)]


def overruled(events: QuerySet[LabelEvent]) -> QuerySet[LabelEvent]:
    """Keep the events that differ from their suggestion, unless the two have been merged since."""
    events = events.exclude(suggested="").exclude(category=F("suggested"))
    taxonomies = Taxonomy.objects.in_bulk()
    for pk, given, suggested in events.values_list("taxonomy", "category", "suggested").distinct():
        if taxonomies[pk].rules.same(given, suggested):
            events = events.exclude(taxonomy=pk, category=given, suggested=suggested)
    return events


def _funds_by_day(events: QuerySet[LabelEvent]) -> Counter[date]:
    # Not TruncDate, which SQLite answers by calling back into Python for every event.
    zone, visits = timezone.get_current_timezone(), events.values_list(SAVED_AT, "fund")
    found = {(at.astimezone(zone).date(), fund) for at, fund in visits.distinct()}
    return Counter(day for day, _ in found)


def _days_ago(days: int) -> date:
    return timezone.localdate() - timedelta(days)
