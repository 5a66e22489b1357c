"""Closing share classes or merging them into a successor, and taking that back.

A closed share class keeps its classes and is still delivered, with its status.
"""

from collections.abc import Collection
from datetime import date

from django.utils import timezone
from stdnum import isin

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.lifecycle import CLOSED, LIVE, MERGED, Lifecycle
from kiidweb.core.spelling import clean_text
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause, Fund, ShareClass
from kiidweb.corpus.selectors.regroupings import find_share_class
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.funds import announce_change, lock_fund
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH


def close_share_classes(
    *, fund: Fund, codes: Collection[str], on: date, into: str = "", why: str = "", by: User | None
) -> str:
    """Close these share classes of a fund or, with no ids, all its live ones.

    `into` is the id or ISIN of a successor. Returns what happened, in words.
    """
    with changing(Action(Cause.PERSON, by, clean_text(why, MAX_REASON_LENGTH))) as change:
        change.watch([fund.pk])
        chosen = _chosen(fund, codes, live=True)
        successor = _successor(into, chosen, on) if into.strip() else ""
        lifecycle = Lifecycle(MERGED if successor else CLOSED, on.isoformat(), successor)
        outcome = _store(fund, chosen, lifecycle, by)
    if live := fund.share_classes.filter(lifecycle=LIVE).count():
        return f"{outcome} Share classes of “{fund}” that stay live: {live:,}."
    return f"{outcome} “{fund}” keeps its classes, and leaves the queues."


def reopen_share_classes(
    *, fund: Fund, codes: Collection[str], why: str = "", by: User | None
) -> str:
    """Make these share classes of a fund live again or, with no ids, all its closed ones."""
    with changing(Action(Cause.PERSON, by, clean_text(why, MAX_REASON_LENGTH))) as change:
        change.watch([fund.pk])
        return _store(fund, _chosen(fund, codes, live=False), Lifecycle(), by)


def _chosen(fund: Fund, codes: Collection[str], *, live: bool) -> list[ShareClass]:
    share_classes = lock_fund(fund).share_classes.all()
    named = [each for each in share_classes if each.code in codes]
    if len(named) < len(set(codes)):
        raise Stale("Not all of those share classes belong to this fund.")
    for each in named:
        if each.is_live != live:
            advice = " To change that, reopen it first." if live else ""
            raise Refused(f"{each} is {each.lifecycle} already.{advice}")
    if not (chosen := named or [each for each in share_classes if each.is_live == live]):
        raise Refused(f"“{fund}” has no {'live' if live else 'closed'} share class.")
    return chosen


def _successor(into: str, closing: Collection[ShareClass], on: date) -> str:
    """Return the successor as it is delivered. One that is not among our funds is given by ISIN."""
    successor = find_share_class(into)
    if successor is None:
        if isin.is_valid(into):
            return str(isin.compact(into))
        raise Refused(f"No fund has the id “{into.strip()[:200]}”, and it is not a valid ISIN.")
    if successor in closing:
        raise Refused(f"{successor} cannot be merged into itself. Choose another successor.")
    if not successor.is_live and successor.lifecycle_cells.closed_on <= on.isoformat():
        raise Refused(f"{successor} was {successor.lifecycle}, so it cannot be the successor.")
    heirs = [successor]
    while heir := find_share_class(heirs[-1].lifecycle_cells.successor):
        if heir in closing or heir in heirs:
            raise Refused(f"{successor} was itself merged into {heir}. Reopen it first.")
        heirs.append(heir)
    return successor.isin or successor.code


def _store(fund: Fund, chosen: list[ShareClass], lifecycle: Lifecycle, by: User | None) -> str:
    ShareClass.objects.filter(pk__in=[each.pk for each in chosen]).update(
        lifecycle=str(lifecycle), lifecycle_by=str(by or "the command line")
    )
    Fund.every.filter(pk=fund.pk).update(corrected_at=timezone.now())
    announce_change()
    return f"{', '.join(map(str, chosen))} {'are' if chosen[1:] else 'is'} now {lifecycle}."
