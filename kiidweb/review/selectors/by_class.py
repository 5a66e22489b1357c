"""Finding funds by class, as the reader has it: a parent takes in the classes under it."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Label
from kiidweb.corpus.selectors.conditions import NO_FUND, keys_where, ruled_out
from kiidweb.corpus.selectors.labels import readable
from kiidweb.runs.models import Suggestion
from kiidweb.runs.selectors.shown import shown_suggestions
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules


def class_named(taxonomy: Taxonomy, name: str) -> Category:
    if category := taxonomy.rules.resolve(taxonomy.rules.find(name)):
        return category
    raise Refused(f"{taxonomy} has no class “{name}”.")


def labels_within(taxonomy: Taxonomy, wanted: Category) -> QuerySet[Label]:
    keys = keys_where(taxonomy, lambda answer: _has(taxonomy, answer, wanted))
    return readable(taxonomy).filter(category__in=keys)


def suggestions_within(taxonomy: Taxonomy, wanted: Category) -> QuerySet[Suggestion]:
    own = own_suggestions(taxonomy)
    keys = keys_where(taxonomy, lambda answer: _has(taxonomy, answer, wanted), own, "shown")
    return own.filter(shown__in=keys)


def ruled_within(taxonomy: Taxonomy, wanted: Category, *, suggested: bool = False) -> Q:
    """The funds to which a rule gives the class, by their labels or by their suggestions too."""
    ruled = taxonomy.rules.resolve(taxonomy.rules.otherwise)
    if ruled is None or not _has(taxonomy, ruled, wanted):
        return NO_FUND
    return ruled_out(taxonomy, guesses=shown_suggestions if suggested else None)


def own_suggestions(taxonomy: Taxonomy) -> QuerySet[Any]:
    """Those whose place no rule takes."""
    is_ruled = ruled_out(taxonomy, "fund", guesses=shown_suggestions)
    return shown_suggestions(taxonomy).filter(~is_ruled)


def disputed_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    """Those that the suggestion shown beside them disputes."""
    rules, suggestions = taxonomy.rules, own_suggestions(taxonomy)
    suggested = _answers(rules, keys_where(taxonomy, among=suggestions, column="shown"))
    labelled = _answers(rules, keys_where(taxonomy))
    # Most agree by their very key, which leaves few pairs to spell out.
    other = suggestions.filter(fund=OuterRef("fund"), shown__in=suggested)
    labels = readable(taxonomy).filter(category__in=labelled)
    labels = labels.filter(Exists(other.exclude(shown=OuterRef("category"))))
    for key, label in labelled.items():
        if agreeing := [
            k for k in suggested if k != key and not disputes(rules, suggested[k], label)
        ]:
            labels = labels.exclude(Exists(other.filter(shown__in=agreeing)), category=key)
    return labels


def disputes(rules: Rules, suggested: Category, label: Category) -> bool:
    """Whether a suggestion is another answer: neither the label, nor a class under it."""
    return suggested.key != label.key and (rules.multiple or not rules.is_within(suggested, label))


def _answers(rules: Rules, keys: list[str]) -> dict[str, Category]:
    return {key: answer for key in keys if (answer := rules.resolve(key))}


def _has(taxonomy: Taxonomy, answer: Category, wanted: Category) -> bool:
    if not wanted.parts:
        return not answer.parts
    return all(taxonomy.rules.is_within(answer, part) for part in wanted.parts)
