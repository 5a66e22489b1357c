"""A model's results on houses that it never saw, from which the thresholds are set."""

from collections import Counter
from dataclasses import replace

import numpy as np

from classifier.constants import BY_TEXT
from classifier.folds import FEWEST_GROUPS, NO_HOUSE, houses_held_out
from classifier.held_out import HeldOut
from kiidweb.core.bulk import fetched_first, ids_in
from kiidweb.corpus.census.columns import GROUPS
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.models import Changeset, Label
from kiidweb.corpus.selectors.ground_truth import ground_truth_column
from kiidweb.corpus.selectors.labels import trusted
from kiidweb.runs.models import Fit
from kiidweb.taxonomy.models import Taxonomy

TOO_FEW_HOUSES = (
    f"The funds are of fewer than {FEWEST_GROUPS} unrelated houses. Import more houses."
)
NO_HOUSE_KNOWN = "Their house is not known. Import a column that names it."
HOUSE_WAS_SEEN = (
    "The model that predicted them had learned from their house: a split column divides the house, "
    "or it was merged with another since."
)
LABELLED_SINCE = "They were labelled after the model was trained. They count once it is retrained."
PINNED_BEFORE = (
    "They were labelled after the pinned model was trained. Unpin the model to use them."
)
NOT_HELD_OUT = "Without their house, too few labels are left to train a model that predicts them."
TRAINED_ON = "The model was trained on them. Only the quick and best recipes predict every fund."


def on_other_houses(held_out: HeldOut) -> HeldOut:
    """Keep the rows whose model saw no fund of their house, and group them by house."""
    census = Census()
    groups = census.column(GROUPS).only(census.live).take(held_out.ids)
    houses = houses_held_out(groups.values, groups.codes.astype(np.int64), held_out.groups)
    return replace(held_out, groups=houses).take(np.flatnonzero(houses >= 0))


def unused_labels(taxonomy: Taxonomy, fit: Fit | None, record: HeldOut | None) -> dict[str, int]:
    """Count today's labelled funds that are missing from the held-out results, by reason."""
    census = Census()
    labelled = census.among(ground_truth_column(taxonomy).codes.nonzero()[0])
    unused = labelled & ~census.among(record.ids if record else ())
    if not (unused.any() and fit and fit.trained):
        return {}
    groups, held_out = census.column(GROUPS), fit.held_out()
    later = Changeset.objects.filter(at__gt=fit.run.created_at)
    # Without the subquery, SQLite would go through every label of the taxonomy.
    newer = Label.objects.filter(changeset__in=fetched_first(later)).values("pk")
    labelled_since = ids_in(trusted(taxonomy).filter(pk__in=newer), "fund")
    reasons = {
        TOO_FEW_HOUSES: groups.where(lambda group: group.startswith(BY_TEXT)),
        NO_HOUSE_KNOWN: groups.where(lambda group: group.startswith(NO_HOUSE)),
        HOUSE_WAS_SEEN: census.among(held_out.ids if held_out else ()),
        PINNED_BEFORE if fit.is_pinned else LABELLED_SINCE: census.among(labelled_since),
        NOT_HELD_OUT if fit.run.configured_recipe.refits else TRAINED_ON: unused,
    }
    counts = Counter[str]()
    for reason, funds in reasons.items():  # The first reason that holds for a fund counts.
        counts[reason], unused = how_many(unused & funds), unused & ~funds
    return dict((+counts).most_common())
