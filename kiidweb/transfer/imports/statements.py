"""What each source says in an import, field by field, so that a later repeat can be recognised."""

from collections import defaultdict

from kiidweb.corpus.models import Document
from kiidweb.readers.sheets.records import EXPORT
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass
from kiidweb.transfer.imports.memory import News
from kiidweb.transfer.imports.stored import NO_LABEL

STATUS = "status"
NAME, HOUSE, TEXT, LABEL, ATTRIBUTE = "name", "house", "text", "label", "attribute"
"""The field names in statements and conflicts. The last three are followed by `:` and a key."""


def is_of_whole_fund(field: str) -> bool:
    """Whether all of a fund's share classes have one value in this field."""
    return field.partition(":")[0] in (HOUSE, TEXT, LABEL)


def statements(plan: ImportPlan) -> dict[str, News]:
    """Return each source's new values.

    Withheld values are left out, so that they count as new if they are sent again.
    """
    by_source = defaultdict(list)
    for entry in plan.entries:
        by_source[entry.record.source].append(entry)
    by_source.pop(EXPORT, None)
    found = {}
    for source, entries in by_source.items():
        codes, said = [entry.code for entry in entries], _said(plan, entries)
        places = {code: place for place, code in enumerate(codes)} if plan.withheld else {}
        for each in plan.withheld:
            if each.code in places and each.field in said:
                said[each.field][places[each.code]] = ""
        found[source] = plan.memory.news(source, codes, said)
    return found


def _said(plan: ImportPlan, entries: list[PlannedShareClass]) -> dict[str, list[str]]:
    said = {NAME: [e.name for e in entries], HOUSE: [e.house for e in entries]}
    said[STATUS] = [e.lifecycle for e in entries]
    for kind in Document.Kind.values:
        said[f"{TEXT}:{kind}"] = [e.digests.get(kind, "") for e in entries]
    for key in (key for key, column in plan.columns.items() if column.in_file):
        said[f"{LABEL}:{key}"] = [e.labels.get(key, NO_LABEL).category for e in entries]
    for key in plan.attributes:
        said[f"{ATTRIBUTE}:{key}"] = [e.values.get(key, "") for e in entries]
    return said
