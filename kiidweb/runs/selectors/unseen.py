"""A labelled fund's suggestion comes from a model that never trained on it.

The serving model has learned the label, and would be sure of it however wrong it is.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import Exists, OuterRef, Q

from classifier.dataset import Probabilities
from classifier.held_out import HeldOut
from kiidweb.core.bulk import among
from kiidweb.core.storage import fetch_folder
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import UNSTATED, Changeset, Document, LabelEvent
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.suggestions import Ranking, rank


def linear_held_out_file(taxonomy_id: int) -> str:
    """Return the name of the file, in an encoder's folder, with its linear held-out predictions."""
    return f"linear-held-out-{taxonomy_id}.npz"


def fund_rankings(
    fit: Fit, ids: Sequence[int], classes: Sequence[str], probabilities: Probabilities
) -> dict[int, Ranking]:
    """Return each fund's ranking by id: the held-out one, or else the model's own."""
    rankings: dict[int, Ranking] = {}
    wanted = np.setdiff1d(ids, _rewritten(fit, ids))
    for held_out in _held_out(fit):
        own = held_out.of_funds(wanted)
        rankings |= zip(own.ids.tolist(), rank(own.classes, own.probabilities), strict=True)
        wanted = np.setdiff1d(wanted, own.ids)
    rows = [row for row, pk in enumerate(ids) if pk not in rankings]
    rankings |= zip((ids[row] for row in rows), rank(classes, probabilities[rows]), strict=True)
    return {pk: rankings[pk] for pk in ids}


def learned_from(fit: Fit, ids: Sequence[int]) -> set[int]:
    """Return the funds that had a label when the fit was trained, and were never held out."""
    wanted = np.setdiff1d(ids, _rewritten(fit, ids))
    for held_out in _held_out(fit):
        wanted = np.setdiff1d(wanted, held_out.of_funds(wanted).ids)
    # A join would let PostgreSQL start from the changesets, and read every label of each import.
    too_late = Changeset.objects.filter(
        Q(at__gt=fit.run.finished_at or fit.run.created_at) | Q(state=Changeset.State.STAGED),
        pk=OuterRef("changeset"),
    )
    given = LabelEvent.every.filter(
        ~Exists(too_late),
        fund__in=among(wanted.tolist()),
        taxonomy=fit.taxonomy_id,
        source__in=BY_PEOPLE,
    )
    return set(given.exclude(category__in=["", UNSTATED]).values_list("fund", flat=True))


def _held_out(fit: Fit) -> Iterator[HeldOut]:
    if (own := fit.held_out()) is not None:
        yield own
    file = fetch_folder(fit.run.weights_file) / linear_held_out_file(fit.taxonomy_id)
    if file.exists():
        yield HeldOut.load(file)


def _rewritten(fit: Fit, ids: Sequence[int]) -> list[int]:
    """Return the funds whose text is newer than the run, and so was not trained on."""
    among = Document.objects.filter(fund__gte=min(ids, default=0), fund__lte=max(ids, default=0))
    return list(among.filter(created_at__gt=fit.run.created_at).values_list("fund", flat=True))
