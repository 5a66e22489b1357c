"""Take an import back, without losing what people have done since. This runs in a job."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Changeset, Document, Fund, LabelEvent
from kiidweb.corpus.services.labels import publish_labels
from kiidweb.corpus.services.undo import stage_undo
from kiidweb.corpus.signals import funds_changed
from kiidweb.jobs.progress import Progress
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import last_edit
from kiidweb.taxonomy.services import take_back_classes, take_back_taxonomy
from kiidweb.transfer.imports import edits, staging
from kiidweb.transfer.models import Import
from kiidweb.transfer.selectors import applied_imports


def check_undoable(batch: Import) -> None:
    if batch.state != Import.State.APPLIED or batch.changeset_id is None:
        raise Refused(f"“{batch}” has changed nothing that could be undone.")
    newest = applied_imports().first()
    if newest != batch and not batch.is_demo:
        raise Refused(f"“{newest}” was imported later and may build on this. Undo it first.")


def undo_import(batch: Import, by: User | None, progress: Progress) -> list[Import]:
    """Returns the imports undone: with the demo go any later ones, which could only amend it."""
    check_undoable(batch)
    assert batch.changeset
    progress(0, "Taking back the labels")
    undone = list(applied_imports()) if batch.is_demo else [batch]
    undoing = None if batch.is_demo else stage_undo(changeset=batch.changeset, by=by)
    progress(0.3, "Taking back the funds")
    with transaction.atomic():
        progress.confirm()
        if undoing:
            _take_back_funds(batch)
            publish_labels(changeset=undoing)
        else:
            Fund.every.update(state=Fund.State.STAGED)
        for each in undone:
            _take_back_taxonomies(each, by, whatever_was_built=batch.is_demo)
        Import.objects.filter(pk__in=[each.pk for each in undone]).update(state=Import.State.UNDONE)
        transaction.on_commit(lambda: funds_changed.send(Import), robust=True)
    staging.clear_away()
    return undone


def _take_back_funds(batch: Import) -> None:
    kept = _worked_on(batch)
    # What stored funds gained goes back to a holder, and is cleared away with it.
    gained = batch.edits.filter(field__endswith=".fund", before=str(batch.holder))
    gained.update(before=str(Fund.every.create(state=Fund.State.STAGED).pk))
    edits.take_back(
        batch.edits.exclude(field="fund.state", row__in=kept.values("pk")).exclude(
            field="shareclass.fund", after__in=kept.values(as_text=Cast("pk", TextField()))
        )
    )
    Fund.every.filter(changed_at=batch.applied_at).update(changed_at=None)
    if count := kept.count():
        batch.notes.append(
            f"Funds kept after the undo, since people had worked on them: {count:,}."
        )
        batch.save(update_fields=["notes"])


def _worked_on(batch: Import) -> QuerySet[Fund]:
    """Its new funds that people have since labelled, corrected, commented on or split."""
    decisions = LabelEvent.every.filter(
        fund=OuterRef("pk"),
        changeset__kind__in=[Changeset.Kind.REVIEW, Changeset.Kind.BULK],
        changeset__state=Changeset.State.PUBLISHED,
    )
    corrections = Document.objects.filter(
        fund=OuterRef("pk"), created_by__isnull=False, created_at__gt=batch.applied_at
    )
    commented = Fund.every.filter(comments__isnull=False)
    # No import stands after this one, so a newer fund was split off by hand, with copies of texts.
    newer = Fund.every.filter(pk__gte=batch.holder or 0).exclude(state=Fund.State.STAGED)
    parents = Fund.every.filter(
        house__in=newer.values("house"), documents__digest__in=newer.values("documents__digest")
    )
    return Fund.every.filter(
        Q(Exists(decisions)) | Q(Exists(corrections)) | Q(pk__in=commented) | Q(pk__in=parents),
        pk__in=batch.edits.filter(field="fund.state").values("row"),
    )


def _take_back_taxonomies(batch: Import, by: User | None, *, whatever_was_built: bool) -> None:
    why = f"Undid the import of {batch}"
    for taxonomy in Taxonomy.objects.filter(pk__in=batch.new_classes):
        labels = taxonomy.labels.exclude(fund__state=Fund.State.STAGED).exclude(category="")
        in_use = set(labels.values_list("category", flat=True).distinct())
        built_on = not whatever_was_built and (in_use or last_edit(taxonomy))
        if taxonomy.pk in batch.new_taxonomies and not built_on:
            take_back_taxonomy(taxonomy=taxonomy, by=by, why=why)
        else:
            unused = set(batch.new_classes[str(taxonomy.pk)]) - in_use
            take_back_classes(taxonomy=taxonomy, keys=unused, by=by, why=why)
