"""Writing a plan's rows so that they stay hidden until published. Each points to its import.

A new fund is in the state `staged`. A new share class or text of a stored fund is written without a
fund, along with an edit that will give it one. A fund that is split off starts as a staged copy of
its parent and is then edited like any stored fund, so that an undo has something to go back to.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.models import Changeset, Document, Fund, ShareClass
from kiidweb.corpus.services.documents import copy_documents
from kiidweb.corpus.services.labels import Decision, discard_labels, write_labels
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.transfer.imports import edits
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund
from kiidweb.transfer.imports.edits import Field, FieldEdit
from kiidweb.transfer.imports.folds import FoldAssignment, PlannedFolds, plan_folds
from kiidweb.transfer.imports.sources import Report
from kiidweb.transfer.imports.staged_attributes import stage_attributes
from kiidweb.transfer.imports.staged_documents import stage_documents
from kiidweb.transfer.imports.stored import NO_LABEL
from kiidweb.transfer.models import Edit, Import

STAGED = Fund.State.STAGED
# Deleting a fund deletes dozens of rows and blocks the desk meanwhile, so keep batches small.
FUNDS_PER_DELETE = 250


def clear_away() -> None:
    """Delete the staged rows left by an undo or a stopped import.

    Only one of those runs at a time.
    """
    for changeset in Changeset.objects.filter(
        kind=Changeset.Kind.IMPORT, state=Changeset.State.STAGED
    ):
        discard_labels(changeset=changeset)
    delete_rows(Edit.objects.exclude(batch__state=Import.State.APPLIED))
    delete_rows(ShareClass.every.filter(fund=None))
    delete_rows(Document.every.filter(fund=None))
    staged = list(Fund.every.filter(state=STAGED).values_list("pk", flat=True))
    for ids in batches(staged, FUNDS_PER_DELETE):
        Fund.every.filter(pk__in=ids).delete()


def stage_funds(batch: Import, plan: ImportPlan, report: Report) -> dict[PlannedFund, int]:
    """Stage everything in the plan except its labels, and return each draft's fund id."""
    report(0, "Assigning the folds")
    places = plan_folds(plan)
    names = _names(plan)
    report(0.15, "Writing the funds")
    new = [draft for draft in plan.drafts if draft.origin is None]
    insert_rows(
        Fund,
        ("state", "name", "house", "stated_fold", "group", "fold", "import_id", "import_key"),
        (
            (STAGED.value, names[draft], draft.house, *places.of_drafts[draft], batch.pk, key)
            for key, draft in enumerate(new)
        ),
    )
    staged = Fund.every.filter(import_id=batch.pk).values_list("import_key", "pk")
    ids = {new[key]: pk for key, pk in staged if key is not None}
    _copy_parents(batch, [draft for draft in plan.drafts if draft.splits_off], names)
    ids |= {draft: draft.origin.pk for draft in plan.drafts if draft.origin}

    edits.stage(batch, _fund_changes(plan, ids, names, places))
    edits.stage(batch, _stage_share_classes(batch, plan, ids))
    edits.stage(batch, stage_attributes(batch, plan))
    edits.stage(batch, stage_documents(batch, plan, ids, report))
    return ids


def decisions(plan: ImportPlan, ids: Mapping[PlannedFund, int]) -> Iterator[Decision]:
    """Yield the labels to write. The plan's taxonomies must have been staged."""
    taxonomy_ids = dict(Taxonomy.objects.values_list("key", "pk"))
    for draft in plan.drafts:
        fund_id, stored = ids[draft], draft.origin.labels if draft.origin else {}
        for key, label in plan.changed_labels(draft).items():
            seen = stored.get(key, NO_LABEL).revision
            yield Decision(fund_id, taxonomy_ids[key], label.category, seen, label.source)


def _names(plan: ImportPlan) -> dict[PlannedFund, str]:
    """Return each draft's name.

    A stored fund is renamed only if its share classes are added, removed or renamed.
    """
    listed = {entry.share_class for entry in plan.entries}
    split_up = {draft.origin for draft in plan.drafts if draft.splits_off}
    names = {}
    for draft in plan.drafts:
        if draft.is_new or not (fund := draft.origin):
            names[draft] = draft.name_with([])
            continue
        same = fund not in split_up and all(
            e.share_class in fund.classes and e.share_class and e.final_name == e.share_class.name
            for e in draft.entries
        )
        others = [each.name for each in fund.classes if each not in listed]
        names[draft] = fund.name if same or fund.name_by else draft.name_with(others)
    return names


