"""Cells that give a class with its parents, such as `Bond › Government`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.readers.sheets.table import SEVERAL, UNDER
from kiidweb.taxonomy.rules import Category, Rules


def with_paths(rules: Rules, cells: Iterable[str]) -> tuple[Rules, dict[str, str]]:
    """Return the rules with these paths' classes added, and each cell rewritten without paths.

    A name that lies under two parents becomes two classes: "Other (Bond)" and "Other (Equity)".
    """
    paths = {
        cell: [path.split(UNDER) for path in cell.split(SEVERAL)]
        for cell in cells
        if UNDER in cell and rules.find(cell) is None
    }
    parents: dict[str, set[str]] = defaultdict(set)
    for path in (path for several in paths.values() for path in several):
        for upper, name in zip(["", *path], path, strict=False):
            parents[spelling_key(name)].add(spelling_key(upper))

    rewritten = {}
    for cell, several in paths.items():
        ends = []
        for path in several:
            parent: Category | None = None
            for name in path:
                own = _name_under(
                    rules, parent, name, is_shared=len(parents[spelling_key(name)]) > 1
                )
                if (category := rules.named(own)) is None:
                    above = parent.key if parent else None
                    category = Category(spelling_key(own), own, imported=True, parent=above)
                    rules = replace(rules, categories=(*rules.categories, category))
                parent = category
            ends.append(own)
        rewritten[cell] = SEVERAL.join(ends)
    return rules, rewritten


def _name_under(rules: Rules, parent: Category | None, name: str, *, is_shared: bool) -> str:
    if parent is None:
        return clean_name(name)
    qualified = clean_name(f"{name} ({parent})")
    if rules.named(qualified):
        return qualified
    if (namesake := rules.named(name)) and (above := rules.parent_of(namesake)):
        return name if above == rules.resolve(parent.key) else qualified
    return (
        qualified
        if is_shared or any(rules.named(f"{name} ({c})") for c in rules.classes)
        else clean_name(name)
    )
