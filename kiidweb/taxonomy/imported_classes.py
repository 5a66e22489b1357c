"""The classes that imports add, and how they survive an undo, a restore or a rules file."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.taxonomy.classes import listed
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.structure import without_lists


def with_imported(rules: Rules, names: Iterable[str], like: Rules | None = None) -> Rules:
    """Add a class for each name that is not known yet in any spelling.

    A new class takes its parent from the class of the same name in `like`.
    """
    new: dict[str, Category] = {}
    if rules.multiple:
        names = (part for cell in names if rules.find(cell) is None for part in listed(cell))
    for name in map(clean_name, names):
        if rules.find(name) is None:
            model = like.named(name) if like else None
            parent = model.parent if model else None
            new.setdefault(
                key := spelling_key(name), Category(key, name, imported=True, parent=parent)
            )
    return replace(rules, categories=(*rules.categories, *new.values()))


def without_imported(rules: Rules, keys: Collection[str]) -> Rules:
    """Remove the classes that an import added, except those that an expert has edited or used."""
    linked = (rules.find(end) for link in rules.drawn_links for end in link)
    built_on = {*rules.built_on, *linked, rules.otherwise}

    def is_untouched(c: Category) -> bool:
        as_imported = Category(
            c.key, c.name, imported=True, parent=c.parent if c.parent in keys else None
        )
        return c == as_imported and c.key not in built_on

    kept = tuple(c for c in rules.categories if not (c.key in keys and is_untouched(c)))
    # Repeat, because an imported parent can be removed only after its children.
    return (
        rules
        if kept == rules.categories
        else without_imported(replace(rules, categories=kept), keys)
    )


def carry_over(current: Rules, target: Rules, in_use: Collection[str]) -> Rules:
    """Return the target rules, with any missing class that an import added or a label uses.

    Such a class comes back as a live one, since the target does not say that it was merged or
    dropped. It stays under its parent, because otherwise a condition on that parent would rule out
    its funds.
    """
    categories = {category.key: category for category in target.categories}
    in_use = {part for key in in_use for part in (key, *listed(key))} if target.multiple else in_use
    for old in current.categories:
        needed = {*in_use, old.key} if old.imported else in_use
        lacking = [name for name in old.spellings if not target.is_key(spelling_key(name))]
        lost = [name for name in lacking if spelling_key(name) in needed]
        if not lost:
            continue
        if heir := next(filter(None, map(target.named, old.spellings)), None):
            aliases = (*categories[heir.key].aliases, *lost)
            categories[heir.key] = replace(categories[heir.key], aliases=aliases)
        else:
            above = [each.key for each in current.path(old)[:-1] if target.is_key(each.key)]
            kept = Category(old.key, old.name, old.definition, old.aliases, imported=old.imported)
            categories[old.key] = replace(kept, parent=above[-1] if above else None)
    return without_lists(replace(target, categories=tuple(categories.values())))
