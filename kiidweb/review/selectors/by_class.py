"""Finding funds by class, as the reader has it: a parent takes in the classes under it."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Label
from kiidweb.corpus.selectors.conditions import NO_FUND, keys_where, ruled_out
from kiidweb.corpus.selectors.labels import readable
from kiidweb.runs.models import Suggestion
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


def class_named(taxonomy: Taxonomy, name: str) -> Category:
    if category := taxonomy.rules.resolve(taxonomy.rules.find(name)):
        return category
    raise Refused(f"{taxonomy} has no class “{name}”.")


def labels_within(taxonomy: Taxonomy, wanted: Category) -> QuerySet[Label]:
    keys = keys_where(taxonomy, lambda answer: _has(taxonomy, answer, wanted))
    return readable(taxonomy).filter(category__in=keys)


def suggestions_within(taxonomy: Taxonomy, wanted: Category) -> QuerySet[Suggestion]:
    keys = keys_where(taxonomy, lambda a: _has(taxonomy, a, wanted), suggestions_in(taxonomy))
    return own_suggestions(taxonomy).filter(category__in=keys)


def ruled_within(taxonomy: Taxonomy, wanted: Category, *, suggested: bool = False) -> Q:
    """The funds to which a rule gives the class, by their labels or by their suggestions too."""
    ruled = taxonomy.rules.resolve(taxonomy.rules.otherwise)
    if ruled is None or not _has(taxonomy, ruled, wanted):
        return NO_FUND
    return ruled_out(taxonomy, guesses=suggestions_in if suggested else None)


def suggestions_in(taxonomy: Taxonomy) -> QuerySet[Suggestion]:
    fit = active_fit(taxonomy)
    return fit.suggestions.all() if fit else Suggestion.objects.none()


def own_suggestions(taxonomy: Taxonomy) -> QuerySet[Suggestion]:
    """Those whose place no rule takes."""
    return suggestions_in(taxonomy).filter(~ruled_out(taxonomy, "fund", guesses=suggestions_in))


def disputed_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Those whose suggestion is another answer."""
    labelled = keys_where(taxonomy)
    suggested = keys_where(taxonomy, among=suggestions_in(taxonomy))
    other = suggestions_in(taxonomy).filter(fund=OuterRef("fund"), category__in=suggested)
    labels = readable(taxonomy).filter(category__in=labelled)
    labels = labels.filter(Exists(other.exclude(category=OuterRef("category"))))
    alike = defaultdict(list)
    for key in {*labelled, *suggested}:
        alike[taxonomy.rules.resolve(key)].append(key)
    for keys in (keys for keys in alike.values() if len(keys) > 1):
        labels = labels.exclude(Exists(other.filter(category__in=keys)), category__in=keys)
    return labels


def _has(taxonomy: Taxonomy, answer: Category, wanted: Category) -> bool:
    if not wanted.parts:
        return not answer.parts
    return all(taxonomy.rules.is_within(answer, part) for part in wanted.parts)
