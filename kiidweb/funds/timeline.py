"""One fund's history, the newest first: its labels, its texts, and what each release delivered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from kiidweb.corpus.models import (
    LIFECYCLE,
    RULE,
    WHOLE_ROW,
    Cause,
    CauseRecord,
    CellChange,
    Changeset,
    Correction,
    Document,
    Fund,
    Grounds,
    LabelEvent,
    Outcome,
    Proposal,
    Release,
    ReleasedRow,
    Status,
)
from kiidweb.corpus.selectors.history import answer_name, label_events, name_with_merge
from kiidweb.corpus.selectors.releases import grounds_in
from kiidweb.taxonomy.models import Taxonomy


class LabelChange(NamedTuple):
    event: LabelEvent
    before: str
    after: str


class DeliveredClass(NamedTuple):
    """A class as it was delivered. `before` is the previous release's class, if that differed."""

    taxonomy: str
    name: str
    before: str | None
    grounds: Grounds | None


class DeliveredGroup(NamedTuple):
    """Share classes that had the same classes in a release.

    No cells means that they were left out.
    """

    codes: list[str]
    cells: tuple[DeliveredClass, ...]
    left_out: Grounds | None

    @property
    def has_changes(self) -> bool:
        return any(cell.before is not None for cell in self.cells)


class RuleChange(NamedTuple):
    """Share classes whose class a rule or a category table changed in the same way."""

    taxonomy: Taxonomy
    codes: list[str]
    before: str
    after: str
    grounds: Grounds


class TimelineEntry(NamedTuple):
    at: datetime
    changeset: Changeset | None = None
    changes: Sequence[LabelChange] = ()
    document: Document | None = None
    release: Release | None = None
    deliveries: Sequence[DeliveredGroup] = ()
    correction: Correction | None = None
    proposal: Proposal | None = None
    """A proposal that was returned to its author. `proposed` is the name of its class."""
    proposed: str = ""
    rule_changes: Sequence[RuleChange] = ()
    archiving: CauseRecord | None = None
    """The fund left the delivery, was brought back, or had a share class closed or reopened."""


def timeline_of(fund: Fund) -> list[TimelineEntry]:
    new_texts = fund.documents.filter(version__gt=1).select_related("created_by").defer("text")
    texts = (TimelineEntry(document.created_at, document=document) for document in new_texts)
    corrections = (TimelineEntry(c.at, correction=c) for c in fund.corrections.select_related("by"))
    return sorted(
        [
            *_decisions(fund),
            *texts,
            *corrections,
            *_returns(fund),
            *_archivings(fund),
            *_rule_changes(fund),
            *_releases(fund),
        ],
        key=lambda m: m.at,
        reverse=True,
    )


def _decisions(fund: Fund) -> Iterator[TimelineEntry]:
    for changeset, events in groupby(label_events(fund), lambda event: event.changeset):
        changes = [
            LabelChange(e, *(name_with_merge(e.taxonomy, key) for key in (e.previous, e.category)))
            for e in events
        ]
        yield TimelineEntry(changeset.at, changeset, changes)


def _returns(fund: Fund) -> Iterator[TimelineEntry]:
    returned = Proposal.objects.filter(fund=fund).exclude(comment="")
    for proposal in returned.select_related("taxonomy", "decided_by", "changeset__by"):
        if proposal.decided_at:
            name = answer_name(proposal.taxonomy, proposal.category)
            yield TimelineEntry(proposal.decided_at, proposal=proposal, proposed=name)


def _archivings(fund: Fund) -> Iterator[TimelineEntry]:
    codes = fund.share_classes.values("code")
    changes = CellChange.objects.filter(
        code__in=codes, fund=fund.pk, cell__in=[WHOLE_ROW, LIFECYCLE]
    )
    for record in CauseRecord.objects.filter(pk__in=changes.values("cause")):
        yield TimelineEntry(record.at, archiving=record)


