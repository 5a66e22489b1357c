"""The funds table's columns: which exist, which a user has chosen, and their cells."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models.functions import Coalesce

from kiidweb.accounts.models import User
from kiidweb.corpus.models import Attribute, Fund, ShareClass
from kiidweb.corpus.selectors.attributes import attributes_of, visible_attributes
from kiidweb.funds.models import TableLayout
from kiidweb.funds.selectors import Classification, classifications_of
from kiidweb.review.filter_form import ATTRIBUTE
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

SEVERAL = " · "


@dataclass(frozen=True)
class TableColumn:
    key: str
    title: str
    taxonomy: Taxonomy | None = None
    attribute: Attribute | None = None

    @property
    def sort(self) -> str:
        return self.key if self.attribute or self is HOUSE else ""

    @property
    def is_number(self) -> bool:
        return self.attribute is not None and self.attribute.type == "number"


HOUSE, IDS, ISINS, LANGUAGE = OF_FUND = (
    TableColumn("house", "House"),
    TableColumn("id", "Id"),
    TableColumn("isin", "ISIN"),
    TableColumn("language", "Language"),
)


class TableCell(NamedTuple):
    column: TableColumn
    text: str = ""
    classification: Classification | None = None


class Layout(NamedTuple):
    shown: list[TableColumn]
    hidden: list[TableColumn]


def layout_of(user: User | None) -> Layout:
    """Return a user's shown and hidden columns: by default, the house and every taxonomy."""
    columns = {column.key: column for column in _all_columns()}
    stored = TableLayout.objects.filter(user=user).first() if user else None
    shown, hidden = (stored.shown, stored.hidden) if stored else ([HOUSE.key], [])
    new = [key for key in columns if columns[key].taxonomy and key not in (*shown, *hidden)]
    chosen = [columns.pop(key) for key in (*shown, *new) if key in columns]
    return Layout(chosen, list(columns.values()))


def keep_layout(*, user: User, shown: Iterable[str] | None) -> None:
    """Save a user's choice of columns. None restores the default."""
    if shown is None:
        TableLayout.objects.filter(user=user).delete()
        return
    known = {column.key for column in _all_columns()}
    shown = [key for key in dict.fromkeys(shown) if key in known]
    layout = {"shown": shown, "hidden": sorted(known.difference(shown))}
    TableLayout.objects.update_or_create(user=user, defaults=layout)


def cells_of(
    funds: Sequence[Fund], columns: Sequence[TableColumn], level: int | None = None
) -> dict[int, list[TableCell]]:
    """Return each fund's cells, by fund id. Classes are rolled up to `level`."""
    ids = [fund.pk for fund in funds]
    taxonomies = [column.taxonomy for column in columns if column.taxonomy]
    classified = classifications_of(funds, taxonomies)
    attributes = attributes_of(ids if any(column.attribute for column in columns) else [])
    texts = _texts(funds, columns)

    def cell(fund_id: int, column: TableColumn) -> TableCell:
        if column.taxonomy:
            found = classified[fund_id][taxonomies.index(column.taxonomy)]
            return TableCell(column, classification=found.rolled_up(level))
        if column.attribute:
            value = attributes[fund_id].get(column.attribute.pk)
            return TableCell(column, value.text if value else "")
        return TableCell(column, SEVERAL.join(filter(None, texts[column.key, fund_id])))

    return {pk: [cell(pk, column) for column in columns] for pk in ids}


def _all_columns() -> list[TableColumn]:
    return [
        *OF_FUND,
        *(TableColumn(f"taxonomy:{t.key}", t.name, taxonomy=t) for t in live_taxonomies()),
        *(TableColumn(ATTRIBUTE + a.key, a.name, attribute=a) for a in visible_attributes()),
    ]


def _texts(
    funds: Sequence[Fund], columns: Sequence[TableColumn]
) -> dict[tuple[str, int], list[str]]:
    texts = defaultdict(list, {(HOUSE.key, fund.pk): [fund.house] for fund in funds})
    if IDS in columns or ISINS in columns:
        share_classes = ShareClass.objects.filter(fund__in=funds)
        for fund_id, code, isin in share_classes.values_list("fund", "code", "isin"):
            texts[IDS.key, fund_id].append(code)
            texts[ISINS.key, fund_id].append(isin)
    if LANGUAGE in columns:
        own = Fund.every.filter(pk__in=[fund.pk for fund in funds])
        for fund_id, code in own.values_list(
            "pk", Coalesce("policy__language", "excerpt__language")
        ):
            texts[LANGUAGE.key, fund_id].append(code)
    return texts
