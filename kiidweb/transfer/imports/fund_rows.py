"""Rows that stand for a whole fund, as "Export this view" writes them.

Such a row has the id of the fund's first share class, but it has the fund's name, and the values of
all its share classes joined in one cell. None of that may be written into that share class.
"""

from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass, Withheld
from kiidweb.transfer.imports.stored import NO_VALUE, StoredFund
from kiidweb.transfer.models import Edit, Remark

JOIN = " · "


def is_fund_row(fund: StoredFund, entries: list[PlannedShareClass]) -> bool:
    """Whether these entries are one row that describes a whole fund.

    A view without taxonomy columns cannot be recognised by its header, so the row's name is checked
    too.
    """
    entry, own = entries[0], entries[0].share_class
    if len(entries) > 1 or own is None or entry.record.original:
        return False
    has_funds_name = len(fund.classes) > 1 and entry.name == fund.name != own.name
    return entry.record.is_of_view or (has_funds_name and not entry.record.texts)


def keep_only_edits(plan: ImportPlan, fund: StoredFund, entry: PlannedShareClass) -> None:
    """Remove from a fund's row the values that only repeat the export, leaving real edits."""
    earlier_names = plan.memory.earlier_values(Edit.Field.NAME)
    if entry.name == fund.name or (fund.pk, entry.name) in earlier_names:
        entry.name = ""
    for key, value in list(entry.values.items()):
        stored = dict.fromkeys(each.values.get(key, NO_VALUE).text for each in fund.classes)
        if value == JOIN.join(filter(None, stored)):
            del entry.values[key]
        elif JOIN in value and len(fund.classes) > 1:
            del entry.values[key]
            reason = (
                f"{plan.attributes[key]} of {entry.code}: “{value[:300]}” joins the values of "
                "several share classes, so it was not imported. Give each share class its own row."
            )
            offer: dict[str, object] = {"ours": key, "theirs": value}
            plan.withheld.append(
                Withheld(Remark.Kind.PASSED_OVER, entry.record, fund, entry.code, "", reason, offer)
            )
