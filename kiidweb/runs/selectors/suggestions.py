"""Reading suggestions as users see them: through today's rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from classifier.dataset import Probabilities
from kiidweb.runs.models import Fit, Suggestion
from kiidweb.taxonomy.rules import Category

RANKED = 4
WEAK_BELOW = 0.7

Ranking = list[tuple[str, float]]
"""Class keys with their probabilities, the likeliest first."""


class Choice(NamedTuple):
    category: Category
    confidence: float


@dataclass(frozen=True)
class Suggested:
    category: Category
    confidence: float
    runners_up: list[Choice]
    from_definition: bool

    @classmethod
    def of(cls, ranking: Ranking, fit: Fit, *, from_definition: bool = False) -> Self | None:
        """Merged classes add up, and dropped ones fall away without making the rest any surer."""
        shares: dict[Category, float] = defaultdict(float)
        for key, share in ranking:
            if category := fit.taxonomy.rules.resolve(key):
                shares[category] += share
        likeliest = sorted(shares, key=shares.__getitem__, reverse=True)
        choices = [Choice(c, min(round(shares[c], 4), 1.0)) for c in likeliest]
        return cls(*choices[0], choices[1:], from_definition) if choices else None

    @property
    def is_weak(self) -> bool:
        """Too unsure to be confirmed without a second look."""
        return self.from_definition or self.confidence < WEAK_BELOW


def rank(classes: Sequence[str], probabilities: Probabilities) -> list[Ranking]:
    """Each row's likeliest classes, without those that the model never learned."""
    best = np.argsort(-probabilities, axis=1, kind="stable")[:, :RANKED]
    shares = np.take_along_axis(probabilities, best, axis=1).astype(float)
    return [
        [(classes[index], round(share, 4)) for index, share in zip(*row, strict=True) if share > 0]
        for row in zip(best.tolist(), shares.tolist(), strict=True)
    ]


def suggestions_for(
    fund_ids: Iterable[int], fits: Mapping[int, Fit]
) -> dict[tuple[int, int], Suggested]:
    """By fund id and taxonomy id, in one query. `fits` are the active ones."""
    by_id = {fit.pk: fit for fit in fits.values()}
    rows = Suggestion.objects.filter(fund__in=list(fund_ids), fit__in=by_id).values_list(
        "fund", "fit", "category", "confidence", "runners_up", "from_definition"
    )
    found = {}
    for fund_id, fit_id, category, confidence, runners_up, from_definition in rows:
        fit, ranking = by_id[fit_id], [(category, confidence), *runners_up]
        if suggested := Suggested.of(ranking, fit, from_definition=from_definition):
            found[fund_id, fit.taxonomy_id] = suggested
    return found
