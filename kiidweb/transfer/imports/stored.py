"""The stored funds, without the bodies of their texts, for comparing a file with."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from kiidweb.core.bulk import batches
from kiidweb.corpus.models import AttributeValue, Document, Fund, Label, Regrouping, ShareClass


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


def stored_funds() -> list[StoredFund]:
    """Return the funds that have share classes: live, closed, archived, or waiting for a text."""
    seen = Fund.every.exclude(state__in=[Fund.State.STAGED, Fund.State.MERGED]).order_by("pk")
    rows = seen.values_list(
        *("policy", "excerpt", "pk", "name", "house", "state"),
        *("stated_fold", "group", "fold", "name_by", "house_by"),
    )
    funds = {pk: StoredFund(pk, *fields) for _, _, pk, *fields in rows}
    current = {pk for policy, excerpt, *_ in rows for pk in (policy, excerpt)}
    documents = Document.objects.order_by("version", "pk").values_list(
        *("fund", "pk", "kind", "digest", "version", "original", "created_by"),
        *("language", "page", "type", "date", "isins"),
    )
    for fund_id, *values in documents:
        if fund := funds.get(fund_id):
            fund.versions.append(text := StoredText._make(values))
            if text.pk in current:
                fund.texts[text.kind] = text
    share_classes = ShareClass.objects.values_list(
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
    return list(funds.values())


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
