"""A model's results on houses that it never saw, from which the thresholds are set."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

import numpy as np

from classifier.constants import BY_TEXT
from classifier.familiarity import Familiarity
from classifier.folds import FEWEST_GROUPS, NO_HOUSE, houses_held_out
from classifier.held_out import HeldOut
from kiidweb.core.bulk import among
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.labels import ground_truth, trusted
from kiidweb.runs.models import Fit
from kiidweb.runs.snapshots import Snapshot
from kiidweb.taxonomy.models import Taxonomy

SAMPLED_FUNDS = 4000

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
    """The rows that were predicted without any fund of their house, with a group per house."""
    groups = dict(Fund.objects.values_list("pk", "group"))
    houses = houses_held_out([groups.get(pk, "") for pk in held_out.ids.tolist()], held_out.groups)
    return replace(held_out, groups=houses).take(np.flatnonzero(houses >= 0))


def unused_labels(taxonomy: Taxonomy, fit: Fit | None, record: HeldOut | None) -> dict[str, int]:
    """How many of today's labelled funds are not in the record, by the reason."""
    unused = ground_truth(taxonomy).keys() - set(record.ids.tolist() if record else ())
    if not (unused and fit and fit.trained):
        return {}
    held_out = fit.held_out()
    predicted = set(held_out.ids.tolist() if held_out else ())
    newer = trusted(taxonomy).filter(changeset__at__gt=fit.run.created_at)
    labelled_since = set(newer.values_list("fund", flat=True))

    def reason(fund_id: int, group: str) -> str:
        if group.startswith(BY_TEXT):
            return TOO_FEW_HOUSES
        if group.startswith(NO_HOUSE):
            return NO_HOUSE_KNOWN
        if fund_id in predicted:
            return HOUSE_WAS_SEEN
        if fund_id in labelled_since:
            return PINNED_BEFORE if fit.is_pinned else LABELLED_SINCE
        return NOT_HELD_OUT if fit.run.configured_recipe.refits else TRAINED_ON

    funds = Fund.objects.filter(pk__in=among(unused)).values_list("pk", "group")
    return dict(Counter(reason(*fund) for fund in funds).most_common())


def familiarity_of(fit: Fit) -> Familiarity:
    """Return the familiarity of the texts that the fit was trained on, ignoring later labels."""
    return _familiarity(fit.run.snapshot_file, fit.taxonomy_id)


@lru_cache(maxsize=16)
def _familiarity(snapshot_file: str, taxonomy_id: int) -> Familiarity:
    snapshot = Snapshot.fetch(snapshot_file)
    [labels] = (each.labels for each in snapshot.taxonomies.values() if each.id == taxonomy_id)
    rows = [row for row, label in enumerate(labels) if label]
    groups = {
        snapshot.long_documents[row]: snapshot.groups[row]
        for row in rows[:: 1 + len(rows) // SAMPLED_FUNDS]
    }
    texts = dict(Document.objects.filter(pk__in=among(groups)).values_list("pk", "text"))
    return Familiarity.of(list(texts.values()), [groups[pk] for pk in texts])
