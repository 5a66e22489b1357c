"""The funds table for one query string and one user's choice of columns."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet
from django.http import QueryDict

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.forms import cleaned
from kiidweb.core.tables import Cell
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.funds.columns import IDS, SEVERAL, TableColumn, cells_of, layout_of
from kiidweb.funds.forms import PageForm
from kiidweb.funds.selectors import Classification
from kiidweb.readers.sheets.records import UNSTATED_SOURCE
from kiidweb.review.filters import FundFilter, funds_matching
from kiidweb.review.selectors.blind_checks import without_held

OUT_OF_SIGHT = (Fund.State.ARCHIVED, Fund.State.CLOSED, Fund.State.WAITING)
FUNDS_AT_ONCE = 900


class Chip(NamedTuple):
    """A removable tag for an active filter that has no field of its own on the page."""

    name: str
    value: str
    text: str
    without: str


class TableView:
    def __init__(self, query: QueryDict, user: User | None, *, one_page: bool = False) -> None:
        self.query, self.user = query, user
        self.filter = FundFilter(query, one_page=one_page)
        self.level: int | None = cleaned(PageForm(query))["level"]
        self.layout = layout_of(user)

    @cached_property
    def narrowing(self) -> QueryDict:
        """The part of the query that decides which funds match."""
        kept = QueryDict(mutable=True)
        for name in FundFilter.base_filters:
            if name != "sort" and (values := list(filter(None, self.query.getlist(name)))):
                kept.setlist(name, values)
        return kept

    @property
    def funds(self) -> QuerySet[Fund]:
        """The matching funds, sorted. An invalid filter matches none."""
        funds = self.filter.qs if self.filter.is_valid() else Fund.objects.none()
        return without_held(funds, self.user, self.narrowing) if self.user else funds

    @cached_property
    def columns(self) -> list[TableColumn]:
        """The user's columns, plus any that the filter uses. Choosing a taxonomy hides the rest."""
        self.filter.is_valid()
        given, (shown, hidden) = self.filter.form.cleaned_data, self.layout
        about = [column for name in ("has", "attribute") for column, _ in given.get(name) or ()]
        about.append(chosen := given.get("taxonomy"))
        columns = [*shown, *(c for c in hidden if (c.taxonomy or c.attribute or c) in about)]
        return [c for c in columns if not (chosen and c.taxonomy) or c.taxonomy in about]

    @property
    def chips(self) -> list[Chip]:
        self.filter.is_valid()
        given, chips = self.filter.form.cleaned_data, []
        for name in ("has", "attribute"):
            values = self.narrowing.getlist(name)
            texts = [f"{where}: {what}" for where, what in given[name]] if name in given else values
            chips += [(name, *pair) for pair in zip(values, texts, strict=True)]
        if house := given.get("house"):
            chips.append(("house", str(self.query["house"]), f"House: {house}"))
        if rule := given.get("rule"):
            chips.append(("rule", rule, f"Rule: {rule}"))
        if given.get("status") == "unlabelled" and not given.get("taxonomy"):
            chips.append(("status", "unlabelled", "Lacks a label"))
        return [Chip(name, value, text, self._without(name, value)) for name, value, text in chips]

    def out_of_sight(self) -> list[tuple[str, list[Fund]]]:
        """Return a few search matches that are archived, closed or waiting, by state."""
        if not (self.filter.is_valid() and self.query.get("q")):
            return []
        found = []
        for state in (state for state in OUT_OF_SIGHT if state != self.query.get("state")):
            query = QueryDict(mutable=True)
            query.update({"q": str(self.query["q"]), "state": state})
            found.append((str(state), list(funds_matching(query.urlencode())[:4])))
        return [(state, funds) for state, funds in found if funds]

    def as_table(
        self, report: Callable[[float, str], None], level: int | None = None, names: str = ""
    ) -> tuple[list[str], Iterator[list[Cell]]]:
        """Return a header and a row per fund, for a file. Suggestions get their own columns."""
        columns = [column for column in self.columns if column is not IDS]
        header = ["fund_id", "name"]
        for column in columns:
            ends = ("", "_source", "_suggested") if column.taxonomy else ("",)
            header += [column.title + end for end in ends]
        ids = list(self.funds.values_list("pk", flat=True))

        def rows() -> Iterator[list[Cell]]:
            for done, batch in enumerate(batches(ids, FUNDS_AT_ONCE)):
                report(done * FUNDS_AT_ONCE / len(ids), "Writing the rows")
                funds = Fund.every.in_bulk(batch)
                cells = cells_of(list(funds.values()), columns, level or self.level)
                share_classes = ShareClass.objects.filter(fund__in=batch).order_by("-pk")
                codes = dict(share_classes.values_list("fund", "code"))
                for pk in (pk for pk in batch if pk in funds):
                    row: list[Cell] = [codes.get(pk, ""), funds[pk].name]
                    for cell in cells[pk]:
                        row += (
                            _written(cell.classification, names)
                            if cell.classification
                            else [cell.text]
                        )
                    yield row

        return header, rows()

    def _without(self, name: str, value: str) -> str:
        query = self.query.copy()
        query.setlist(name, [each for each in query.getlist(name) if each != value])
        query.pop("page", None)
        return query.urlencode()


def _written(found: Classification, names: str) -> list[Cell]:
    reading, suggested = found.reading, found.suggested
    classes = found.all_classes or [reading.category]
    return [
        SEVERAL.join(category.written(names) for category in classes if category),
        UNSTATED_SOURCE if reading.unstated else reading.source,
        suggested.category.written(names) if suggested and reading.is_open else "",
    ]