def _copy_parents(
    batch: Import, drafts: list[PlannedFund], names: Mapping[PlannedFund, str]
) -> None:
    """Make each draft's origin a staged copy of the fund that it is split off."""
    taxonomy_ids = dict(Taxonomy.objects.values_list("key", "pk"))
    copied = []
    for draft in drafts:
        parent = draft.origin
        assert parent
        copy = Fund.every.create(
            state=STAGED,
            import_id=batch.pk,
            name=names[draft],
            house=parent.house,
            house_by_id=parent.house_by,
            stated_fold=parent.stated_fold,
            group=parent.group,
            fold=parent.fold,
        )
        copy_documents(Fund.every.get(pk=parent.pk), copy)
        labels = {key: own._replace(revision=1) for key, own in parent.labels.items() if own.source}
        copied += [
            Decision(copy.pk, taxonomy_ids[key], own.category, 0, own.source, copies=own.event)
            for key, own in labels.items()
        ]
        texts = {k: text._replace(pk=getattr(copy, k).pk) for k, text in parent.texts.items()}
        draft.origin = replace(parent, pk=copy.pk, name=copy.name, labels=labels, texts=texts)
    if copied:
        write_labels(changeset=Changeset(kind=Changeset.Kind.SPLIT, by=batch.by), decisions=copied)


def _fund_changes(
    plan: ImportPlan,
    ids: Mapping[PlannedFund, int],
    names: Mapping[PlannedFund, str],
    places: PlannedFolds,
) -> Iterator[FieldEdit]:
    for draft in plan.drafts:
        fund = draft.origin
        yield (
            Field.STATE,
            ids[draft],
            fund.state if fund and not draft.is_new else STAGED,
            draft.final_state,
        )
        if fund:
            yield Field.NAME, fund.pk, fund.name, names[draft]
            yield Field.HOUSE, fund.pk, fund.house, draft.final_house
    for emptied in plan.emptied:
        yield Field.STATE, emptied.pk, emptied.state, Fund.State.MERGED
    moves = list(places.moves.items())
    for draft, place in places.of_drafts.items():
        if fund := draft.origin:
            moves.append(
                (fund.pk, (FoldAssignment(fund.stated_fold, fund.group, fund.fold), place))
            )
    for pk, (before, after) in moves:
        yield Field.STATED_FOLD, pk, before.stated_fold, after.stated_fold
        yield Field.GROUP, pk, before.group, after.group
        yield Field.FOLD, pk, before.fold, after.fold


def _stage_share_classes(
    batch: Import, plan: ImportPlan, ids: Mapping[PlannedFund, int]
) -> list[FieldEdit]:
    drafts = {entry: draft for draft in plan.drafts for entry in draft.entries}
    insert_rows(
        ShareClass,
        ("fund", "code", "name", "isin", "lifecycle", "import_id"),
        (
            (
                None if drafts[e].origin else ids[drafts[e]],
                e.code,
                e.name,
                e.isin,
                e.lifecycle or LIVE,
                batch.pk,
            )
            for e in plan.entries
            if not e.share_class
        ),
    )
    waiting = dict(ShareClass.every.filter(fund=None, import_id=batch.pk).values_list("code", "pk"))
    changes: list[FieldEdit] = []
    for entry, draft in drafts.items():
        if known := entry.share_class:
            changes += [
                (Field.SHARE_CLASS_FUND, known.pk, known.fund.pk, ids[draft]),
                (Field.SHARE_CLASS_ID, known.pk, known.code, entry.code),
                (Field.SHARE_CLASS_NAME, known.pk, known.name, entry.final_name),
                (Field.SHARE_CLASS_ISIN, known.pk, known.isin, entry.isin or known.isin),
                (Field.LIFECYCLE, known.pk, known.lifecycle, entry.lifecycle or known.lifecycle),
            ]
        elif draft.origin:
            changes.append((Field.SHARE_CLASS_FUND, waiting[entry.code], None, ids[draft]))
    return changes
