"""Undoing an import without losing what people have done since. This runs in a job."""

from collections import defaultdict

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import (
    Cause,
    Changeset,
    Fund,
    LabelEvent,
    Proposal,
    Regrouping,
    ShareClass,
)
from kiidweb.corpus.selectors.labels import standing_events
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.closed_funds import put_back_in_use
from kiidweb.corpus.services.documents import queue_for_review, update_waiting
from kiidweb.corpus.services.imported_taxonomies import take_back_classes, take_back_taxonomy
from kiidweb.corpus.services.labels import publish_labels, write_labels
from kiidweb.corpus.services.locks import lock_everything
from kiidweb.corpus.services.undo import left_by, stage_undo, undo_labels
from kiidweb.corpus.signals import funds_changed
from kiidweb.jobs.progress import Progress
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import dependents_of, last_edit
from kiidweb.transfer.imports import edits, later_work, staging
from kiidweb.transfer.imports.edits import Field
from kiidweb.transfer.imports.recording import restore_share_classes
from kiidweb.transfer.models import Import, QueuedDocument, Remark, Statement, StatementRow
from kiidweb.transfer.selectors import applied_imports, must_be_undone_first

State = Fund.State
Stayed = dict[int, list[str]]
"""A sentence about each thing that the undo did not restore, by fund id."""

# The fields that a person can change by hand: each one's name, and the lookup to its fund.
BY_HAND = {
    Field.NAME: ("name", "pk"),
    Field.HOUSE: ("house", "pk"),
    Field.POLICY: ("policy", "pk"),
    Field.EXCERPT: ("excerpt", "pk"),
    Field.SHARE_CLASS_NAME: ("name", "fund"),
    Field.LIFECYCLE: ("status", "fund"),
    Field.SHARE_CLASS_FUND: ("set of share classes", "fund"),
    Field.ATTRIBUTE_TEXT: ("value of an attribute", "share_class__fund"),
}


def check_undoable(batch: Import) -> None:
    if batch.state != Import.State.APPLIED or batch.changeset_id is None:
        raise Refused(f"“{batch}” has changed nothing that could be undone.")
    if not batch.is_demo and (later := must_be_undone_first(batch)):
        raise Refused(f"“{later}” was imported later and may build on this. Undo it first.")


def undo_import(batch: Import, by: User | None, progress: Progress) -> list[Import]:
    """Undo an import, and return all the imports that were undone.

    Removing the demo also undoes any later imports, because they can only have changed the demo's
    funds.
    """
    check_undoable(batch)
    assert batch.changeset
    progress(0, "Taking back the labels")
    undone = list(applied_imports()) if batch.is_demo else [batch]
    undoing = None if batch.is_demo else stage_undo(changeset=batch.changeset, by=by)
    progress(0.3, "Taking back the funds")
    action = Action.of(undoing, batch.name) if undoing else Action(Cause.TAXONOMY, by)
    with changing(action) as change:
        lock_everything()
        progress.confirm()
        if undoing:
            change.watch_every_fund()
            _take_back(batch, undoing, by)
        else:
            Fund.every.update(state=Fund.State.STAGED)
        for each in undone:
            _take_back_taxonomies(each, by, whatever_was_built=batch.is_demo)
        Import.objects.filter(pk__in=[each.pk for each in undone]).update(state=Import.State.UNDONE)
        transaction.on_commit(lambda: funds_changed.send(Import), robust=True)
    staging.clear_away()
    return undone


