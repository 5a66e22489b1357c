"""Handing out funds, so that no two analysts have the same one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Replace
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import ids_as_parameter
from kiidweb.core.compiled import compiled_once
from kiidweb.desk.selectors.queue_items import Items, ReviewQueue
from kiidweb.desk.selectors.queues import AUDIT, EXPERT, MINE, SECOND, UNSURE
from kiidweb.review.models import Claim, DeskAction
from kiidweb.review.selectors.blind_checks import checks_for, held_checks, open_checks
from kiidweb.review.selectors.waiting import live_claims, open_referrals
from kiidweb.review.services.sightings import note_seen
from kiidweb.taxonomy.models import Taxonomy

CLAIM_LASTS = timedelta(minutes=5)
"""An open desk renews its claims every minute."""
BLIND_EVERY = 5
CANDIDATES = 200
LEFT_FOR_OTHERS = 8
"""A desk claims one extra fund for every eight that are free, so others still get some."""


CLAIM = """
    INSERT INTO review_claim (fund_id, user_id, until, tabs)
    SELECT id, %s, %s, %s FROM corpus_fund WHERE id IN ({funds}) ORDER BY id
    ON CONFLICT (fund_id) DO UPDATE
    SET user_id = excluded.user_id, until = excluded.until,
        tabs = excluded.tabs || CASE WHEN review_claim.until <= %s THEN ''
            ELSE REPLACE(review_claim.tabs, excluded.tabs, '') END
    WHERE review_claim.until <= %s OR review_claim.user_id = excluded.user_id
    RETURNING fund_id
"""
"""It goes in order of id, so that two desks cannot each wait for a row that the other locked."""
RELEASE = "DELETE FROM review_claim WHERE fund_id = %s AND user_id = %s"


class DeskTab(NamedTuple):
    """One of a user's browser tabs."""

    user: User
    tab: str = ""

    @property
    def mark(self) -> str:
        return f"[{self.tab}]"


@dataclass(frozen=True)
class ClaimedFund:
    queue: ReviewQueue
    fund_id: int
    doubts: list[tuple[int | None, str]] = field(default_factory=list)
    """Why it is in the queue: a taxonomy's id, if the reason is about one, and the reason."""
    held_by: str = ""
    """The colleague who has the fund open, if it was opened by its id."""


def claim_next(
    *,
    queue: ReviewQueue,
    desk: DeskTab,
    taxonomy: Taxonomy | None,
    holding: Collection[int],
    turn: int,
    count: int = 1,
) -> list[ClaimedFund]:
    """Claim the first free funds of a queue, other than those that this desk is `holding`.

    Loading several costs little more than loading one. From a short queue, fewer are claimed.
    """

    kinds_to_check = {kind for (kind,) in _kinds_of_open_checks()}

    def take(sources: Iterable[ReviewQueue], most: int) -> list[ClaimedFund]:
        for source in sources:
            if source.blind and source.key not in kinds_to_check:
                continue
            for items in source.items(desk.user, taxonomy):
                if taken := _take(items, source, desk, holding, most):
                    return taken
        return []

    # Blind checks are mixed into the everyday queues, or nobody would get round to them.
    turns_to_check = (turn + count) // BLIND_EVERY - turn // BLIND_EVERY
    checks = take(_mixed_in(queue), turns_to_check) if turns_to_check else []
    others = take([queue, *_mixed_in(queue)], count - len(checks)) if len(checks) < count else []
    return list({claimed.fund_id: claimed for claimed in (*others, *checks)}.values())


