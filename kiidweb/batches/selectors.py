"""A batch's progress: per analyst, and compared with its due date."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from kiidweb.accounts.models import Role, User
from kiidweb.batches.models import Batch, BatchItem
from kiidweb.corpus.models import RULE, Fund, Label, Outcome, ShareClass, Source
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.labels import contradicting, standing_events
from kiidweb.corpus.selectors.outcomes import NO_FUND
from kiidweb.corpus.selectors.proposals import open_proposals, returned_proposals, team
from kiidweb.review.models import DeskAction
from kiidweb.review.selectors.fresh_looks import due_a_fresh_look
from kiidweb.review.selectors.waiting import open_referrals, proposed, to_decide
from kiidweb.taxonomy.selectors import live_taxonomies

FEWEST_FOR_A_PACE = 10
"""How many funds people must have finished before their pace is known."""


class Stage(StrEnum):
    NO_DOCUMENT = "no_document"
    OPEN = "open"
    APPROVAL = "approval"
    DONE = "done"


def team_work_is_used() -> bool:
    """Whether to show batches at all. A team of one has no use for them."""
    return team()[1:].exists() or Batch.objects.exists()


def default_analysts() -> list[User]:
    return list(team().filter(role=Role.ANALYST) or team())


def unfinished_batches() -> QuerySet[Batch]:
    return Batch.objects.filter(finished_at=None)


def missing_documents() -> QuerySet[ShareClass]:
    """The share classes of the funds that wait for a text."""
    return ShareClass.objects.filter(fund__state=Fund.State.WAITING).select_related("fund")


def funds_of(batch: Batch, *, stage: str = "", analyst: int | None = None) -> QuerySet[Any]:
    """The batch's funds, each annotated with its `stage` and its `analyst`'s id.

    `analyst=0` finds the unassigned ones. Archived and merged funds are left out.
    """
    items = batch.items.all() if analyst is None else batch.items.filter(analyst=analyst or None)
    funds = Fund.every.filter(state__in=[Fund.State.LIVE, Fund.State.WAITING])
    staged = funds.filter(pk__in=items.values("fund")).annotate(
        stage=Case(
            When(state=Fund.State.WAITING, then=Value(Stage.NO_DOCUMENT.value)),
            When(needs_work(batch), then=Value(Stage.OPEN.value)),
            When(_has(open_proposals()), then=Value(Stage.APPROVAL.value)),
            default=Value(Stage.DONE.value),
        ),
        analyst=BatchItem.objects.filter(batch=batch, fund=OuterRef("pk")).values("analyst"),
    )
    return staged.filter(stage=stage) if stage else staged


def reopened_items() -> QuerySet[BatchItem]:
    """The items of finished batches whose fund needs work again, and is in no later batch."""
    same_fund = BatchItem.objects.filter(fund=OuterRef("fund"))
    taken_over = same_fund.filter(Q(batch__finished_at=None) | Q(batch__gt=OuterRef("batch")))
    in_need = Fund.objects.filter(needs_work(), pk=OuterRef("fund"))
    return BatchItem.objects.filter(
        ~Exists(taken_over), Exists(in_need), batch__finished_at__isnull=False
    )


def is_done(batch: Batch) -> bool:
    """Whether every fund is done. Removing funds, or undoing their import, does not count."""
    funds = funds_of(batch)
    if not funds.exists() or funds.exclude(stage=Stage.DONE.value).exists():
        return False
    answered = Outcome.objects.filter(cause__at__gte=batch.created_at, source=RULE)
    decided = standing_events().filter(changeset__at__gte=batch.created_at, copied_from=None)
    had_work = batch.items.exclude(analyst=None).exists()
    return not had_work or funds.filter(_looked_at(batch) | _has(decided) | _has(answered)).exists()


def needs_work(batch: Batch | None = None) -> Q:
    """For a query of funds: those that someone still has to open."""
    taxonomies = list(live_taxonomies())
    contradictions = (
        _has(contradicting(t).filter(~proposed(t, "fund")))
        for t in taxonomies
        if t.rules.applies_when
    )
    return (
        to_decide(taxonomies)
        | Q(changed_at__isnull=False)
        | reduce(or_, contradictions, NO_FUND)
        | _has(due_a_fresh_look())
        | _has(returned_proposals())
        | _has(open_referrals())
        | (~_looked_at(batch) if batch and batch.look_again else NO_FUND)
    )


@dataclass(frozen=True)
class BatchTally:
    """A batch's funds, or one analyst's share of them."""

    batch: Batch
    analyst: User | None
    stages: Counter[str]
    worked: int
    """How many of the funds people have finished since the batch was made."""
    done_ids: Sequence[int] = ()
    """The funds that are done. Only the tally of a whole batch lists them."""

    @property
    def counts(self) -> list[tuple[str, int]]:
        return [(stage.value, self.stages[stage]) for stage in Stage]

    @property
    def total(self) -> int:
        return self.stages.total()

    @property
    def left(self) -> int:
        return self.total - self.done

    @property
    def done(self) -> int:
        return self.stages[Stage.DONE]

    @property
    def is_overdue(self) -> bool:
        return bool(self.left) and timezone.localdate() > self.batch.due

    @cached_property
    def expected(self) -> date | None:
        """The working day on which it will be done at the pace so far, or None if it is too early.

        A few funds say nothing about a team's pace. The first day understates it, so that day can
        show that the due date will be met, but not that it will be missed.
        """
        if not self.left or self.worked < FEWEST_FOR_A_PACE:
            return None
        today = timezone.localdate()
        whole_days = max(int(np.busday_count(timezone.localdate(self.batch.created_at), today)), 0)
        days_needed = min(math.ceil(self.left * (whole_days + 1) / self.worked), 100_000)
        day = date.fromisoformat(str(np.busday_offset(today, days_needed, "backward")))
        return day if whole_days > 0 or day <= self.batch.due else None

    @property
    def on_time(self) -> bool | None:
        """Whether the date will be met. None while it is too early to say."""
        if not self.left:
            return (
                timezone.localdate(self.batch.finished_at or self.batch.created_at)
                <= self.batch.due
            )
        if self.is_overdue:
            return False
        return self.expected <= max(self.batch.due, timezone.localdate()) if self.expected else None


@dataclass(frozen=True)
class BatchProgress:
    whole: BatchTally
    analysts: list[BatchTally]
    """The last has no analyst, if some funds were assigned to nobody."""


def progress_of(batch: Batch, analyst: User | None = None) -> BatchProgress:
    stages: dict[int | None, Counter[str]] = defaultdict(Counter)
    worked = Counter[int | None]()
    funds = funds_of(batch, analyst=analyst.pk if analyst else None).annotate(
        looked=Case(When(_looked_at(batch), then=True), default=False)
    )
    # Counted here, because grouping by these would have the database work each of them out twice.
    done_ids = []
    for fund_id, pk, stage, looked in funds.values_list("pk", "analyst", "stage", "looked"):
        stages[pk][stage] += 1
        worked[pk] += looked and stage != Stage.OPEN
        if stage == Stage.DONE:
            done_ids.append(fund_id)
    people = User.objects.filter(pk__in=[pk for pk in stages if pk])
    shares = [BatchTally(batch, user, stages[user.pk], worked[user.pk]) for user in people]
    if None in stages:
        shares.append(BatchTally(batch, None, stages[None], worked[None]))
    return BatchProgress(
        BatchTally(batch, None, sum(stages.values(), Counter()), worked.total(), done_ids), shares
    )


def my_work(user: User) -> list[BatchTally]:
    """This user's share of each unfinished batch, the most urgent first."""
    own = unfinished_batches().filter(
        Exists(BatchItem.objects.filter(batch=OuterRef("pk"), analyst=user))
    )
    return [tally for batch in own for tally in progress_of(batch, user).analysts]


def _looked_at(batch: Batch) -> Q:
    confirmed = DeskAction.objects.filter(confirmed=True, at__gte=batch.created_at)
    decided = Label.objects.alias(at=of_decision("at")).filter(
        source=Source.PERSON, at__gte=batch.created_at
    )
    return _has(confirmed) | _has(decided) | _has(open_proposals())


def _has(rows: QuerySet[Any]) -> Q:
    return Q(Exists(rows.filter(fund=OuterRef("pk"))))
