"""The stored funds that a file may be about, without their texts, to compare the file with."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from kiidweb.core.bulk import among, batches
from kiidweb.corpus.census.columns import HOUSES
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import AttributeValue, Document, Fund, Label, Regrouping, ShareClass
from kiidweb.corpus.models.funds import CODE_IS_NOT_ASCII, RoughCode
from kiidweb.readers.sheets.identifiers import loose_id
from kiidweb.readers.sheets.records import Record

T = TypeVar("T")


class StoredText(NamedTuple):
    pk: int
    kind: str
    digest: str
    version: int
    original: str
    by: int | None
    language: str
    page: int | None
    type: str
    date: str
    isins: str


class StoredLabel(NamedTuple):
    category: str = ""
    source: str = ""
    revision: int = 0
    event: int | None = None


class StoredValue(NamedTuple):
    pk: int = 0
    text: str = ""
    number: float | None = None
    page: int | None = None
    by: int | None = None
    sentence: str = ""


NO_LABEL, NO_VALUE = StoredLabel(), StoredValue()


@dataclass(slots=True, eq=False)
class StoredFund:
    pk: int
    name: str
    house: str
    state: str
    stated_fold: str
    group: str
    fold: str
    name_by: int | None
    house_by: int | None
    merged_by_hand: bool = False
    absorbed: frozenset[str] = frozenset()  # the digests of the funds merged into it
    # Pairs of a share class's id and the name that a person gave to a fund that it has left.
    names_from_other_funds: frozenset[tuple[int, str]] = frozenset()
    versions: list[StoredText] = field(default_factory=list)  # the oldest first
    texts: dict[str, StoredText] = field(default_factory=dict)  # the current ones, by kind
    classes: list["StoredClass"] = field(default_factory=list)
    labels: dict[str, StoredLabel] = field(default_factory=dict)  # by taxonomy key, once loaded

    @property
    def digests(self) -> dict[str, str]:
        return {kind: text.digest for kind, text in self.texts.items()}


@dataclass(slots=True, eq=False)
class StoredClass:
    pk: int
    code: str
    name: str
    isin: str
    fund: StoredFund
    lifecycle: str
    lifecycle_by: str
    values: dict[str, StoredValue] = field(default_factory=dict)  # by attribute key, once loaded

    @property
    def is_named_by_hand(self) -> bool:
        has_funds_name = bool(self.fund.name_by) and self.name == self.fund.name
        return has_funds_name or (self.pk, self.name) in self.fund.names_from_other_funds


class StoredFunds:
    """Reads funds as an import asks for them, each once, so that its cost follows the file."""

    def __init__(self) -> None:
        self.is_empty = not comparable_funds().exists()
        self.loaded: dict[int, StoredFund] = {}

    def named_in(self, records: Sequence[Record]) -> list[StoredFund]:
        """The funds with a share class that has an id or an ISIN like one in these records."""
        if self.is_empty:
            return []
        isins = {record.isin for record in records if record.isin}
        successors = (record.lifecycle.successor for record in records if record.lifecycle)
        codes = {*isins, *filter(None, successors), *(record.id for record in records)}
        ids = {fund for (fund,) in _having(ShareClass.objects.values_list("fund"), "isin", isins)}
        return self._load(ids | _funds_with_ids_like(codes))

    def with_texts(self, digests: Collection[str]) -> list[StoredFund]:
        """The funds that have, or once had, a text with one of these digests."""
        documents = Document.objects.values_list("fund", flat=True)
        return [] if self.is_empty else self._load(set(_having(documents, "digest", digests)))

    def of_houses(self, houses: Collection[str]) -> list[StoredFund]:
        """`houses` are casefolded names."""
        if self.is_empty or not houses:
            return []
        of_theirs = Census().column(HOUSES).where(lambda house: house.name.casefold() in houses)
        return self._load(set(of_theirs.nonzero()[0].tolist()))

    def _load(self, ids: set[int]) -> list[StoredFund]:
        if new := ids - self.loaded.keys():
            self.loaded |= _read_funds(new)
        return [self.loaded[pk] for pk in sorted(ids) if pk in self.loaded]


def comparable_funds() -> QuerySet[Fund]:
    """The funds that have share classes: live, closed, archived, or waiting for a text."""
    return Fund.every.exclude(state__in=[Fund.State.STAGED, Fund.State.MERGED])


def _funds_with_ids_like(codes: set[str]) -> set[int]:
    """Return the funds that have these ids, or ids that differ only in case or leading zeros."""
    rows = ShareClass.objects.values_list("code", "fund").order_by()
    rough = {RoughCode.of(code) for code in codes}
    alike = list(_having(rows.alias(rough=RoughCode("code")), "rough", rough))
    if others := {code for code in codes if not code.isascii()}:
        alike += _having(rows, "code", others)
        # An id that is stored as it is written needs no lookalike.
        if others.difference(code for code, _ in alike):
            alike += rows.filter(CODE_IS_NOT_ASCII)
    loose = set(map(loose_id, codes))
    return {fund for code, fund in alike if loose_id(code) in loose}


def _having(rows: QuerySet[Any, T], column: str, values: Iterable[str]) -> Iterator[T]:
    for batch in batches(values):
        yield from rows.filter(**{f"{column}__in": batch}).order_by()


def _read_funds(ids: Collection[int]) -> dict[int, StoredFund]:
    seen = comparable_funds().filter(pk__in=among(ids))
    rows = seen.values_list(
        *("policy", "excerpt", "pk", "name", "house", "state"),
        *("stated_fold", "group", "fold", "name_by", "house_by"),
    )
    funds = {pk: StoredFund(pk, *fields) for _, _, pk, *fields in rows}
    current = {pk for policy, excerpt, *_ in rows for pk in (policy, excerpt)}
    documents = (
        Document.objects.filter(fund__in=among(ids))
        .order_by("version", "pk")
        .values_list(
            *("fund", "pk", "kind", "digest", "version", "original", "created_by"),
            *("language", "page", "type", "date", "isins"),
        )
    )
    for fund_id, *values in documents:
        if fund := funds.get(fund_id):
            fund.versions.append(text := StoredText._make(values))
            if text.pk in current:
                fund.texts[text.kind] = text
    share_classes = ShareClass.objects.filter(fund__in=among(ids)).values_list(
        "pk", "code", "name", "isin", "fund", "lifecycle", "lifecycle_by"
    )
    for pk, code, name, isin, fund_id, lifecycle, by in share_classes:
        if fund := funds.get(fund_id):
            fund.classes.append(StoredClass(pk, code, name, isin, fund, lifecycle, by))
    merges = Regrouping.objects.filter(kind=Regrouping.Kind.MERGE, undone=False)
    for fund_id, digest in merges.values_list("target", "source__documents__digest"):
        if fund := funds.get(fund_id):
            fund.merged_by_hand, fund.absorbed = True, fund.absorbed | {digest}
    _note_names_from_other_funds(funds)
    return funds


def _note_names_from_other_funds(funds: dict[int, StoredFund]) -> None:
    """Mark a name as a person's even after its share class has moved to another fund."""
    moves = Regrouping.objects.filter(source__name_by__isnull=False)
    for ids, name in moves.values_list("share_classes", "source__name"):
        for pk, fund_id in ShareClass.objects.filter(pk__in=ids).values_list("pk", "fund"):
            if fund := funds.get(fund_id):
                fund.names_from_other_funds |= {(pk, name)}


def load_details(funds: Iterable[StoredFund]) -> None:
    """Load these funds' labels and their share classes' attributes."""
    for batch in batches(funds, 900):
        by_id = {fund.pk: fund for fund in batch}
        labels = Label.objects.filter(fund__in=by_id).values_list(
            "fund", "taxonomy__key", "category", "source", "revision", "event"
        )
        for fund_id, taxonomy_key, *label in labels:
            by_id[fund_id].labels[taxonomy_key] = StoredLabel._make(label)
        classes = {each.pk: each for fund in batch for each in fund.classes}
        values = AttributeValue.objects.filter(share_class__fund__in=by_id).values_list(
            "share_class", "attribute__key", "pk", "text", "number", "page", "by", "sentence"
        )
        for share_class_id, attribute_key, *value in values:
            if share_class := classes.get(share_class_id):
                share_class.values[attribute_key] = StoredValue._make(value)
