"""The corpus as it stands, without its texts, to compare a file with."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Document, Fund, Label, ShareClass


class StoredText(NamedTuple):
    pk: int
    digest: str
    version: int


class StoredLabel(NamedTuple):
    category: str = ""
    source: str = ""
    revision: int = 0


@dataclass(slots=True, eq=False)
class StoredFund:
    pk: int
    name: str
    house: str
    state: str
    split: str
    group: str
    fold: str
    texts: dict[str, StoredText] = field(default_factory=dict)  # by kind
    uncorrected: dict[str, str] = field(default_factory=dict)  # digests from before a person's edit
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


def stored_funds() -> list[StoredFund]:
    """Live and archived, with their share classes."""
    seen = Fund.every.exclude(state=Fund.State.STAGED).order_by("pk")
    funds = {
        row[0]: StoredFund(*row)
        for row in seen.values_list("pk", "name", "house", "state", "stated_fold", "group", "fold")
    }
    for kind in Document.Kind.values:
        texts = seen.filter(**{f"{kind}__isnull": False})
        for pk, *text in texts.values_list("pk", kind, f"{kind}__digest", f"{kind}__version"):
            if pk in funds:
                funds[pk].texts[kind] = StoredText(*text)
        corrected = seen.filter(**{f"{kind}__created_by__isnull": False})
        imported = Document.objects.filter(fund__in=corrected, kind=kind, created_by=None)
        for pk, digest in imported.order_by("version").values_list("fund", "digest"):
            if pk in funds:
                funds[pk].uncorrected[kind] = digest
    share_classes = ShareClass.objects.values_list("pk", "code", "name", "isin", "fund")
    for pk, code, name, isin, fund_id in share_classes:
        if fund := funds.get(fund_id):
            fund.classes.append(StoredClass(pk, code, name, isin, fund))
    return list(funds.values())


def load_labels(funds: Iterable[StoredFund]) -> None:
    for batch in batches(funds, 900):
        by_id = {fund.pk: fund for fund in batch}
        rows = Label.objects.filter(fund__in=by_id).values_list(
            "fund", "taxonomy__key", "category", "source", "revision"
        )
        for fund_id, taxonomy, category, source, revision in rows:
            by_id[fund_id].labels[taxonomy] = StoredLabel(category, source, revision)
