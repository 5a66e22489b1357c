"""Which model makes a taxonomy's suggestions."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from classifier.comparison import Comparison
from classifier.constants import Fold
from kiidweb.core.errors import Refused
from kiidweb.jobs.services import enqueue
from kiidweb.runs.definitions.services import request_definitions
from kiidweb.runs.models import Fit, Rollout
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.services.runs import request_refresh
from kiidweb.runs.signals import suggestions_changed
from kiidweb.taxonomy.models import Taxonomy


def deserves_to_be_active(fit: Fit) -> bool:
    """Whether a new fit should replace the active one.

    A refit replaces the model that it follows. Another recipe must be no worse on validation.
    Neither replaces a model that an expert pinned.
    """
    active = active_fit(fit.taxonomy)
    if active is None or active == fit:
        return True
    if active.is_pinned:
        return False
    if not active.trained:
        return fit.trained or fit.run_id > active.run_id
    if fit.run.automatic:
        # A refit takes over unless another model became active while it was training.
        lineage = fit.run.origin_id in (None, active.run_id, active.run.origin_id)
        same = lineage and fit.run.configuration == active.run.configuration
        return same and fit.run_id > active.run_id
    return fit.trained and (
        fit.run.configuration == active.run.configuration or _no_worse(fit, active)
    )


@transaction.atomic
def switch_to(*, fits: Sequence[Fit], forced: bool, pins: bool) -> None:
    """Make fully scored fits active. Their suggestions replace the old ones all at once."""
    list(
        Taxonomy.objects.select_for_update(no_key=True).filter(
            pk__in=[fit.taxonomy_id for fit in fits]
        )
    )
    winners = [fit for fit in fits if forced or deserves_to_be_active(fit)]
    for fit in winners:
        others = Fit.objects.filter(taxonomy=fit.taxonomy_id, is_active=True).exclude(pk=fit.pk)
        others.update(is_active=False, is_pinned=False)
        fit.is_active, fit.activated_at, fit.is_pinned = True, timezone.now(), pins
        # A pinned model that has only scored new texts stays pinned.
        fit.save(update_fields=["is_active", "activated_at", *["is_pinned"] * forced])
    # Definitions are queued first, so that the jobs which follow new suggestions run only once.
    transaction.on_commit(request_definitions)
    transaction.on_commit(lambda: suggestions_changed.send(Fit, fits=winners))
    enqueue("runs.prune", key="runs.prune")
    if forced or not all(fit.run.automatic for fit in winners):
        request_refresh()  # For the labels that were given since its snapshot.


@transaction.atomic
def unpin(*, taxonomy: Taxonomy) -> None:
    """Let the model learn from new labels again, and a better run replace it."""
    on_their_way = Rollout.objects.filter(fits__taxonomy=taxonomy, pins=True).update(pins=False)
    if not taxonomy.fits.filter(is_pinned=True).update(is_pinned=False) + on_their_way:
        raise Refused(f"The model of {taxonomy} is not pinned.")
    request_refresh(soon=True)


def _no_worse(fit: Fit, active: Fit) -> bool:
    new, old = fit.held_out(), active.held_out()
    if new is None or old is None:
        return old is None
    shared = Comparison.of(old.within(Fold.VALIDATION), new.within(Fold.VALIDATION))
    return (
        not len(shared) or shared.candidate.scores().macro_f1 >= shared.baseline.scores().macro_f1
    )
