"""Evidence for suggestions on texts that are not in the corpus, proved by the models themselves."""

from collections.abc import Mapping, Sequence
from functools import partial

from classifier.dataset import Texts
from classifier.evidence import Claim, Evidence, Predicted, find_evidence
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.evidence import can_screen, screen, through_rules
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import Suggested
from kiidweb.runs.services.predictions import Report, predict
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import scheme_of

TEXTS_AT_ONCE = 1000
Suggestions = Mapping[Taxonomy, Sequence[Suggested | None]]


def explain(
    texts: Texts, suggestions: Suggestions, report: Report = Workspace.progress
) -> dict[Taxonomy, list[Evidence]]:
    """For what `classify` gave. An answer that a rule gave has the evidence of the ruling one."""
    fits = {pk: fit for pk, fit in active_fits().items() if fit.trained}
    is_costly = any(fit.run.recipe != Quick.name for fit in fits.values())
    screening = None
    if is_costly and all(map(can_screen, fits.values())):
        screening = partial(screen, fits.values())

    def ask(passages: Texts) -> Predicted[Fit]:
        return through_rules(predict(fits.values(), lambda kind: passages, cache=None))

    claims = _claims(suggestions, fits)
    found: dict[Claim[Fit], Evidence] = {}
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        report(start / len(texts), "Finding the evidence")
        batch = (claim for own in claims.values() for claim in own[start : start + TEXTS_AT_ONCE])
        found |= find_evidence(texts, list(dict.fromkeys(filter(None, batch))), ask, screening)
    return {
        taxonomy: [found.get(claim, Evidence()) if claim else Evidence() for claim in own]
        for taxonomy, own in claims.items()
    }


def _claims(
    suggestions: Suggestions, fits: Mapping[int, Fit]
) -> dict[Taxonomy, list[Claim[Fit] | None]]:
    columns = {taxonomy.pk: column for taxonomy, column in suggestions.items()}
    scheme, ids = scheme_of(suggestions), {taxonomy.key: taxonomy.pk for taxonomy in suggestions}
    above = {pk: [ids[ruling] for ruling in scheme.above(key)] for key, pk in ids.items()}

    def own(pk: int, row: int) -> Suggested | None:
        found = columns[pk][row] if pk in fits else None
        return found if found and not (found.ruled_by or found.from_definition) else None

    def claim(pk: int, row: int) -> Claim[Fit] | None:
        if (ruled := columns[pk][row]) and ruled.ruled_by:
            pk = ruled.ruled_by
        if (suggested := own(pk, row)) is None:
            return None
        premises = ((fits[by], found.category) for by in above[pk] if (found := own(by, row)))
        return Claim(row, fits[pk], suggested.category, tuple(premises))

    return {
        taxonomy: [claim(taxonomy.pk, row) for row in range(len(column))]
        for taxonomy, column in suggestions.items()
    }
