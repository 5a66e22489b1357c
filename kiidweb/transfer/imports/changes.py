"""What a row changes in a stored fund, field by field."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from kiidweb.core.bulk import batches
from kiidweb.corpus.models import Document, Fund
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass
from kiidweb.transfer.imports.stored import NO_LABEL, NO_VALUE, StoredFund
from kiidweb.transfer.imports.texts import last_imported

SHOWN = 300
LEAD_IN = 60


class FieldChange(NamedTuple):
    field: str
    before: str
    after: str
    document: int | None = None
    """The id of the document that holds the old text, which is read only when it is displayed."""


def changes_of(
    plan: ImportPlan, fund: StoredFund, entry: PlannedShareClass
) -> Iterator[FieldChange]:
    if known := entry.share_class:
        if entry.code != known.code:
            yield FieldChange("Id", known.code, entry.code)
        if entry.final_name != known.name:
            yield FieldChange("Name", known.name, entry.name)
        if entry.isin not in ("", known.isin, known.code.upper()):
            yield FieldChange("ISIN", known.isin, entry.isin)
        if entry.lifecycle not in ("", known.lifecycle):
            yield FieldChange("Status", known.lifecycle, entry.lifecycle)
        for key, value in entry.values.items():
            if value != (stored := known.values.get(key, NO_VALUE).text):
                yield FieldChange(plan.attributes[key], stored, value)
    if entry.house.casefold() not in ("", fund.house.casefold()):
        yield FieldChange("House", fund.house, entry.house)
    side = Fund.side_of(fund.group, fund.fold)
    if entry.record.stated_fold not in ("", fund.stated_fold, side):
        yield FieldChange("Split", fund.stated_fold or side, entry.record.stated_fold)
    for slot, text in entry.texts.items():
        old = last_imported(fund, slot) or fund.texts.get(text.kind)
        about = ", ".join(filter(None, [text.type, text.date, text.type and text.language]))
        field = f"{text.kind.capitalize()} ({about})" if about else text.kind.capitalize()
        yield FieldChange(field, "", text.text, old.pk if old else None)
    for key, proposal in entry.labels.items():
        if plan.differs(fund, key, proposal):
            column, before = plan.columns[key], fund.labels.get(key, NO_LABEL).category
            yield FieldChange(
                column.name, column.name_of(before), column.name_of(proposal.category)
            )
        elif proposal.confirms:
            yield FieldChange(f"The source of {plan.columns[key].name}", "model", "import")


def listed_changes(plan: ImportPlan) -> Iterator[tuple[PlannedShareClass, StoredFund, FieldChange]]:
    """Yield every change to a stored fund. A long text is cut to where it starts to differ."""
    homes = {entry: d.origin for d in plan.drafts if d.origin for entry in d.entries}
    funds = ((e, e.share_class.fund if e.share_class else homes.get(e)) for e in plan.entries)
    every = ((e, fund, each) for e, fund in funds if fund for each in changes_of(plan, fund, e))
    for batch in batches(every, 900):
        documents = Document.objects.filter(pk__in={change.document for _, _, change in batch})
        texts: dict[int | None, str] = dict(documents.values_list("pk", "text"))
        for entry, fund, (field, before, after, document) in batch:
            yield entry, fund, FieldChange(field, *_excerpts(texts.get(document, before), after))


def _excerpts(before: str, after: str) -> tuple[str, str]:
    if max(len(before), len(after)) <= SHOWN:
        return before, after
    same = Prefix.similarity(before, after)
    start = before.rfind(" ", 0, max(same - LEAD_IN, 0)) + 1

    def cut(text: str) -> str:
        return "…" * bool(start) + text[start : start + SHOWN] + "…" * (len(text) > start + SHOWN)

    return cut(before), cut(after)