def _rule_changes(fund: Fund) -> Iterator[TimelineEntry]:
    """Yield what rules changed.

    A share class's first classes have no history, so outcomes are read.
    """
    taxonomies = {str(pk): taxonomy for pk, taxonomy in Taxonomy.objects.in_bulk().items()}
    if not any(
        each.rules.decision_table or each.rules.category_table for each in taxonomies.values()
    ):
        return
    changes = CellChange.objects.filter(
        code__in=fund.share_classes.values("code"), cell__in=taxonomies, cause__cause=Cause.RULE
    )
    steps = list(changes.values_list("cause", "cell", "code", "before", "after"))
    given = Outcome.objects.filter(share_class__fund=fund, source=RULE, status=Status.DECIDED)
    listed = {(cause, cell, code) for cause, cell, code, _, _ in steps}
    for cause, pk, code, key in given.values_list(
        "cause", "taxonomy", "share_class__code", "category"
    ):
        if (cause, str(pk), code) not in listed:
            steps.append((cause, str(pk), code, "", key))
    records = CauseRecord.objects.in_bulk({cause for cause, *_ in steps})
    by_second: dict[datetime, dict[tuple[str, str, str, Grounds], list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    latest: dict[datetime, datetime] = {}
    for cause, cell, code, before, after in sorted(steps):
        latest[second := records[cause].at.replace(microsecond=0)] = records[cause].at
        by_second[second][cell, before, after, records[cause].grounds].append(code)
    for second, alike in by_second.items():
        found = [
            RuleChange(
                taxonomy, codes, answer_name(taxonomy, was), answer_name(taxonomy, now), grounds
            )
            for (cell, was, now, grounds), codes in alike.items()
            for taxonomy in [taxonomies[cell]]
        ]
        yield TimelineEntry(latest[second], rule_changes=found)


def _releases(fund: Fund) -> Iterator[TimelineEntry]:
    releases = list(Release.objects.select_related("superseded_by").order_by("pk"))
    if not releases:
        return
    written = defaultdict(list)
    for row in ReleasedRow.objects.filter(code__in=fund.share_classes.values("code")):
        written[row.release_id].append(row)
    as_released: dict[int | None, dict[str, _ShareClass]] = {None: {}}
    for release in releases:
        inherited = {code: copy(each) for code, each in as_released[release.base_id].items()}
        share_classes = as_released[release.pk] = defaultdict(_ShareClass, inherited)
        for row in written[release.pk]:
            share_classes[row.code].take(row)
        alike = defaultdict(list)
        for code, share_class in list(share_classes.items()):
            left_out = share_class.grounds.get(WHOLE_ROW) if share_class.row.removed else None
            alike[share_class.cells_in(release), left_out].append(code)
            if share_class.row.removed:
                del share_classes[code]
        if alike:
            deliveries = [DeliveredGroup(codes, *delivered) for delivered, codes in alike.items()]
            yield TimelineEntry(release.at, release=release, deliveries=deliveries)


class _ShareClass:
    """One share class's state, updated from release to release."""

    row: ReleasedRow

    def __init__(self) -> None:
        self.grounds: dict[str, Grounds] = {}
        self.names: dict[str, str] | None = None

    def take(self, row: ReleasedRow) -> None:
        self.row = row
        self.grounds = self.grounds | dict(grounds_in(row.grounds))

    def cells_in(self, release: Release) -> tuple[DeliveredClass, ...]:
        if self.row.removed:
            return ()
        names, cells = {}, []
        for pk, taxonomy in release.taxonomies.items():
            name = names[pk] = taxonomy.written(self.row.answers.get(pk, ""))
            before = name if self.names is None else self.names.get(pk, "")
            grounds = self.grounds.get(pk)
            is_new = self.row.release_id == release.pk and pk in dict(grounds_in(self.row.grounds))
            if before != name and not is_new:
                grounds = release.renaming(pk, self.row.answers.get(pk, "")) or grounds
            cells.append(
                DeliveredClass(taxonomy.name, name, None if before == name else before, grounds)
            )
        self.names = names
        return tuple(cells)