def _take_back(batch: Import, undoing: Changeset, by: User | None) -> None:
    stayed: Stayed = defaultdict(list)
    _take_back_taken_labels(batch, by, stayed)
    inherited = later_work.follow_splits(batch)
    answered = later_work.answered_for_its_texts(batch)
    _take_back_funds(batch, stayed)
    queue_for_review((), revised=answered, at=timezone.now())
    for fund_id in answered:
        stayed[fund_id].append(
            "Its answers were given for the text that is now withdrawn, so it is back in the "
            "“Changed text” queue."
        )
    publish_labels(changeset=undoing)
    if inherited:
        write_labels(changeset=Changeset(kind=Changeset.Kind.SPLIT, by=by), decisions=inherited)
    for fund_id, taxonomy in left_by(undoing).values_list("fund", "taxonomy__name"):
        stayed[fund_id].append(
            f"Its {taxonomy} label was decided after the import, so it was kept."
        )
    approved = Proposal.objects.filter(
        Q(changeset=batch.changeset_id) | Q(changeset__in=batch.remarks.values("changeset")),
        state=Proposal.State.APPROVED,
    )
    for fund_id, taxonomy in approved.values_list("fund", "taxonomy__name"):
        stayed[fund_id].append(
            f"Its {taxonomy} label was approved after the import, so it was kept."
        )
    if batch.kind == Import.Kind.FILES:
        # Later files changed nothing, or they would have been undone first. Forget their values, or
        # sending them again would be ignored as a repeat.
        later = Statement.objects.filter(batch__applied_at__gt=batch.applied_at)
        StatementRow.objects.filter(statement__in=later).delete()
    completed = QueuedDocument.objects.filter(completion=batch)
    completed.update(settled="", settled_by=None, fund=None, completion=None)
    _name_funds(batch, stayed)


def _take_back_taken_labels(batch: Import, by: User | None, stayed: Stayed) -> None:
    """Put back the labels that an expert replaced with "Take the file's"."""
    taken = Changeset.objects.filter(pk__in=batch.remarks.values("changeset"))
    for changeset in taken.filter(state=Changeset.State.PUBLISHED).order_by("-pk"):
        left = undo_labels(changeset=changeset, by=by).stayed
        for fund_id, taxonomy in left.values_list("fund", "taxonomy__name"):
            stayed[fund_id].append(
                f"Its {taxonomy} label was decided after the import, so it was kept."
            )


def _take_back_funds(batch: Import, stayed: Stayed) -> None:
    kept = set(later_work.worked_on(batch).values_list("pk", flat=True))
    for pk in kept:
        stayed[pk].append(
            "The import created this fund, but it was kept because people have worked on it."
        )
    anchored = later_work.anchored_share_classes(batch)
    for code, pk in ShareClass.objects.filter(pk__in=anchored).values_list("code", "fund"):
        stayed[pk].append(f"Its new share class {code} was kept, because later work depends on it.")
    for field, (what, to_fund) in BY_HAND.items():
        for pk in edits.overtaken(batch.edits.all(), field).values_list(to_fund, flat=True):
            stayed[pk].append(f"Its {what} was changed by hand after the import, so it was kept.")
    for merge in later_work.regroupings_since(batch).filter(kind=Regrouping.Kind.MERGE):
        if batch.changeset and batch.changeset.events.filter(fund=merge.source_id).exists():
            stayed[merge.target_id].append(
                f"The labels that it got from the merge with “{merge.source}” were kept."
            )

    batch.edits.filter(field=Field.SHARE_CLASS_FUND, row__in=anchored).delete()
    for ids in batches(kept, 900):
        batch.edits.filter(
            Q(field=Field.STATE, row__in=ids)
            | Q(field=Field.SHARE_CLASS_FUND, after__in=list(map(str, ids)))
        ).delete()
        _leave_moved_documents(batch, ids)
    _leave_ids_that_are_taken(batch, stayed)
    # The edits recorded a closed fund's earlier state, so reopen closed funds before comparing. The
    # write service closes them again.
    put_back_in_use(Fund.every.all())
    edits.take_back(batch.edits.all())
    restore_share_classes(batch)
    Fund.every.filter(changed_at=batch.applied_at).update(changed_at=None)
    _update_states()


