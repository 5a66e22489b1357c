"""Approving, rejecting and editing samples, and undoing those decisions."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from kiidweb.accounts.models import User
from kiidweb.augments.models import AugmentBatch, SampleStatus, StoredSample
from kiidweb.augments.services.batches import announce_change, lock
from kiidweb.core.errors import Refused, Stale
from kiidweb.jobs.services import enqueue

LONGEST_EDIT = 100_000


@transaction.atomic
def decide_samples(
    *, batch: AugmentBatch, samples: QuerySet[StoredSample], status: SampleStatus, by: User
) -> int:
    """Give some of a batch's samples a status, as one step to undo. Returns how many changed."""
    lock(batch)
    if not batch.ready:
        raise Refused(f"{batch} is not ready yet.")
    return _record(batch, samples.filter(batch=batch).exclude(status=status), status, by)


@transaction.atomic
def decide_sample(
    *, sample: StoredSample, status: SampleStatus, text: str = "", seen_revision: int, by: User
) -> None:
    """Approve or reject one sample, and replace its text if a new one is given.

    Raises `Stale` if someone else has decided the sample since `seen_revision`.
    """
    batch, row = sample.batch, StoredSample.objects.filter(pk=sample.pk)
    lock(batch)
    sample.refresh_from_db()
    if sample.revision != seen_revision:
        state = sample.get_status_display().lower()
        raise Stale(
            f"{sample} has changed since you saw it, and its status is now “{state}”. Reload the "
            "page."
        )
    if text and text.split() != sample.text.split():
        _record(batch, row, status, by, text_before=sample.text)
        _rewrite(batch, row, text)
    else:
        _record(batch, row.exclude(status=status), status, by)
    sample.refresh_from_db()


@transaction.atomic
def undo_decision(*, batch: AugmentBatch, by: User) -> int:
    """Take back a person's last decision, except on samples that others have decided since."""
    lock(batch)
    decision = batch.decisions.filter(by=by, undone=False).first()
    if decision is None:
        raise Refused("You have no decision to undo in this batch.")
    untouched = batch.samples.filter(revision=decision.pk)
    if decision.text_before:
        _rewrite(batch, untouched, decision.text_before)
    earlier = defaultdict(list)
    for sample_id, status, revision in decision.before:
        earlier[status, revision].append(sample_id)
    restored = sum(
        untouched.filter(pk__in=ids).update(status=status, revision=revision)
        for (status, revision), ids in earlier.items()
    )
    decision.undone = True
    decision.save(update_fields=["undone"])
    if batch.switched_on:
        announce_change()
    return restored


def _record(
    batch: AugmentBatch,
    samples: QuerySet[StoredSample],
    status: SampleStatus,
    by: User,
    text_before: str = "",
) -> int:
    before = list(samples.values_list("pk", "status", "revision"))
    if before:
        decision = batch.decisions.create(
            status=status, before=before, text_before=text_before, by=by
        )
        samples.update(status=status, revision=decision.pk)
        if batch.switched_on:
            announce_change()
    return len(before)


def _rewrite(batch: AugmentBatch, samples: QuerySet[StoredSample], text: str) -> None:
    if samples.update(text=text, similarity=None, flags={}, flagged=False):
        enqueue("augments.measure", key=f"augments.measure {batch.pk}", batch_id=batch.pk)
