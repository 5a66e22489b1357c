"""Comparing two methodologies, so that an edit derives only the funds that it can affect."""

from collections.abc import Hashable

from kiidweb.corpus.derivation import Methodology
from kiidweb.taxonomy.scheme import Scheme


def can_affect_every_fund(before: Methodology, after: Methodology) -> bool:
    """Whether an edit changes something that any fund may depend on, whatever its labels."""
    if _conditions(before.scheme) != _conditions(after.scheme):
        return True
    has_tables = before.has_tables or after.has_tables
    return has_tables and _read_by_tables(before.scheme) != _read_by_tables(after.scheme)


def affects_label(before: Methodology, after: Methodology, taxonomy_id: int, key: str) -> bool:
    """Whether an edit can change the outcomes of the funds that have this label."""
    return _meaning(before, taxonomy_id, key) != _meaning(after, taxonomy_id, key)


def _conditions(scheme: Scheme) -> object:
    """Return which taxonomies each one depends on, and its class where it does not apply."""
    return {
        key: (
            (otherwise := scheme.otherwise(key)) and otherwise.key,
            {ruling: scheme.meets_when_ruled_out(key, ruling) for ruling in wanted},
        )
        for key, wanted in scheme.conditions.items()
        if wanted
    }


def _read_by_tables(scheme: Scheme) -> object:
    """Return everything that can change a class which a rule or a category table gave.

    No label shows which funds have such a class. The rules themselves are compared one by one,
    in `selectors/previews.py`.
    """
    classes_in_conditions = {
        (key, ruling, category.key)
        for key, wanted in scheme.conditions.items()
        for ruling in wanted
        for category in wanted[ruling]
    }
    parents_merges_and_splits = {
        (key, c.key, c.parent, c.merged_into, c.dropped, c.split_into)
        for key, rules in scheme.rules.items()
        for c in rules.categories
        if c.parent or not c.is_live
    }
    with_several_classes = {key for key, rules in scheme.rules.items() if rules.multiple}
    category_tables = {key: table.signature for key, table in scheme.category_tables.items()}
    return classes_in_conditions, parents_merges_and_splits, with_several_classes, category_tables


def _meaning(methodology: Methodology, taxonomy_id: int, key: str) -> Hashable:
    """Return the class that a label is delivered as, and which conditions that class meets."""
    if (taxonomy := methodology.by_id.get(taxonomy_id)) is None:
        return None
    answer, scheme = taxonomy.rules.resolve(key), methodology.scheme
    dependents = (other for other, wanted in scheme.conditions.items() if taxonomy.key in wanted)
    return (
        answer and (answer.key, answer.is_live),
        frozenset((other, scheme.meets(other, taxonomy.key, answer)) for other in dependents),
    )
