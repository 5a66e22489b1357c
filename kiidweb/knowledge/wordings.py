"""Collecting the words that describe each class: its names, definition and keywords."""

from classifier.prior.meanings import Meanings
from classifier.prior.understanding import ClassWording
from kiidweb.taxonomy.rules import Category, Rules


def wordings_of(rules: Rules) -> dict[str, ClassWording]:
    """Return each class's wording by key, leaving out the `otherwise` class of a condition."""
    ruled = rules.resolve(rules.otherwise)
    return {c.key: _wording(c, rules) for c in rules.classes if c != ruled}


def without_needless_parents(meanings: Meanings, rules: Rules) -> Meanings:
    """Drop each parent class whose meaning is empty, or is the same as one of its children's."""

    def is_needed(category: Category) -> bool:
        own = meanings[category.key].concepts
        under = [meanings[c.key] for c in rules.children(category) if c.key in meanings]
        return not under or (bool(own) and all(child.concepts != own for child in under))

    return {c.key: meanings[c.key] for c in rules.classes if c.key in meanings and is_needed(c)}


def _wording(category: Category, rules: Rules) -> ClassWording:
    merged = (c.name for c in rules.categories if c != category and rules.follow(c.key) == category)
    return ClassWording(
        names=[category.name, *dict(category.names).values()],
        merged=list(merged),
        definition=category.definition,
        keywords=[k.phrase for k in rules.pointers if rules.resolve(k.points_to) == category],
        parents=[parent.name for parent in rules.path(category)[:-1]],
    )
