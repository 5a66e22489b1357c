"""Handing out funds, so that no two analysts have the same one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.review.models import Claim, DeskAction
from kiidweb.review.selectors.blind_checks import checks_for, open_checks
from kiidweb.review.selectors.queues import AUDIT, EXPERT, SECOND, UNSURE, Items, ReviewQueue
from kiidweb.review.selectors.waiting import open_referrals
from kiidweb.taxonomy.models import Taxonomy

CLAIM_LASTS = timedelta(minutes=5)
"""An open desk renews its claims every minute."""
BLIND_EVERY = 5
CANDIDATES = 25


@dataclass(frozen=True)
class ClaimedFund:
    queue: ReviewQueue
    fund_id: int
    doubts: list[tuple[int | None, str]] = field(default_factory=list)
    """Why it is in the queue: a taxonomy's id, if the reason is about one, and the reason."""


def claim_next(
    *,
    queue: ReviewQueue,
    user: User,
    taxonomy: Taxonomy | None,
    holding: Collection[int],
    turn: int,
) -> ClaimedFund | None:
    """Claim the first free fund of a queue, other than those that this desk is `holding`."""
    for source in _turn_order(queue, turn):
        if source.blind and not open_checks().filter(kind=source.key).exists():
            continue
        for items in source.items(user, taxonomy):
            free = _free(items, source, user).exclude(fund_id__in=holding)
            # More than one, since another desk may be claiming the same at this moment.
            for fund_id in free.values_list("fund_id", flat=True)[:CANDIDATES]:
                if _claim(fund_id, user):
                    return ClaimedFund(source, fund_id, _doubts(items, fund_id))
    return None


def reopen_fund(
    *, queue: ReviewQueue, user: User, taxonomy: Taxonomy | None, fund_id: int
) -> ClaimedFund:
    """A fund that someone asked for by name. They get it even if it is open at another desk."""
    _claim(fund_id, user)
    found = (_doubts(items, fund_id) for items in queue.items(user, taxonomy))
    if doubts := next(filter(None, found), None):
        return ClaimedFund(queue, fund_id, doubts)
    return ClaimedFund(UNSURE if queue.blind else queue, fund_id)


def renew_claims(*, user: User, fund_ids: Collection[int]) -> None:
    Claim.objects.filter(user=user, fund__in=fund_ids).update(until=timezone.now() + CLAIM_LASTS)


def release_claims(*, user: User, fund_ids: Collection[int]) -> None:
    Claim.objects.filter(user=user, fund__in=fund_ids).delete()


def bring_back_skipped(*, queue: ReviewQueue, user: User) -> None:
    """Return to a queue the funds that this user skipped or left unfinished."""
    keys = [source.key for source in _turn_order(queue, 0)]
    _set_aside(user).filter(queue__in=keys).update(aside_until=None)


def live_claims() -> QuerySet[Claim]:
    return Claim.objects.filter(until__gt=timezone.now())


def _turn_order(queue: ReviewQueue, turn: int) -> Iterator[ReviewQueue]:
    """Blind checks come up in the everyday queue, so that they are done without anyone's asking."""
    blind = (AUDIT, SECOND) if queue is UNSURE else ()
    yield from (*blind, queue) if turn % BLIND_EVERY == BLIND_EVERY - 1 else (queue, *blind)


def _free(items: Items, queue: ReviewQueue, user: User) -> Items:
    obstacles: list[Items] = [
        live_claims().exclude(user=user),
        _set_aside(user).filter(queue=queue.key),
    ]
    if queue is not EXPERT and not queue.blind:
        # Someone who is to check a label blind must not come across it first.
        obstacles += [open_referrals(), checks_for(user)]
    return items.filter(*(~Q(fund_id__in=rows.values("fund")) for rows in obstacles))


def _set_aside(user: User) -> QuerySet[DeskAction]:
    return DeskAction.objects.filter(user=user, aside_until__gt=timezone.now())


def _doubts(items: Items, fund_id: int) -> list[tuple[int | None, str]]:
    return list(items.filter(fund_id=fund_id).values_list("taxonomy_id", "reason"))


@transaction.atomic
def _claim(fund_id: int, user: User) -> bool:
    now = timezone.now()
    mine = {"user": user, "until": now + CLAIM_LASTS}
    Claim.objects.bulk_create([Claim(fund_id=fund_id, **mine)], ignore_conflicts=True)
    return bool(Claim.objects.filter(Q(user=user) | Q(until__lte=now), fund=fund_id).update(**mine))
