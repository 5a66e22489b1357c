"""What each source said last time, what the corpus held earlier, and what experts have settled."""

import json
from collections import defaultdict
from collections.abc import Container
from functools import cache, cached_property
from typing import NamedTuple

from pydantic_core import from_json

from kiidweb.corpus.models import Label, LabelEvent
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.transfer.imports.senders import with_older_source
from kiidweb.transfer.imports.stored import StoredFunds
from kiidweb.transfer.models import Edit, Import, Remark, Statement
from kiidweb.transfer.selectors import written_time

Said = dict[str, dict[str, str]]
"""Values by field, then by the share class's id."""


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
        self._said_of_loaded = cache(self._read_said)
        self.earlier_values = cache(_earlier_values)
        self.earlier_labels = cache(_earlier_labels)

    def last_said(self, source: str, field: str, code: str) -> str:
        return self._said(source)[field].get(code, "")

    def news(self, source: str, codes: list[str], said: dict[str, list[str]]) -> str:
        """Return the JSON for a `Statement`.

        It lists each field's values in the order of the ids, with a blank where the source only
        repeats itself.
        """
        for field, last in self._said(source).items():
            if field in said:
                pairs = zip(said[field], map(last.get, codes), strict=True)
                said[field] = ["" if value == earlier else value for value, earlier in pairs]
        said = {field: values for field, values in said.items() if any(values)}
        return json.dumps({"ids": codes, **said} if said else {}, separators=(",", ":"))

    def settled(self, code: str, field: str, ours: str, theirs: str) -> str:
        """Return how an expert settled this same conflict before, or a blank."""
        return self._settlements.get((code, field, ours, theirs), "")

    def _said(self, source: str) -> Said:
        return self._said_of_loaded(source, len(self._stored.loaded) if self._stored else 0)

    def _read_said(self, source: str, funds_loaded: int) -> Said:
        if self._stored is None:
            return _said_by(source)
        codes = {each.code for fund in self._stored.loaded.values() for each in fund.classes}
        return _said_by(source, codes) if funds_loaded else defaultdict(dict)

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


def _said_by(source: str, wanted: Container[str] | None = None) -> Said:
    said: Said = defaultdict(dict)
    statements = Statement.objects.filter(
        source__in=with_older_source(source), batch__state=Import.State.APPLIED
    )
    for news in statements.order_by("batch__applied_at").values_list("news", flat=True).iterator(1):
        fields = from_json(news)
        codes = fields.pop("ids", ())
        places = [place for place, code in enumerate(codes) if wanted is None or code in wanted]
        for field, values in fields.items():
            said[field].update((codes[place], values[place]) for place in places if values[place])
    return said


def _earlier_values(field: Edit.Field) -> set[tuple[int, str]]:
    """Return a (row id, value) pair for each value of a field that an import has replaced."""
    return set(Edit.objects.filter(field=field).values_list("row", "before"))


def _earlier_labels(fund_id: int) -> list[EarlierLabel]:
    events = LabelEvent.objects.filter(fund=fund_id)
    return [EarlierLabel(*row) for row in events.values_list("taxonomy__key", "category", "source")]
