from dataclasses import replace

import numpy as np
from django.db.models import QuerySet

from classifier.constants import Fold
from classifier.dataset import UNKNOWN, adjacency
from classifier.held_out import HeldOut
from kiidweb.core.compiled import compiled_once
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.ground_truth import ground_truth_column
from kiidweb.runs.models import Fit, Run
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies


def active_fits() -> dict[int, Fit]:
    """Return each live taxonomy's active fit, by taxonomy id."""
    return {fit.taxonomy_id: fit for fit in _active_in_live_taxonomies()}


@compiled_once
def _active_in_live_taxonomies() -> QuerySet[Fit]:
    return _active().filter(taxonomy__state=Taxonomy.State.LIVE).order_by("taxonomy_id")


def fits_or_stand_ins() -> list[Fit]:
    """A fit for each live taxonomy. Where there is none yet, an unsaved and untrained one."""
    fits = active_fits()
    return [
        fits.get(taxonomy.pk) or Fit(pk=-taxonomy.pk, taxonomy=taxonomy, trained=False, classes={})
        for taxonomy in live_taxonomies()
    ]


def active_fit(taxonomy: Taxonomy) -> Fit | None:
    return _active().filter(taxonomy=taxonomy).first()


def previous_fit(taxonomy: Taxonomy) -> Fit | None:
    """Return the fit that was active before the current one, preferring one from another run."""
    active = active_fit(taxonomy)
    if active is None:
        return None
    earlier = taxonomy.fits.filter(is_active=False, trained=True, activated_at__isnull=False)
    earlier = earlier.exclude(run__weights_file="").select_related("run").order_by("-activated_at")
    other = (fit for fit in earlier if _lineage(fit.run) != _lineage(active.run))
    return next(other, earlier.first())


def get_run(run_id: int) -> Run:
    """Return the run with this id, or refuse if it does not exist or did not finish."""
    run = Run.objects.filter(pk=run_id).first()
    if run is None or run.finished_at is None:
        raise Refused(f"Run {run_id} did not finish." if run else f"There is no run {run_id}.")
    return run


def current_held_out(
    taxonomy: Taxonomy, rules: Rules | None = None, fold: Fold | None = None
) -> HeldOut | None:
    """The active fit's held-out predictions, against today's labels and rules or those given.

    Its classes are all the live ones, in their order, then any combinations and split classes.
    It holds real decisions only: no fund to which the taxonomy does not apply.
    """
    rules = rules or taxonomy.rules
    fit = active_fit(taxonomy)
    if fit is None or (frozen := fit.held_out(fold)) is None or not rules.classes:
        return None
    labels = ground_truth_column(taxonomy, rules)
    classes = tuple(answer.key for answer in rules.answers({*frozen.classes, *labels.counts()}))
    index = {key: column for column, key in enumerate(classes)}
    becomes = np.zeros((len(frozen.classes), len(classes)), dtype=np.float32)
    for column, key in enumerate(frozen.classes):
        if category := rules.resolve(key):
            becomes[column, index[category.key]] = 1
    probabilities = frozen.probabilities.astype(np.float32, copy=False) @ becomes
    truth = labels.take(frozen.ids).numbers(lambda key: index.get(key, UNKNOWN))
    current = replace(
        frozen,
        classes=classes,
        adjacent=adjacency(classes, rules.links),
        truth=truth,
        probabilities=probabilities,
        multiple=rules.multiple,
    )
    return current.take(truth != UNKNOWN) if UNKNOWN in truth else current


def _active() -> QuerySet[Fit]:
    fits = Fit.objects.filter(is_active=True).select_related("run", "taxonomy")
    return fits.defer("scores", "run__details", "run__hardware", "run__libraries")


def _lineage(run: Run) -> object:
    """Return a value that is equal for a run and its refits.

    Runs of `quick` with the same settings count as refits of each other.
    """
    return run.configuration if run.recipe == "quick" else run.origin_id or run.pk
