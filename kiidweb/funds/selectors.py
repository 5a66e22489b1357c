"""Where funds stand in each taxonomy, as the table, a fund's page and the API all show it."""

from collections.abc import Sequence
from typing import NamedTuple

from kiidweb.corpus.models import UNSTATED, Fund
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


class Classification(NamedTuple):
    taxonomy: Taxonomy
    category: Category | None
    unstated: bool
    source: str
    revision: int
    suggested: Suggested | None


def classifications_of(
    funds: Sequence[Fund], taxonomies: Sequence[Taxonomy]
) -> dict[int, list[Classification]]:
    """By fund id, in the order of the taxonomies."""
    ids = [fund.pk for fund in funds]
    labels = labels_of(ids)
    fits = active_fits()
    suggestions = suggestions_for(ids, {t.pk: fits[t.pk] for t in taxonomies if t.pk in fits})

    def classification(fund_id: int, taxonomy: Taxonomy) -> Classification:
        suggested = suggestions.get((fund_id, taxonomy.pk))
        label = labels.get((fund_id, taxonomy.pk))
        if label is None:
            return Classification(taxonomy, None, False, "", 0, suggested)
        category, unstated = taxonomy.rules.resolve(label.category), label.category == UNSTATED
        source = label.source if category or unstated else ""
        return Classification(taxonomy, category, unstated, source, label.revision, suggested)

    return {pk: [classification(pk, taxonomy) for taxonomy in taxonomies] for pk in ids}
