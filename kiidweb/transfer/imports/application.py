"""Previewing an upload, and applying it as a whole. Both run in jobs."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from django.db import transaction
from django.utils import timezone

from kiidweb.core.bulk import insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.core.garbage import collector_paused
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Changeset
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.documents import queue_for_review
from kiidweb.corpus.services.imported_taxonomies import publish_import
from kiidweb.corpus.services.labels import (
    Decision,
    note_merged_repeats,
    publish_labels,
    stage_labels,
)
from kiidweb.corpus.services.proposals import end_proposals
from kiidweb.corpus.services.taxonomies import stage_taxonomy
from kiidweb.corpus.signals import funds_changed
from kiidweb.jobs.progress import Progress
from kiidweb.transfer.imports import edits, staging
from kiidweb.transfer.imports.drafts import ImportPlan
from kiidweb.transfer.imports.folds import check_split
from kiidweb.transfer.imports.plans import make_plan
from kiidweb.transfer.imports.remarks import new_classes, record_plan
from kiidweb.transfer.imports.revisions import revised_funds
from kiidweb.transfer.imports.sources import Contents, Report, read_contents
from kiidweb.transfer.imports.statements import statements
from kiidweb.transfer.models import Import, Statement, StatementRow
from kiidweb.transfer.selectors import loaded_demo

REGROUP_BY_HAND = (
    "The file moves that share class to a fund with a different class. Give both funds the same "
    "class, get that change approved, and import the file again."
)


def write_preview(batch: Import, report: Report) -> tuple[ImportPlan, Contents]:
    """Make the plan, and save its counts, notes and remarks on the import."""
    contents = read_contents(batch, lambda share, step: report(0.7 * share, step))
    report(0.7, "Comparing with the corpus")
    plan = make_plan(contents)
    is_new = plan.entries and not any(entry.share_class for entry in plan.entries)
    if is_new and not any(r.texts or r.isin or r.labels or r.fund_key for r in contents.records):
        raise Refused(
            "These funds are new, and no column is known to hold their policy. "
            "Choose one (--text on the command line)."
        )
    if batch.is_demo and not plan.stored.is_empty:
        raise Refused(
            "The demo is never mixed with other funds, and this installation already has funds."
        )
    if plan.outcomes["created"] and loaded_demo():
        raise Refused(
            "The demo is loaded, and your funds are never mixed with it. "
            "Remove it first, on the Import page or with `kiidweb demo remove`."
        )
    check_split(plan)
    record_plan(batch, plan, contents)
    return plan, contents


@collector_paused()
def apply_files(batch: Import, progress: Progress) -> None:
    """Apply an upload. It is planned again, as the corpus may have changed since the preview."""
    staging.clear_away()
    plan, contents = write_preview(batch, progress.between(0, 0.35))
    try:
        _stage_statements(batch, plan, contents)
        changeset = _stage(batch, plan, progress)
        classes = new_classes(plan)
        revised = revised_funds(plan)
        progress(0.9, "Publishing")
        action = replace(Action.of(changeset, batch.name), if_guarded=REGROUP_BY_HAND)
        with changing(action) as change:
            former = (entry.share_class.fund.pk for entry in plan.entries if entry.share_class)
            change.watch([*batch.fund_ids, *former])
            progress.confirm()
            _publish(batch, plan, changeset, classes, revised)
    finally:
        # If the job was handed to another worker, leave the staged rows: they are that worker's.
        if progress.row.exists():
            staging.clear_away()


def _stage_statements(batch: Import, plan: ImportPlan, contents: Contents) -> None:
    news = statements(plan)
    batch.statements.all().delete()
    for source in news.keys() | contents.mappings.keys():
        mapping = contents.mappings.get(source)
        fields, rows = news.get(source) or ([], iter(()))
        statement = Statement.objects.create(
            batch=batch,
            source=source,
            fields=fields,
            mapping=asdict(replace(mapping, reasons={})) if mapping else None,
        )
        columns = ("code", "news", "statement")
        insert_rows(StatementRow, columns, ((*row, statement.pk) for row in rows))


def _stage(batch: Import, plan: ImportPlan, progress: Progress) -> Changeset:
    changeset = Changeset.objects.create(kind=Changeset.Kind.IMPORT, by=batch.by)
    for column in plan.columns.values():
        if not column.existing:
            stage_taxonomy(name=column.name)
    batch.fund_ids = [draft.origin.pk for draft in plan.drafts if draft.origin]
    if not plan.outcomes["created"] and not plan.outcomes["updated"]:
        return changeset
    ids = staging.stage_funds(batch, plan, progress.between(0.35, 0.7))
    batch.fund_ids = list(ids.values())
    total = sum(len(draft.labels) for draft in plan.drafts) or 1

    def reported() -> Iterator[Decision]:
        for done, decision in enumerate(staging.decisions(plan, ids)):
            if done % 1000 == 0:
                progress(0.7 + 0.2 * min(done / total, 1), "Writing the labels")
            yield decision

    stage_labels(changeset=changeset, decisions=reported())
    return changeset


def _publish(
    batch: Import,
    plan: ImportPlan,
    changeset: Changeset,
    classes: dict[str, list[str]],
    revised: list[int],
) -> None:
    batch.state, batch.applied_at = Import.State.APPLIED, timezone.now()
    if not edits.make(batch.edits.all()):
        raise Stale(
            "Some of these funds were edited meanwhile, so nothing was imported. Try again."
        )
    given_a_text = [draft.origin.pk for draft in plan.drafts if draft.origin and draft.texts]
    queue_for_review(given_a_text, revised=revised, at=batch.applied_at)

    for key, names in classes.items():
        column = plan.columns[key]
        taxonomy = column.existing or stage_taxonomy(name=column.name)
        keys = publish_import(
            taxonomy=taxonomy, names=names, like=column.rules, by=batch.by, why=batch.name
        )
        batch.new_classes[str(taxonomy.pk)] = keys
        if not column.existing:
            batch.new_taxonomies.append(taxonomy.pk)
        note_merged_repeats(taxonomy=taxonomy, fund_ids=plan.merged_repeats[key])
    if plan.retracted or batch.new_taxonomies or batch.edits.exists() or changeset.events.exists():
        end_proposals(ids=plan.retracted, by=changeset)
        publish_labels(changeset=changeset)
        batch.changeset = changeset
        transaction.on_commit(lambda: funds_changed.send(Import), robust=True)
    batch.save()