def _take(
    items: Items, queue: ReviewQueue, desk: DeskTab, holding: Collection[int], most: int
) -> list[ClaimedFund]:
    free = _free(items, queue, desk).exclude(fund_id__in=holding)
    # Fetch more than are wanted, since another desk may be claiming the same funds now.
    candidates = dict.fromkeys(free.values_list("fund_id", flat=True)[:CANDIDATES])
    wanted = min(most, 1 + len(candidates) // LEFT_FOR_OTHERS)
    remaining, ids = iter(candidates), list[int]()
    while some := list(islice(remaining, wanted - len(ids))):
        ids += claim(desk=desk, fund_ids=some)
    if not ids:
        return []
    if queue.blind:
        checks_for(desk.user).filter(fund__in=ids).update(holder=desk.user)
    doubts = _doubts(items, ids)
    return [ClaimedFund(queue, pk, doubts[pk]) for pk in ids]


def reopen_fund(
    *, queue: ReviewQueue, desk: DeskTab, taxonomy: Taxonomy | None, fund_id: int
) -> ClaimedFund:
    """Open a given fund, even if a colleague has it open.

    A user who holds a blind check of the fund gets that check, and does not see its labels.
    """
    user, held_by = desk.user, claim_all(desk=desk, fund_ids=[fund_id]).get(fund_id, "")
    if queue.blind and not held_by:
        checks_for(user).filter(fund=fund_id).update(holder=user)
    kinds = set(held_checks(user).filter(fund=fund_id).values_list("kind", flat=True))
    if kinds and queue.key not in kinds and queue is not EXPERT:
        queue, taxonomy = AUDIT if AUDIT.key in kinds else SECOND, None
    elif not kinds:
        if queue.blind:
            queue = UNSURE
        note_seen(user=user, fund_ids=[fund_id])
    found = (_doubts(items, [fund_id])[fund_id] for items in queue.items(user, taxonomy))
    return ClaimedFund(queue, fund_id, next(filter(None, found), []), held_by)


def claim(*, desk: DeskTab, fund_ids: Collection[int]) -> list[int]:
    """Take or keep those of the funds that nobody else has open, and return them in their order."""
    now, stored = timezone.now(), connection.ops.adapt_datetimefield_value
    funds, ids = ids_as_parameter(fund_ids)
    values: list[Any] = [desk.user.pk, stored(now + CLAIM_LASTS), desk.mark, ids]
    with connection.cursor() as cursor:
        cursor.execute(CLAIM.format(funds=funds), [*values, stored(now), stored(now)])
        claimed = {pk for (pk,) in cursor.fetchall()}
    return [pk for pk in fund_ids if pk in claimed]


def claim_all(*, desk: DeskTab, fund_ids: Collection[int]) -> dict[int, str]:
    """Claim these funds. Returns, by fund id, who has those that are open at another desk."""
    lost = set(fund_ids).difference(claim(desk=desk, fund_ids=fund_ids))
    return dict(Claim.objects.filter(fund__in=lost).values_list("fund", "user__username"))


@transaction.atomic
def release_from_tab(*, desk: DeskTab, fund_ids: Collection[int]) -> None:
    """Note that a tab no longer shows these funds. A fund that no tab shows is free again."""
    claims = Claim.objects.filter(user=desk.user, fund__in=fund_ids)
    claims.update(tabs=Replace("tabs", Value(desk.mark)))
    claims.filter(tabs="").delete()


def release_claim(*, user: User, fund_id: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(RELEASE, [fund_id, user.pk])


def bring_back_skipped(*, queue: ReviewQueue, user: User) -> None:
    """Return to a queue the funds that this user skipped or left unfinished."""
    keys = [source.key for source in (queue, *_mixed_in(queue))]
    _set_aside(user).filter(queue__in=keys).update(aside_until=None)


@compiled_once
def _kinds_of_open_checks() -> QuerySet[Any]:
    return open_checks().order_by().values_list("kind").distinct()


def _mixed_in(queue: ReviewQueue) -> tuple[ReviewQueue, ...]:
    return (AUDIT, SECOND) if queue in (UNSURE, MINE) else ()


def _free(items: Items, queue: ReviewQueue, desk: DeskTab) -> Items:
    user = desk.user
    obstacles: list[Items] = [
        live_claims().exclude(user=user, tabs__contains=desk.mark),
        _set_aside(user).filter(queue=queue.key),
    ]
    if queue is not EXPERT and not queue.blind:
        obstacles.append(open_referrals())
        # Someone who is to check a label blind must not come across it first.
        if _kinds_of_open_checks():
            obstacles.append(checks_for(user))
    return items.filter(*(~Q(fund_id__in=rows.values("fund")) for rows in obstacles))


def _set_aside(user: User) -> QuerySet[DeskAction]:
    return DeskAction.objects.filter(user=user, aside_until__gt=timezone.now())


def _doubts(items: Items, fund_ids: list[int]) -> dict[int, list[tuple[int | None, str]]]:
    doubts = defaultdict(list)
    rows = items.filter(fund_id__in=fund_ids).values_list("fund_id", "taxonomy_id", "reason")
    for fund_id, taxonomy_id, reason in rows:
        doubts[fund_id].append((taxonomy_id, reason))
    return doubts
