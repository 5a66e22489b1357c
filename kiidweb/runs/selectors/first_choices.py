"""Suggestions without their runners-up, for work that reads those of every fund."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

from django.db.models import IntegerField
from django.db.models.functions import Cast

from kiidweb.runs.models import Fit, Suggestion
from kiidweb.runs.selectors.shown import is_shown_as_stored
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.rules import Rules

Reader = Callable[[str, float, int], Suggested | None]


class FirstChoices:
    """Stands in for `suggestions_for`. One instance serves a whole export, and remembers."""

    def __init__(self) -> None:
        self._readers: dict[tuple[int, int], Reader | None] = {}  # by fit and taxonomy version

    def __call__(
        self, fund_ids: Iterable[int], fits: Mapping[int, Fit]
    ) -> dict[tuple[int, int], Suggested]:
        fund_ids = list(fund_ids)
        plain = {fit.pk: (pk, read) for pk, fit in fits.items() if (read := self._reader(fit))}
        others = {pk: fit for pk, fit in fits.items() if fit.pk not in plain}
        found = suggestions_for(fund_ids, others) if others else {}
        # As a number, since Django would convert each Boolean by a call of its own.
        defined = Cast("from_definition", IntegerField())
        rows = Suggestion.objects.filter(fund__in=fund_ids, fit__in=plain).values_list(
            "fund", "fit", "category", "confidence", defined
        )
        for fund_id, fit_id, key, confidence, from_definition in rows:
            taxonomy_id, read = plain[fit_id]
            if suggested := read(key, confidence, from_definition):
                found[fund_id, taxonomy_id] = suggested
        return found

    def _reader(self, fit: Fit) -> Reader | None:
        """None where an edit of the taxonomy may have put a runner-up first."""
        if (key := (fit.pk, fit.taxonomy.version)) not in self._readers:
            is_plain = is_shown_as_stored(fit)
            self._readers[key] = (
                cache(partial(_first_choice, fit.taxonomy.rules)) if is_plain else None
            )
        return self._readers[key]


def _first_choice(rules: Rules, key: str, confidence: float, defined: int) -> Suggested | None:
    category = rules.resolve(key)
    return Suggested(category, round(confidence, 4), [], bool(defined)) if category else None
