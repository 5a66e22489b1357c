"""Saving a plan's summary on its import: the counts, notes, remarks and changes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.utils.text import Truncator

from kiidweb.core.bulk import delete_rows, insert_rows
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.fact_wording import wording_of
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.attributes import visible_attributes
from kiidweb.corpus.selectors.proposals import policies
from kiidweb.transfer.imports.changes import listed_changes
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedShareClass
from kiidweb.transfer.imports.revisions import revised_funds
from kiidweb.transfer.imports.sources import Contents
from kiidweb.transfer.models import Change, Import, Remark

Kind = Remark.Kind
PASSED_OVER = "This file is not a sheet, a PDF or a fund's text, so it was not read."


def record_plan(batch: Import, plan: ImportPlan, contents: Contents) -> None:
    delete_rows(batch.remarks.all())
    insert_rows(
        Remark,
        ("batch", "kind", "file", "row", "reason", "fund", "code", "field", "offer", "settled"),
        ((batch.pk, *row, "") for row in _remarks(plan, contents)),
    )
    delete_rows(batch.changes.all())
    insert_rows(
        Change,
        ("batch", "file", "row", "code", "fund", "field", "before", "after"),
        (
            (batch.pk, e.record.file, e.record.row or None, e.code, fund.pk, field, before, after)
            for e, fund, (field, before, after, _) in listed_changes(plan)
        ),
    )
    batch.counts = {
        **{outcome: plan.outcomes[outcome] for outcome in ("created", "updated", "unchanged")},
        "rejected": len(plan.rejections),
        "conflicts": sum(each.kind == Kind.CONFLICT for each in plan.listed),
        "new_funds": sum(draft.is_new for draft in plan.drafts),
    }
    batch.notes = [*_consequences(plan), *_approvals(plan), *_new_columns(plan), *contents.notes]
    if contents.passed_over:
        batch.notes.append(f"Files that were not read: {_listed(contents.passed_over)}")
    batch.save(update_fields=["counts", "notes"])


def new_classes(plan: ImportPlan) -> dict[str, list[str]]:
    """Return the new classes' names by taxonomy key, except those that only rejected rows use."""
    used = defaultdict(set)
    for labels in {tuple(draft.labels.items()) for draft in plan.drafts}:
        for key, proposal in labels:
            used[key].add(proposal.category)
    return {key: own.new_classes(used[key]) for key, own in plan.columns.items() if own.in_file}


def _remarks(plan: ImportPlan, contents: Contents) -> Iterator[tuple[object, ...]]:
    for each in plan.listed:
        if each.kind:
            yield (
                each.kind.value,
                each.record.file,
                each.record.row or None,
                each.reason,
                each.fund and each.fund.pk,
                each.code,
                each.field,
                json.dumps(each.offer),
            )
    no_offer = None, "", "", "{}"
    for rejection in plan.rejections:
        yield (
            Kind.REJECTED.value,
            rejection.file,
            rejection.row or None,
            rejection.reason,
            *no_offer,
        )
    for dispute in contents.disputes:
        yield Kind.DISPUTED.value, dispute.file, dispute.row, dispute.reason, *no_offer
    for file in contents.passed_over:
        yield Kind.PASSED_OVER.value, file, None, PASSED_OVER, *no_offer


def _consequences(plan: ImportPlan) -> Iterator[str]:
    """Yield notes on the import's effects that the counts of rows do not show."""
    new_funds = sum(draft.origin is None for draft in plan.drafts)
    known = [draft for draft in plan.drafts if draft.origin]
    states = [draft.final_state for draft in plan.drafts]
    for count, meaning in (
        (plan.outcomes["created"] - new_funds, "New rows that are share classes of another fund"),
        (
            len(revised_funds(plan)),
            "Funds with a new version of their text, to review in the “changed” queue",
        ),
        (
            sum(draft.splits_off for draft in known),
            "New funds split off from existing ones, because some share classes now differ from "
            "the others",
        ),
        (sum(map(_closes, plan.entries)), "Share classes that the file closes or merges"),
        (
            states.count(Fund.State.ARCHIVED),
            "Funds in this file that are archived, and stay archived",
        ),
        (
            states.count(Fund.State.WAITING),
            "Funds that wait for their text, from a later sheet or from a PDF with their ISIN",
        ),
        (
            sum(entry.record.doubtful_id for entry in plan.entries),
            "Ids that are not valid ISINs, so PDFs cannot be matched to them",
        ),
        (
            sum(each.kind == Kind.REPEAT for each in plan.listed),
            "Values in the file that are older than ours, and were ignored",
        ),
        (len(plan.retracted), "Changes waiting for approval that this file takes back"),
        (sum(not each.kind for each in plan.listed), "Conflicts that an expert settled earlier"),
    ):
        if count:
            yield f"{meaning}: {count:,}."
    if plan.model_repeats:
        column = plan.columns[min(key for _, key in plan.model_repeats)]
        yield (
            f"Labels that agree with an auto-accepted one: {len(plan.model_repeats):,}. They stay "
            "the model's, because the file may be a copy of our own results. If people decided "
            f"them, add a column such as “{column.name}_source” that says “person” in those rows, "
            "and import the file again."
        )
    if ids := plan.ignored_ids:
        yield (
            f"Ids that were ignored, because the row's ISIN already has another id: {len(ids):,}. "
            + _listed(f"{theirs} is stored as {ours}" for theirs, ours in ids.items())
        )


def _closes(entry: PlannedShareClass) -> bool:
    was_live = not entry.share_class or entry.share_class.lifecycle == LIVE
    return was_live and entry.lifecycle not in ("", LIVE)


def _approvals(plan: ImportPlan) -> Iterator[str]:
    guarded = {pk for pk, policy in policies().items() if policy.needs_approval}
    if not guarded:
        return
    changed = {key for draft in plan.drafts for key in plan.changed_labels(draft)}
    names = [
        column.name
        for key, column in plan.columns.items()
        if key in changed and column.existing and column.existing.pk in guarded
    ]
    if names:
        yield f"Changed labels may need a second person's approval in: {_listed(names)}"


def _new_columns(plan: ImportPlan) -> Iterator[str]:
    for key, names in new_classes(plan).items():
        column = plan.columns[key]
        if not column.existing:
            yield f"New taxonomy “{column.name}”: {_listed(names) or 'no classes yet'}"
        elif names:
            yield f"New classes in “{column.name}”: {_listed(names)}"
    for name in plan.archived:
        yield f"The taxonomy “{name}” is archived, so its column is left out."
    known = {attribute.key for attribute in visible_attributes()} if plan.attributes else set()
    if names := [
        wording_of(name).title for key, name in plan.attributes.items() if key not in known
    ]:
        yield f"New attributes: {_listed(names)}"


def _listed(names: Iterable[str]) -> str:
    return Truncator(" · ".join(names)).chars(200)
