"""What each source said last time, what the corpus held earlier, and what experts have settled."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from pydantic_core import from_json, to_json

from kiidweb.core.bulk import BATCH, batches
from kiidweb.corpus.models import Label, LabelEvent
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.transfer.imports.senders import with_older_source
from kiidweb.transfer.imports.stored import StoredFunds
from kiidweb.transfer.models import Edit, Import, Remark, Statement, StatementRow
from kiidweb.transfer.selectors import written_time

Said = dict[str, dict[str, str]]
"""Values by field, then by the share class's id."""


class News(NamedTuple):
    """What to store as a `Statement`: its fields, and each row's id and JSON."""

    fields: list[str]
    rows: Iterator[tuple[str, str]]


class EarlierLabel(NamedTuple):
    taxonomy: str
    category: str
    source: str


class WaitingLabel(NamedTuple):
    """A label that waits for approval."""

    pk: int
    category: str
    source: str


class Memory:
    """What earlier imports and experts said, with each part loaded only when a row needs it."""

    def __init__(self, stored: StoredFunds | None = None) -> None:
        """With `stored`, it remembers only what was said of the funds that are loaded there."""
        self._stored = stored
        self._said_by_source: dict[str, Said] = {}
        self._funds_read: dict[str, int] = {}  # how many of the loaded funds, by source
        self.earlier_values = cache(_earlier_values)
        self.earlier_labels = cache(_earlier_labels)

    def last_said(self, source: str, field: str, code: str) -> str:
        return self._said(source)[field].get(code, "")

    def news(self, source: str, codes: list[str], said: dict[str, list[str]]) -> News:
        """Return the values that are not a repeat of what the source sent last time.

        `said` has each field's values in the order of `codes`.
        """
        for field, last in self._said(source).items():
            if field in said:
                pairs = zip(said[field], map(last.get, codes), strict=True)
                said[field] = ["" if value == earlier else value for value, earlier in pairs]
        said = {field: values for field, values in said.items() if any(values)}
        rows = zip(codes, zip(*said.values(), strict=True), strict=False)
        return News(list(said), ((code, to_json(row).decode()) for code, row in rows if any(row)))

    def settled(self, code: str, field: str, ours: str, theirs: str) -> str:
        """Return how an expert settled this same conflict before, or a blank."""
        return self._settlements.get((code, field, ours, theirs), "")

    def _said(self, source: str) -> Said:
        if source not in self._said_by_source:
            self._said_by_source[source], self._funds_read[source] = defaultdict(dict), 0
            if self._stored is None:
                _read_said(self._said_by_source[source], source)
        if self._stored and (read := self._funds_read[source]) < len(self._stored.loaded):
            funds = list(self._stored.loaded.values())
            codes = [each.code for fund in funds[read:] for each in fund.classes]
            _read_said(self._said_by_source[source], source, codes)
            self._funds_read[source] = len(funds)
        return self._said_by_source[source]

    @cached_property
    def waiting_labels(self) -> dict[tuple[int, str], WaitingLabel]:
        """The labels that wait for approval, by fund id and taxonomy key."""
        proposals = open_proposals().filter(share_class=None)
        rows = proposals.values_list("fund", "taxonomy__key", *WaitingLabel._fields)
        return {(fund_id, key): WaitingLabel._make(label) for fund_id, key, *label in rows}

    @cached_property
    def _settlements(self) -> dict[tuple[str, ...], str]:
        rows = Remark.objects.exclude(settled="").values_list("code", "field", "offer", "settled")
        return {(code, field, o["ours"], o["theirs"]): how for code, field, o, how in rows}


def decided_at(fund_id: int, taxonomy: str) -> str:
    """Return when a fund's label was decided, formatted as in the export, or a blank."""
    labels = Label.objects.filter(fund=fund_id, taxonomy__key=taxonomy)
    at = labels.values_list(of_decision("at"), flat=True).first()
    return written_time(at) if at else ""


def _read_said(said: Said, source: str, codes: Collection[str] | None = None) -> None:
    """Add the last values that a source sent for these share classes, or else for all."""
    applied = Statement.objects.filter(
        source__in=with_older_source(source), batch__state=Import.State.APPLIED
    )
    if not (fields := dict(applied.values_list("pk", "fields"))):
        return
    rows = StatementRow.objects.order_by("statement__batch__applied_at")
    if codes is None:
        queries = [rows.filter(statement__in=applied)]
    else:
        # With a condition on the statement too, SQLite would read each statement's rows whole.
        queries = [rows.filter(code__in=batch) for batch in batches(codes)]
    for query in queries:
        for statement, code, news in query.values_list("statement", "code", "news").iterator(BATCH):
            if statement in fields:
                for field, value in zip(fields[statement], from_json(news), strict=True):
                    if value:
                        said[field][code] = value


def _earlier_values(field: Edit.Field) -> set[tuple[int, str]]:
    """Return a (row id, value) pair for each value of a field that an import has replaced."""
    return set(Edit.objects.filter(field=field).values_list("row", "before"))


def _earlier_labels(fund_id: int) -> list[EarlierLabel]:
    events = LabelEvent.objects.filter(fund=fund_id)
    return [EarlierLabel(*row) for row in events.values_list("taxonomy__key", "category", "source")]
