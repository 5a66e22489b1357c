"""The origin and evidence that are stored with an auto-accepted label."""

from collections.abc import Sequence
from typing import NamedTuple

from classifier.evidence import ClassClaim
from kiidweb.autoaccept.selectors.acceptance import CandidateFund
from kiidweb.core.bulk import batches
from kiidweb.corpus.selectors.training_sets import read_texts
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.evidence import quotes
from kiidweb.runs.selectors.suggestions import suggestions_for


class LabelOrigin(NamedTuple):
    origin: str
    quote: str


def grounds_of(fit: Fit, funds: Sequence[CandidateFund]) -> dict[int, LabelOrigin]:
    """Return the run, confidence and quote of each fund's suggestion, by fund id."""
    found = {}
    for batch in batches(funds):
        ids, names, documents = zip(*batch, strict=True)
        texts, stored = read_texts(names, documents), suggestions_for(ids, {fit.taxonomy_id: fit})
        claims = {
            ClassClaim(row, fit, suggested.category): suggested.confidence
            for row, pk in enumerate(ids)
            if (suggested := stored.get((pk, fit.taxonomy_id)))
        }
        for claim, evidence in quotes(texts, claims).items():
            sure = min(claims[claim], 0.999)  # No suggestion is certain, however it rounds.
            origin = f"run {fit.run_id} ({fit.run.recipe}), {sure:.1%} sure"
            quote = "\n".join(evidence.sentences(texts.policies[claim.row]))
            found[ids[claim.row]] = LabelOrigin(origin, quote)
    return found