def _leave_moved_documents(batch: Import, kept: list[int]) -> None:
    """Let a fund that is kept also keep a document that rereading moved to it."""
    moves = batch.edits.filter(field=Field.DOCUMENT_FUND, after__in=list(map(str, kept)))
    moves = moves.exclude(before="")
    documents = [str(row) for row in moves.values_list("row", flat=True)]
    batch.edits.filter(field=Field.POLICY, before__in=documents).delete()
    moves.delete()


def _leave_ids_that_are_taken(batch: Import, stayed: Stayed) -> None:
    """Keep a share class's new id if a later import has given its old id to another."""
    changed = batch.edits.filter(field=Field.SHARE_CLASS_ID)
    others = ShareClass.objects.exclude(pk__in=changed.values("row"))
    rows = list(changed.filter(before__in=others.values("code")).values_list("row", flat=True))
    for code, pk in ShareClass.objects.filter(pk__in=rows).values_list("code", "fund"):
        stayed[pk].append(
            f"Its id {code} was kept, because another share class now has the old one."
        )
    identity = [Field.SHARE_CLASS_ID, Field.SHARE_CLASS_ISIN]
    batch.edits.filter(field__in=identity, row__in=rows).delete()


def _update_states() -> None:
    """Correct the funds' states, after their texts or share classes were kept or removed."""
    update_waiting(Fund.every.all())
    has_classes = Exists(ShareClass.objects.filter(fund=OuterRef("pk")))
    Fund.every.filter(~has_classes, state=State.WAITING).update(state=State.MERGED)
    rejoined = Regrouping.objects.filter(
        kind=Regrouping.Kind.SPLIT, undone=True, source__state=State.STAGED
    )
    Fund.every.filter(pk__in=rejoined.values("target")).update(state=State.STAGED)


def _name_funds(batch: Import, stayed: Stayed) -> None:
    funds = Fund.every.exclude(state=State.STAGED).in_bulk(stayed).values()
    Remark.objects.bulk_create(
        Remark(
            batch=batch,
            kind=Remark.Kind.STAYED,
            fund=fund,
            reason=f"{fund}: {' '.join(dict.fromkeys(stayed[fund.pk]))}",
        )
        for fund in funds
    )
    if funds:
        names = " · ".join(fund.name for fund in list(funds)[:10]) + " …" * (len(funds) > 10)
        batch.notes.append(
            "Funds that were not fully restored, because people had worked on them: "
            f"{len(funds):,}. {names}"
        )
        batch.save(update_fields=["notes"])


def _take_back_taxonomies(batch: Import, by: User | None, *, whatever_was_built: bool) -> None:
    why = f"Undid the import of {batch}"
    for taxonomy in Taxonomy.objects.filter(pk__in=batch.new_classes):
        # Count labels that later ones replaced too, because another undo may bring them back.
        events = standing_events().filter(taxonomy=taxonomy).exclude(fund__state=State.STAGED)
        if not whatever_was_built:
            events = events.exclude(Exists(_corrected_copies()))
        keys = events.exclude(category="").values_list("category", flat=True).distinct()
        in_use = {part for key in keys for part in (key, *listed(key))}
        built_on = in_use or last_edit(taxonomy) or dependents_of(taxonomy)
        if taxonomy.pk in batch.new_taxonomies and (whatever_was_built or not built_on):
            take_back_taxonomy(taxonomy=taxonomy, by=by, why=why)
        else:
            unused = set(batch.new_classes[str(taxonomy.pk)]) - in_use
            take_back_classes(taxonomy=taxonomy, keys=unused, by=by, why=why)


def _corrected_copies() -> QuerySet[LabelEvent]:
    """Return later copies from the fund's parent, which replace an event for good."""
    return standing_events().filter(
        fund=OuterRef("fund"),
        taxonomy=OuterRef("taxonomy"),
        revision__gt=OuterRef("revision"),
        changeset__kind=Changeset.Kind.SPLIT,
    )
