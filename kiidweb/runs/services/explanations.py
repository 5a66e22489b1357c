"""Evidence for suggestions on texts that are not in the corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from classifier.dataset import Texts
from classifier.evidence import ClassClaim, Evidence
from classifier.recipes.base import Workspace
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.evidence import quotes
from kiidweb.runs.selectors.fits import fits_or_stand_ins
from kiidweb.runs.selectors.suggestions import Suggested
from kiidweb.runs.services.predictions import Report
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import scheme_of

TEXTS_AT_ONCE = 1000
Suggestions = Mapping[Taxonomy, Sequence[Suggested | None]]


def explain(
    texts: Texts, suggestions: Suggestions, report: Report = Workspace.progress
) -> dict[Taxonomy, list[Evidence]]:
    """Return the evidence for each suggestion from `classify`.

    Where a condition gave the answer, the evidence is that of the taxonomy which it depends on.
    """
    claims = _claims(suggestions, {fit.taxonomy_id: fit for fit in fits_or_stand_ins()})
    found: dict[ClassClaim[Fit], Evidence] = {}
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        report(start / len(texts), "Finding the evidence")
        rows = range(len(texts))[start : start + TEXTS_AT_ONCE]
        batch = {claim for own in claims.values() for claim in own[start : rows.stop] if claim}
        renumbered = {replace(claim, row=claim.row - start): claim for claim in batch}
        found |= {renumbered[c]: e for c, e in quotes(texts.take(rows), renumbered).items()}
    return {
        taxonomy: [found.get(claim, Evidence()) if claim else Evidence() for claim in own]
        for taxonomy, own in claims.items()
    }


def quoted(suggested: Suggested | None, evidence: Evidence, policy: str) -> list[str]:
    """The sentences behind a suggestion. A rule's are those that state the values it read."""
    if suggested and suggested.by_table:
        return list(filter(None, [suggested.by_table.evidence]))
    return [] if suggested and not suggested.category.name else evidence.sentences(policy)


def _claims(
    suggestions: Suggestions, fits: Mapping[int, Fit]
) -> dict[Taxonomy, list[ClassClaim[Fit] | None]]:
    columns = {taxonomy.pk: column for taxonomy, column in suggestions.items()}
    scheme, ids = scheme_of(suggestions), {taxonomy.key: taxonomy.pk for taxonomy in suggestions}
    above = {pk: [ids[ruling] for ruling in scheme.above(key)] for key, pk in ids.items()}

    def own(pk: int, row: int) -> Suggested | None:
        found = columns[pk][row] if pk in fits else None
        return found if found and not (found.ruled_by or found.by_table) else None

    def claim(pk: int, row: int) -> ClassClaim[Fit] | None:
        if (ruled := columns[pk][row]) and ruled.ruled_by:
            pk = ruled.ruled_by
        if (suggested := own(pk, row)) is None:
            return None
        premises = ((fits[by], found.category) for by in above[pk] if (found := own(by, row)))
        return ClassClaim(row, fits[pk], suggested.category, tuple(premises))

    return {
        taxonomy: [claim(taxonomy.pk, row) for row in range(len(column))]
        for taxonomy, column in suggestions.items()
    }
