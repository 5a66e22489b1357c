"""Starting, resuming, trying, switching and deleting batches."""

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.augments.frozen_plans import FrozenPlan
from kiidweb.augments.models import AugmentBatch
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import approved_samples
from kiidweb.augments.signals import augments_changed
from kiidweb.core.errors import Refused
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import enqueue
from kiidweb.providers.connections import check_destination
from kiidweb.providers.services import check_token_cap


@transaction.atomic
def start_batch(
    *,
    proposal: BatchRequest,
    token_cap: int | None = None,
    seen_destination: str | None = None,
    like: AugmentBatch | None = None,
    by: User | None,
) -> AugmentBatch:
    """Create a batch and start its job. Without a `token_cap`, the admin's limit applies.

    `seen_destination` is the provider in the plan that the expert was shown, if they saw one.
    `like` is a stopped batch whose plan is reused, so that its replies are not paid for twice.
    Without a new `token_cap`, only what is left of that batch's cap may be spent.
    """
    if proposal.obstacle:
        raise Refused(proposal.obstacle)
    if proposal.destination and seen_destination is not None:
        check_destination(seen_destination, proposal.destination)
    batch = AugmentBatch.objects.create(
        taxonomy=proposal.taxonomy,
        method=proposal.method,
        seed=proposal.seed,
        budget=proposal.budget,
        planned=proposal.plan.samples,
        destination=proposal.destination,
        plan=like.plan if like else FrozenPlan.freeze(proposal),
        earlier_model=like.earlier_model if like else "",
        by=by,
    )
    limit = proposal.providers.token_cap
    _generate(batch, token_cap or min(like.tokens_left if like else limit, limit), by)
    return batch


@transaction.atomic
def resume_batch(*, batch: AugmentBatch, token_cap: int | None, by: User) -> Job:
    """Resume a stopped batch. Without a token cap, it uses only the replies already paid for."""
    lock(batch)
    if batch.ready or _is_running(batch.job):
        raise Refused(f"{batch} has not stopped, so there is nothing to resume.")
    return _generate(batch, token_cap, by)


@transaction.atomic
def start_trial(*, batch: AugmentBatch, by: User) -> Job:
    _need_approved_samples(batch)
    title, key = f"Measure whether batch {batch.pk} helps", f"augments.trial {batch.pk}"
    batch.trial_job = enqueue("augments.trial", by=by, title=title, key=key, batch_id=batch.pk)
    batch.save(update_fields=["trial_job"])
    return batch.trial_job


@transaction.atomic
def switch_batch(*, batch: AugmentBatch, on: bool) -> None:
    if on:
        _need_approved_samples(batch)
    batch.switched_on = on
    batch.save(update_fields=["switched_on"])
    announce_change()


@transaction.atomic
def delete_batch(*, batch: AugmentBatch) -> None:
    """Delete a batch. Runs keep the samples that they trained on, and paid replies stay cached."""
    lock(batch)
    if batch.switched_on:
        raise Refused(f"{batch} is in use. Switch it off first.")
    if _is_running(batch.job) or _is_running(batch.trial_job):
        raise Refused(f"A job is still working on {batch}. Cancel that job first.")
    batch.delete()


def lock(batch: AugmentBatch) -> None:
    """Wait for whoever else is changing the batch, and then read it again."""
    batch.refresh_from_db(from_queryset=AugmentBatch.objects.select_for_update())


def announce_change() -> None:
    transaction.on_commit(lambda: augments_changed.send(sender=AugmentBatch))


def _generate(batch: AugmentBatch, token_cap: int | None, by: User | None) -> Job:
    if token_cap:
        check_token_cap(token_cap)
        batch.token_cap = token_cap
    title, key = f"Make batch {batch.pk} for {batch.taxonomy}", f"augments.generate {batch.pk}"
    batch.job = enqueue(
        "augments.generate", by=by, title=title, key=key, batch_id=batch.pk, pay=bool(token_cap)
    )
    batch.save(update_fields=["token_cap", "job"])
    return batch.job


def _need_approved_samples(batch: AugmentBatch) -> None:
    if not approved_samples(batch):
        raise Refused(f"{batch} has no approved sample that can be used. Approve some first.")


def _is_running(job: Job | None) -> bool:
    return job is not None and not job.is_finished
