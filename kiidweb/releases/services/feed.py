"""The change feed.

The feed is brought up to date when a reader reaches its end, by comparing the stored outcomes with
each share class's newest entry. So an entry is never seen before an earlier one has committed, and
an installation without readers stores no entries.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import chain
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.core.errors import Stale
from kiidweb.core.lifecycle import LIVE, Lifecycle
from kiidweb.corpus.derivation import NO_OUTCOME
from kiidweb.corpus.models import CellChange
from kiidweb.corpus.selectors.outcomes import written_outcome
from kiidweb.jobs.services import enqueue
from kiidweb.releases.models import Feed, FeedEntry
from kiidweb.releases.selectors.today import CurrentShareClass, delivered
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.selectors import exported_share_classes

Kind = FeedEntry.Kind
CATCH_UP = "releases.feed"
ROWS_AT_ONCE = 1000
MOST_WHILE_WAITING = 5000
"""More rows than this are compared by a job, and the reader is told to ask again."""
REPLACED_ENTRIES_KEPT = timedelta(days=90)


class FeedRow(NamedTuple):
    code: str
    fund: int
    isin: str
    name: str
    company: str
    lifecycle: str
    classes: dict[str, str]
    sources: dict[str, str]


class Backlog(NamedTuple):
    """The share classes that may have changed since the feed was last brought up to date."""

    codes: list[str]
    changes: list[int]
    """The ids of the cell changes that the feed has not read."""
    rules: str


class FeedPage(NamedTuple):
    results: Sequence[FeedEntry]
    cursor: int
    more: bool


def read_feed(*, cursor: int, size: int) -> FeedPage:
    """Return the entries after a cursor. If `more` is false, they include every change so far."""
    offset = Feed.objects.values_list("cursor_offset", flat=True).first() or 0
    after = cursor - offset if cursor else 0
    if cursor and (after <= 0 or not FeedEntry.objects.filter(pk__gte=after).exists()):
        raise Stale(
            "The feed has no such cursor, perhaps because a backup was restored. Start again "
            "without a cursor."
        )
    entries = (
        FeedEntry.objects.filter(pk__gt=after).annotate(cursor=F("pk") + offset).order_by("pk")
    )
    is_behind = False
    if not entries[size:].exists():
        backlog = find_backlog()
        if is_behind := len(backlog.codes) > MOST_WHILE_WAITING:
            enqueue(CATCH_UP, key=CATCH_UP)
        else:
            catch_up(backlog)
    found = list(entries[: size + 1])
    page = found[:size]
    return FeedPage(page, page[-1].cursor if page else cursor, is_behind or len(found) > size)


def restart_feed() -> None:
    """After a restore, shift all cursors so that any cursor from before it is refused.

    The entries' ids will be reused for different changes, so an old cursor would skip some.
    """
    microseconds = time.time_ns() // 1000
    Feed.objects.update_or_create(pk=1, defaults={"cursor_offset": microseconds})


def find_backlog() -> Backlog:
    rules = json.dumps(list(live_taxonomies().values_list("pk", "version", "name")))
    unread = CellChange.objects.filter(in_feed=False)
    changes = list(unread.values_list("pk", flat=True))
    share_classes, current = exported_share_classes(), FeedEntry.objects.filter(is_current=True)
    if Feed.objects.filter(rules_read=rules).exists():
        alike = {field: OuterRef(field) for field in ("code", "fund", "isin", "name")}
        same = Exists(current.filter(**alike, company=OuterRef("fund__house")))
        still_there = Exists(share_classes.filter(code=OuterRef("code")))
        relabelled = Q(code__in=unread.values("code"))
        # Check both querysets, or a fund that is archived and restored between the two queries is
        # missed.
        share_classes = share_classes.filter(relabelled | ~same)
        current = current.filter(relabelled | ~still_there)
    found = (rows.values_list("code", flat=True) for rows in (share_classes, current))
    codes = list(dict.fromkeys(chain.from_iterable(found)))
    return Backlog(codes, changes, rules)


def catch_up(backlog: Backlog, report: Callable[[float, str], None] = lambda *_: None) -> None:
    Feed.objects.get_or_create(pk=1)
    for done, codes in enumerate(batches(backlog.codes, ROWS_AT_ONCE)):
        report(done * ROWS_AT_ONCE / len(backlog.codes), "Comparing the funds")
        with transaction.atomic():
            Feed.objects.select_for_update().get()
            _append(codes)
    for changes in batches(backlog.changes):
        _mark_as_read(changes)
    if backlog.codes or not Feed.objects.filter(rules_read=backlog.rules).exists():
        Feed.objects.update(rules_read=backlog.rules)


def forget_replaced_entries() -> None:
    """Delete old entries that a newer one replaced. A reader misses only the steps in between."""
    replaced = FeedEntry.objects.filter(is_current=False).exclude(kind=Kind.REMOVED)
    delete_rows(replaced.filter(at__lt=timezone.now() - REPLACED_ENTRIES_KEPT))


@transaction.atomic
def _mark_as_read(changes: list[int]) -> None:
    Feed.objects.select_for_update().get()  # Two readers could otherwise deadlock on these rows.
    CellChange.objects.filter(pk__in=changes).update(in_feed=True)


def _append(codes: list[str]) -> None:
    taxonomies = list(live_taxonomies())
    share_classes = exported_share_classes().filter(code__in=codes)
    today = {each.code: _exported(each, taxonomies) for each in delivered(share_classes)}
    current = FeedEntry.objects.filter(is_current=True)
    stored = current.filter(code__in=codes).values_list(*FeedRow._fields)
    fed = {row.code: row for row in map(FeedRow._make, stored)}
    differing = [code for code in codes if today.get(code) != fed.get(code)]
    current.filter(code__in=differing).update(is_current=False)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    insert_rows(
        FeedEntry,
        ("at", "kind", "is_current", *FeedRow._fields, "before"),
        ((now, *_entry(fed.get(code), today.get(code))) for code in differing),
    )


def _exported(today: CurrentShareClass, taxonomies: list[Taxonomy]) -> FeedRow:
    classes, sources = {}, {}
    for taxonomy in taxonomies:
        outcome = today.outcomes.get(taxonomy.pk, NO_OUTCOME)
        classes[taxonomy.name], sources[taxonomy.name] = written_outcome(taxonomy.rules, outcome)
    naming = today.code, today.fund, today.isin, today.name, today.company
    return FeedRow(*naming, today.lifecycle, classes, sources)


def _entry(was: FeedRow | None, now: FeedRow | None) -> Iterator[Any]:
    row = now or was
    assert row
    kind = Kind.CHANGED if was and now else Kind.NEW if now else Kind.REMOVED
    if was and now and now.lifecycle not in (was.lifecycle, LIVE):
        kind = Kind(Lifecycle.parse(now.lifecycle).status)
    old = was.classes if was and now else {}
    before = {name: cell for name, cell in old.items() if cell != row.classes.get(name, "")}
    values = (kind.value, now is not None, *row, before)
    return (json.dumps(value) if isinstance(value, dict) else value for value in values)
