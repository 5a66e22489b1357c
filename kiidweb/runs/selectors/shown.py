"""The suggestion that is shown, for a query.

A row stores the model's first choice. After a merge, a drop or a split another may be shown, and
`Suggested.of` alone decides which. So those funds are read through it, and named in the query.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import floor
from typing import Any

from django.db.models import Case, F, QuerySet, Value, When
from django.db.models.expressions import RawSQL

from kiidweb.core.bulk import batches
from kiidweb.corpus.selectors.labels import in_split
from kiidweb.runs.models import Fit, Suggestion
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.models import Taxonomy


def shown_suggestions(taxonomy: Taxonomy) -> QuerySet[Any]:
    """The active model's, with the key that is `shown` and how `sure`, to a whole percent."""
    fit = active_fit(taxonomy)
    keys, shares = defaultdict(list), defaultdict(list)
    for fund_id, suggested in _shown_otherwise(fit) if fit else ():
        keys[suggested.category.key if suggested else ""].append(fund_id)
        shares[_percent(suggested.confidence) / 100 if suggested else 0.0].append(fund_id)
    rows = fit.suggestions.all() if fit else Suggestion.objects.none()
    rows = rows.annotate(shown=_or_else(keys, "category"), sure=_or_else(shares, "confidence"))
    return rows.exclude(shown="") if "" in keys else rows


def is_shown_as_stored(fit: Fit) -> bool:
    return not (_has_retired_classes(fit) or in_split(fit.taxonomy).exists())


def _has_retired_classes(fit: Fit) -> bool:
    """From an edit until the refit after it, or for as long as the model is pinned."""
    if fit.taxonomy_version == fit.taxonomy.version:
        return False
    rules = fit.taxonomy.rules
    keys = {part for key in fit.classes for part in (listed(key) if rules.multiple else [key])}
    return not keys <= {category.key for category in rules.classes}


def _shown_otherwise(fit: Fit) -> Iterator[tuple[int, Suggested | None]]:
    if is_shown_as_stored(fit):
        return
    rows = fit.suggestions.all()
    if not _has_retired_classes(fit):
        rows = rows.filter(fund__in=in_split(fit.taxonomy).values("fund"))
    for batch in batches(list(rows.values_list("fund", "category", "confidence"))):
        found = suggestions_for([row[0] for row in batch], {fit.taxonomy_id: fit})
        for fund_id, key, confidence in batch:
            now = found.get((fund_id, fit.taxonomy_id))
            if not now or (now.category.key, _percent(now.confidence)) != (
                key,
                _percent(confidence),
            ):
                yield fund_id, now


def _percent(share: float) -> int:
    return floor(round(100 * share, 2))


def _or_else(funds_by_value: Mapping[Any, list[int]], column: str) -> Case | F:
    # The ids are written out, as there may be more of them than a query can have parameters.
    cases = [
        When(fund__in=RawSQL(",".join(map(str, ids)), []), then=Value(value))
        for value, ids in funds_by_value.items()
    ]
    field: Any = Suggestion._meta.get_field(column)
    return Case(*cases, default=F(column), output_field=field) if cases else F(column)
