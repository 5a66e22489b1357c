"""Writing a rollout's suggestions, a chunk of funds at a time."""

from collections.abc import Mapping
from functools import cache

from django.db import transaction
from pydantic_core import to_json

from classifier.dataset import Texts
from kiidweb.core.bulk import among, insert_rows, turns
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.jobs.progress import Progress
from kiidweb.runs.definitions.services import classes_to_guess, needs_definitions
from kiidweb.runs.models import Fit, Rollout, Suggestion
from kiidweb.runs.selectors.suggestions import Ranking
from kiidweb.runs.selectors.unseen import fund_rankings, learned_from
from kiidweb.runs.services.activation import switch_to
from kiidweb.runs.services.predictions import predict
from kiidweb.runs.services.revisions import revise_suggestions

FIELDS = ("fit", "fund", "category", "confidence", "runners_up", "from_definition", "saw_label")


def score_chunk(*, rollout: Rollout, start: int, end: int | None, progress: Progress) -> None:
    """Score the funds with ids from `start` up to `end`. The last chunk activates the fits."""
    fits = list(rollout.fits.select_related("run__origin", "taxonomy"))
    chunk = Fund.objects.filter(pk__gte=start, **({"pk__lt": end} if end else {})).order_by("pk")
    funds = list(
        chunk.values("pk", "name").annotate(
            policy_text=text_of("policy"), excerpt_text=text_of("excerpt")
        )
    )
    ids = [fund["pk"] for fund in funds]

    @cache
    def texts_of(kind: str) -> Texts:
        return read_texts([f["name"] for f in funds], [f[f"{kind}_text"] for f in funds])

    predicted = predict((fit for fit in fits if fit.trained), texts_of, progress.between(0, 0.6))
    for done, fit in enumerate(fits):
        progress(0.6 + 0.4 * done / len(fits), "Saving suggestions")
        if fit.trained:
            write_suggestions(fit=fit, rankings=fund_rankings(fit, ids, *predicted[fit]))
        if needs_definitions(fit):
            _carry_over_definitions(fit, ids)

    with transaction.atomic():
        progress.confirm()
        left = Rollout.objects.select_for_update().filter(pk=rollout.pk).first()
        if left and start in left.chunks_left:
            left.chunks_left.remove(start)
            left.save()
            if not left.chunks_left:
                switch_to(fits=fits, forced=left.forced, pins=left.pins)
                left.delete()


def write_suggestions(
    *, fit: Fit, rankings: Mapping[int, Ranking], from_definition: bool = False
) -> None:
    """Set a fit's suggestions for these funds, by id, in place of any that it has."""
    learned = set() if from_definition else learned_from(fit, list(rankings))
    for batch in turns(rankings):
        rows = {}
        for fund_id in batch:
            (category, confidence), *others = rankings[fund_id]
            is_guess, saw_label = from_definition or category in fit.guessed, fund_id in learned
            runners_up = to_json(others).decode()
            rows[fund_id] = (fit.pk, fund_id, category, confidence, runners_up, is_guess, saw_label)
        with transaction.atomic():
            # Undoing an import may have removed funds since they were scored.
            left = list(Fund.every.filter(pk__in=among(batch)).values_list("pk", flat=True))
            fit.suggestions.filter(fund__in=among(left)).delete()
            insert_rows(Suggestion, FIELDS, [rows[fund_id] for fund_id in left])
            revise_suggestions(fit=fit, fund_ids=left)


def _carry_over_definitions(fit: Fit, fund_ids: list[int]) -> None:
    """Copy the active fit's suggestions from definitions, to show until they are made again."""
    earlier = Suggestion.objects.filter(
        fit__taxonomy=fit.taxonomy_id, fit__is_active=True, fund__in=fund_ids, from_definition=True
    )
    lacking = classes_to_guess(fit)
    rankings = {s.fund_id: s.ranking for s in earlier if not fit.trained or s.category in lacking}
    write_suggestions(fit=fit, rankings=rankings, from_definition=True)
