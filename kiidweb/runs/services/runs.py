"""Starting runs and activating models. The work itself is in `training` and `rollouts`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import debounce, enqueue, start_job
from kiidweb.runs.models import Fit, Rollout, Run
from kiidweb.taxonomy.models import Taxonomy

if TYPE_CHECKING:
    from classifier.recipes.base import Recipe

FUNDS_PER_CHUNK = 5000


@transaction.atomic
def start_run(
    *, recipe: "Recipe", taxonomies: Sequence[Taxonomy], by: User | None, here: bool = False
) -> Run:
    """Create a run with its job, for a worker or, with `here`, for the calling command to run."""
    if not taxonomies or not Fund.objects.exists():
        raise Refused("There is nothing to train on yet. Import some labelled funds first.")
    run = Run.objects.create(recipe=recipe.name, options=asdict(recipe), by=by)
    arguments = {"run_id": run.pk, "taxonomy_ids": [taxonomy.pk for taxonomy in taxonomies]}
    title = f"Train run {run.pk} ({recipe.name})"
    run.job = start_job("runs.train", arguments, here=here, by=by, title=title)
    run.save(update_fields=["job"])
    return run


def request_refresh(*, soon: bool = False) -> None:
    """Bring the suggestions up to date: after a lull in corrections or, if `soon`, about now."""
    if soon:
        debounce("runs.refresh", quiet=0.5, at_most=5)
    else:
        debounce("runs.refresh", quiet=10, at_most=180)


@transaction.atomic
def delete_orphaned_fits() -> None:
    """Delete the models of a removed demo, and of taxonomies that an undone import had brought."""
    fits = Fit.objects.all()
    any_funds = Fund.every.exclude(state=Fund.State.STAGED).exists()
    gone = fits.filter(taxonomy__state=Taxonomy.State.STAGED) if any_funds else fits
    if gone.exists():
        gone.delete()
        Run.objects.filter(finished_at__isnull=False, fits=None).delete()


@transaction.atomic
def activate_run(
    *, run: Run, taxonomies: Sequence[Taxonomy], by: User | None, pin: bool = True
) -> list[Job]:
    """Activate a run's models for these taxonomies or, with none given, for all that it trained."""
    fits = {fit.taxonomy: fit for fit in run.fits.filter(taxonomy__state=Taxonomy.State.LIVE)}
    if lacking := [taxonomy for taxonomy in taxonomies if taxonomy not in fits]:
        raise Refused(f"{run} has no model for {lacking[0]}.")
    chosen = [fits[taxonomy] for taxonomy in taxonomies] or [f for f in fits.values() if f.trained]
    if not chosen:
        raise Refused(f"{run} has no trained model.")
    return [job for fit in chosen for job in activate(fit=fit, by=by, pin=pin)]


def activate(*, fit: Fit, by: User | None, pin: bool = True) -> list[Job]:
    """Activate a fit that an expert chose. It takes over when the returned jobs have finished."""
    if not fit.trained:
        raise Refused(fit.note)
    if not fit.run.weights_file:
        raise Refused(
            f"The weights of {fit.run} have been deleted to save disk space. Train that recipe "
            "again."
        )
    return roll_out(fits=[fit], forced=True, pins=pin, by=by)


@transaction.atomic
def roll_out(
    *, fits: Sequence[Fit], forced: bool = False, pins: bool = False, by: User | None = None
) -> list[Job]:
    """Have every fund scored, in chunks that any worker may take."""
    starts = [
        0,
        *list(Fund.objects.order_by("pk").values_list("pk", flat=True))[
            FUNDS_PER_CHUNK::FUNDS_PER_CHUNK
        ],
    ]
    rollout = Rollout.objects.create(forced=forced, pins=pins, chunks_left=starts)
    rollout.fits.set(fits)
    return [
        enqueue(
            "runs.score",
            by=by,
            title="Make suggestions" + (f", part {part} of {len(starts)}" if starts[1:] else ""),
            rollout_id=rollout.pk,
            start=start,
            end=end,
        )
        for part, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1)
    ]
