"""Labels that an import lists as conflicts instead of applying, even for an unlabelled fund.

There are two kinds: a class that may be a typo, and an edited cell that a rule had filled.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kiidweb.core.bulk import batches
from kiidweb.corpus.derivation import NO_OUTCOME
from kiidweb.corpus.models import RULE
from kiidweb.corpus.selectors.outcomes import outcomes_of
from kiidweb.readers.sheets.records import RULE_SOURCE
from kiidweb.taxonomy.misspellings import likely_meant
from kiidweb.transfer.imports.columns import ImportedLabel, LabelColumn
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass, Withheld
from kiidweb.transfer.imports.statements import LABEL
from kiidweb.transfer.imports.stored import NO_LABEL
from kiidweb.transfer.models import Remark


class ImportQuestion(NamedTuple):
    entry: PlannedShareClass
    column: LabelColumn
    label: ImportedLabel
    why: str


def set_aside(plan: ImportPlan) -> list[ImportQuestion]:
    """Take the doubtful labels out of the rows, before the rows are grouped into funds."""
    doubt_about = cache(_doubt_about)
    questions, ruled = [], []
    for entry in plan.entries:
        for key, label in list(entry.labels.items()):
            column = plan.columns[key]
            if label.source == RULE_SOURCE:
                del entry.labels[key]
                if column.existing and not column.repeats(
                    label.category, column.rules.otherwise or ""
                ):
                    ruled.append(ImportQuestion(entry, column, label, ""))
            elif why := doubt_about(column, label.category):
                del entry.labels[key]
                questions.append(ImportQuestion(entry, column, label, why))
    return [*questions, *_edited_rule_cells(ruled)]


def list_questions(plan: ImportPlan, questions: list[ImportQuestion]) -> None:
    """List each doubtful label as a conflict with the label that its fund will have."""
    drafts = {entry: draft for draft in plan.drafts for entry in draft.entries} if questions else {}
    for entry, column, label, why in questions:
        draft, field, theirs = drafts[entry], f"{LABEL}:{column.key}", label.category
        stored = draft.origin.labels.get(column.key, NO_LABEL) if draft.origin else NO_LABEL
        ours = plan.changed_labels(draft).get(column.key, stored).category
        reason = f"{column.name} of {entry.code}: the file says {column.describe(theirs)}, {why}"
        offer = {"ours": ours, "theirs": theirs, "name": column.rules.name_of(theirs)}
        is_settled = plan.memory.settled(entry.code, field, ours, theirs) == Remark.Settled.KEPT
        plan.withheld.append(
            Withheld(
                None if is_settled else Remark.Kind.CONFLICT,
                entry.record,
                None if draft.is_new else draft.origin,
                entry.code,
                field,
                reason,
                {**offer, "ruled": label.source == RULE_SOURCE},
            )
        )


def _doubt_about(column: LabelColumn, key: str) -> str:
    """Return why a new class should not simply be added, or a blank if it may be."""
    if not column.existing or not (new := column.new_classes([key])):
        return ""
    rules = column.existing.rules
    coded = sum(bool(category.code) for category in rules.classes)
    # Codes or a category table show that the list of classes is complete.
    is_complete = coded > max(len(rules.classes) / 2, 1) or bool(rules.category_table)
    chosen = [category for category in rules.classes if is_complete or not category.imported]
    meant = next(filter(None, (likely_meant(chosen, name) for name in new)), None)
    if column.lists_classes and not rules.multiple and ";" in new[-1]:
        return "but the taxonomy allows one class for each fund. No label was given."
    if not (meant or is_complete):
        return ""
    hint = f" Is it “{meant}”?" if meant else ""
    return (
        f"but the taxonomy has no class “{new[-1]}”.{hint} No label was given. Correct the file "
        "and import it again, or take the file's value to add the class."
    )


def _edited_rule_cells(cells: list[ImportQuestion]) -> Iterator[ImportQuestion]:
    """Yield the cells marked `rule` whose class differs from what our rules give."""
    why = (
        "but its source column says that a rule decides this. The label was not changed. If the "
        "rule no longer applies to this fund, take the file's value."
    )
    for some in batches(cells, 900):
        stored = outcomes_of(q.entry.share_class.pk for q in some if q.entry.share_class)
        for cell in some:
            column, known = cell.column, cell.entry.share_class
            assert column.existing
            today = stored[known.pk].get(column.existing.pk, NO_OUTCOME) if known else NO_OUTCOME
            if today.category and column.repeats(cell.label.category, today.category):
                continue
            if column.rules.applies_when or today.source == RULE:
                yield cell._replace(why=why)
