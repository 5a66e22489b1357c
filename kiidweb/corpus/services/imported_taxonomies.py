"""Adding the taxonomies and classes that an import brings, and taking them back with it."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from django.db import transaction

from kiidweb.accounts.models import User
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.services.taxonomy_versions import append_version, lock_taxonomy, summary_of
from kiidweb.taxonomy import selectors
from kiidweb.taxonomy.imported_classes import with_imported, without_imported
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.structure import When
from kiidweb.taxonomy.table_edits import without_input

Kind, State = TaxonomyVersion.Kind, Taxonomy.State


@transaction.atomic
def publish_import(
    *,
    taxonomy: Taxonomy,
    names: Iterable[str],
    by: User | None,
    why: str = "",
    like: Rules | None = None,
) -> list[str]:
    """Add the classes that a file brings, and show a staged taxonomy. Returns the new keys.

    `like` gives the new classes their parents, and says if a new taxonomy allows several classes.
    """
    lock_taxonomy(taxonomy)
    before = taxonomy.rules
    rules = with_imported(before, names, like)
    if taxonomy.state == State.STAGED:
        rules = replace(rules, multiple=True) if like and like.multiple else rules
        taxonomy.state = State.LIVE
        append_version(taxonomy, rules, Kind.CREATED, "Created by an import", by, why)
    elif rules != before:
        append_version(taxonomy, rules, Kind.IMPORT, summary_of(before, rules), by, why)
    return [category.key for category in rules.categories[len(before.categories) :]]


@transaction.atomic
def take_back_classes(
    *, taxonomy: Taxonomy, keys: Collection[str], by: User | None, why: str = ""
) -> None:
    """Remove classes that an undone import brought and that no label uses any more."""
    lock_taxonomy(taxonomy)
    needed = selectors.scheme_of(selectors.visible_taxonomies()).classes_needed(taxonomy.key)
    rules = without_imported(taxonomy.rules, set(keys) - needed)
    if rules != taxonomy.rules:
        append_version(taxonomy, rules, Kind.IMPORT, summary_of(taxonomy.rules, rules), by, why)


@transaction.atomic
def take_back_taxonomy(*, taxonomy: Taxonomy, by: User | None, why: str = "") -> None:
    """Empty and hide a taxonomy that an undone import created. Its name is free again."""
    lock_taxonomy(taxonomy)
    for other in selectors.dependents_of(taxonomy):
        lock_taxonomy(other)
        kept = {c.taxonomy: list(c.classes) for c in other.rules.applies_when}
        kept = {name: kept[name] for name in kept if spelling_key(name) != taxonomy.key}
        rules = without_input(When(kept, other.rules.otherwise).apply(other.rules), taxonomy.key)
        append_version(other, rules, Kind.IMPORT, summary_of(other.rules, rules), by, why)
    taxonomy.state = State.STAGED
    append_version(taxonomy, Rules(), Kind.IMPORT, "Taken back with its import", by, why)
