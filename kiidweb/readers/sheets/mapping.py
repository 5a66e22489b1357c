"""Which column holds what: as the user says, and otherwise as the headings suggest."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from statistics import median

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import MAX_NAME_LENGTH, spelling_key
from kiidweb.readers.sheets import export_columns
from kiidweb.readers.sheets.mending import heading_key
from kiidweb.readers.sheets.table import UNNAMED, Table

MOST_CLASSES = 50

PUBLISHED_ID = ("ana_code", "comparto")
PUBLISHED_LABELS = "asset geo_area sector dimension style maturity rating issuer".split()
PUBLISHED_UNCLASSIFIED = ("asset_exposure", "type", "currency_exposure", "benchmark")

# For each part, the likeliest heading comes first.
ISIN = ("isin", "isin code", "code isin", "codice isin", "share class isin")
ID = (
    *("fund_id", "share class id", "id", "fund code", *ISIN, "sec id", "identifier", "ana_code"),
    *("code", "codice", "código", "ticker", "symbol", "cusip", "sedol", "wkn"),
)
NAME = (
    *("name", "fund name", "ana_name", "share class name", "sub-fund name", "product name"),
    *("fund", "sub-fund", "nome", "nome fondo", "nom", "nom du fonds", "nombre", "fondsname"),
)
HOUSE = (
    *("company", "house", "fund house", "cod_sicav", "management company", "company name"),
    *("fund company", "asset manager", "fund family", "family", "provider", "firm", "manco"),
    *("società", "sgr", "société de gestion", "gestora", "gesellschaft", "fondsgesellschaft"),
    "manager",
)
POLICY = (
    *("policy", "poli_GB", "investment policy", "policy text", "text"),
    *("objectives and investment policy", "investment objective and policy"),
)
EXCERPT = ("excerpt",)
HEADINGS = (*ID, *NAME, *HOUSE, *POLICY, *EXCERPT, "comparto", "split", "language")
# These name a class as often as a text, so the cells must read like prose as well.
_POLICY_HINTS = (
    "policy|politica|politique|politik",
    "objecti|obiettiv|objetiv|anlageziel",
    "strateg",
    "descri|beschreibung|summary|text",
)


@dataclass(frozen=True)
class Mapping:
    """Headings by the part that they play. None is left to be guessed; empty means no column."""

    ids: list[str] | None = None
    name: str | None = None
    company: str | None = None
    text: str | None = None
    text_kind: str = "policy"
    excerpt: str | None = None
    isin: str | None = None
    split: str | None = None
    language: str | None = None
    labels: list[str] | None = None

    @property
    def columns(self) -> list[str]:
        """Every heading that has a part, once for each. The id may double as the name or ISIN."""
        doubling = dict.fromkeys([*(self.ids or ()), self.name, self.isin])
        single = [self.company, self.text, self.excerpt, self.split, self.language]
        return [heading for heading in (*doubling, *single, *(self.labels or ())) if heading]


def guess_mapping(table: Table, given: Mapping, taxonomies: Collection[str] = ()) -> Mapping:
    """Fill in what `given` leaves open, and spell every heading as the table does."""
    taken = {table.require(heading) for heading in given.columns}
    taken -= {table.require(heading) for heading in given.ids or ()}
    taken |= {found for taxonomy in taxonomies if (found := table.find(taxonomy))}
    open_table = replace(table, header=[own for own in table.header if own not in taken])

    def choose(stated: str | None, *headings: str) -> str:
        if stated is None:
            return open_table.find(*headings) or ""
        return stated and table.require(stated)

    excerpt = choose(given.excerpt, *EXCERPT)
    text = choose(given.text, *POLICY)
    if given.text_kind == "excerpt":
        text, excerpt = (text if given.text else excerpt or text), ""
    if not text and given.text is None:
        text = _prose_column(table, [own for own in open_table.header if own != excerpt])

    if given.ids is not None:
        ids = [table.require(heading) for heading in given.ids]
    elif all(map(table.find, PUBLISHED_ID)) and not table.find("fund_id"):
        ids = [table.require(heading) for heading in PUBLISHED_ID]
    else:
        ids = [found] if (found := open_table.find(*ID)) else []

    mapping = Mapping(
        ids=ids,
        name=choose(given.name, *NAME),
        company=choose(given.company, *HOUSE),
        text=text,
        text_kind=given.text_kind,
        excerpt=excerpt,
        isin=choose(given.isin, *ISIN),
        split=choose(given.split, "split"),
        language=choose(given.language, "language"),
    )
    if given.labels is None:
        return replace(mapping, labels=_label_columns(table, mapping, taxonomies))
    return replace(mapping, labels=list(dict.fromkeys(map(table.require, given.labels))))


def check_mapping(table: Table, mapping: Mapping) -> None:
    if not mapping.ids:
        raise Refused(
            "No column is known to hold the ids. Choose one (--id on the command line); "
            f"names will do if they are unique. The file has: {', '.join(table.header)}."
        )
    for heading, parts in Counter(mapping.columns).items():
        if parts > 1:
            raise Refused(f"The column “{heading}” is chosen for two things. Choose it once.")


def unused_columns(table: Table, mapping: Mapping) -> list[str]:
    """Those that are left out, other than the ones that an export adds to each taxonomy."""
    used = {*map(heading_key, mapping.columns), *_export_columns(table.header)}
    return [heading for heading in table.header if heading_key(heading) not in used]


def _export_columns(taxonomies: Iterable[str]) -> set[str]:
    return {heading_key(name + end) for name in taxonomies for end in export_columns.SUFFIXES}


def _prose_column(table: Table, headings: list[str]) -> str:
    for hint in _POLICY_HINTS:
        for heading in headings:
            if re.search(hint, heading_key(heading)):
                words = [len(cell.split()) for cell in table.column(heading)[:500] if cell]
                if words and median(words) >= 8:
                    return heading
    return ""


def _label_columns(table: Table, mapping: Mapping, taxonomies: Collection[str]) -> list[str]:
    known = {heading_key(taxonomy) for taxonomy in taxonomies}
    never = {heading_key(heading) for heading in (*mapping.columns, "split", "language")}
    never |= _export_columns([*taxonomies, *table.header])
    if all(map(table.find, PUBLISHED_ID)):
        never |= set(map(heading_key, PUBLISHED_UNCLASSIFIED)) - known
        known |= set(map(heading_key, PUBLISHED_LABELS))
    return [
        heading
        for heading in table.header
        if heading_key(heading) not in never
        and not heading.startswith(UNNAMED)
        and (
            heading_key(heading) in known
            or table.find(f"{heading}_source")
            or _reads_like_labels(table.column(heading))
        )
    ]


def _reads_like_labels(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    classes: set[str] = set()
    for spelling in set(filled):
        classes.add(spelling_key(spelling[: MAX_NAME_LENGTH + 1]))
        if len(classes) > MOST_CLASSES:
            return False
    return 2 <= len(classes) < len(filled) and median(map(len, filled)) <= MAX_NAME_LENGTH
