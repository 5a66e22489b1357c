"""Finding funds by class. A parent class includes the classes under it."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Label, Outcome
from kiidweb.corpus.selectors.labels import keys_where, readable
from kiidweb.runs.models import Suggestion
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.ruled import likely_ruled_out
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules


def class_named(taxonomy: Taxonomy, name: str) -> Category:
    if category := taxonomy.rules.resolve(taxonomy.rules.find(name)):
        return category
    raise Refused(f"{taxonomy} has no class “{name}”.")


def outcomes_within(taxonomy: Taxonomy, wanted: Category) -> QuerySet[Outcome]:
    """Return the outcomes in a class or under it, whether a label or a condition gave them."""
    outcomes = taxonomy.outcomes.all()
    keys = keys_where(taxonomy, lambda answer: _has(taxonomy, answer, wanted), outcomes)
    return outcomes.filter(category__in=keys)


def suggested_within(taxonomy: Taxonomy, wanted: Category) -> Q:
    """Return a filter for funds to which the model or a condition gives this class."""
    shown, is_ruled = _shown(taxonomy), likely_ruled_out(taxonomy)
    keys = keys_where(taxonomy, lambda answer: _has(taxonomy, answer, wanted), shown)
    by_model = Q(Exists(shown.filter(fund=OuterRef("pk"), category__in=keys)))
    otherwise = taxonomy.rules.resolve(taxonomy.rules.otherwise)
    if otherwise and _has(taxonomy, otherwise, wanted):
        return by_model | is_ruled
    return by_model & ~is_ruled


def own_suggestions(taxonomy: Taxonomy) -> QuerySet[Suggestion]:
    """Return the model's suggestions, except those that a condition overrides."""
    return _shown(taxonomy).filter(~likely_ruled_out(taxonomy, "fund"))


def disputed_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Return the labels that differ from the suggestion shown beside them."""
    rules, suggestions = taxonomy.rules, own_suggestions(taxonomy)
    suggested = _answers(rules, keys_where(taxonomy, among=suggestions))
    labelled = _answers(rules, keys_where(taxonomy))
    # Most labels have exactly the suggested key, so only a few pairs need checking one by one.
    other = suggestions.filter(fund=OuterRef("fund"), category__in=suggested)
    labels = readable(taxonomy).filter(category__in=labelled)
    labels = labels.filter(Exists(other.exclude(category=OuterRef("category"))))
    for key, label in labelled.items():
        if agreeing := [
            k for k in suggested if k != key and not disputes(rules, suggested[k], label)
        ]:
            labels = labels.exclude(Exists(other.filter(category__in=agreeing)), category=key)
    return labels


def disputes(rules: Rules, suggested: Category, label: Category) -> bool:
    """Return whether a suggestion is neither the label nor a class under it."""
    return suggested.key != label.key and (rules.multiple or not rules.is_within(suggested, label))


def _shown(taxonomy: Taxonomy) -> QuerySet[Suggestion]:
    return Suggestion.objects.filter(fit=active_fit(taxonomy)).exclude(category="")


def _answers(rules: Rules, keys: list[str]) -> dict[str, Category]:
    return {key: answer for key in keys if (answer := rules.resolve(key))}


def _has(taxonomy: Taxonomy, answer: Category, wanted: Category) -> bool:
    if not wanted.parts:
        return not answer.parts
    return all(taxonomy.rules.is_within(answer, part) for part in wanted.parts)
