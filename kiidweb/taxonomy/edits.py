"""The edits that an expert can make to a taxonomy.

Each edit's `apply` returns new rules or raises Refused. The pages, the API and the command all
build these same values, and may name a class in any spelling.
"""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Literal

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, clean_text, spelling_key
from kiidweb.taxonomy.rules import Category, Keyword, Rules

MAX_DEFINITION_LENGTH = 2000
MAX_CODE_LENGTH = 40


@dataclass(frozen=True)
class Add:
    """Add a class. If `parent` is given, put it under that class, which is added if it is new."""

    name: str
    definition: str = ""
    parent: str = ""
    code: str = ""
    action: Literal["add"] = "add"

    def apply(self, rules: Rules) -> Rules:
        if self.parent and rules.named(self.parent) is None:
            rules = Add(self.parent).apply(rules)
        name = free_name(rules, self.name)
        category = Category(
            spelling_key(name),
            name,
            clean_definition(self.definition),
            code=clean_code(self.code),
            parent=live_class(rules, self.parent).key if self.parent else None,
        )
        return replace(rules, categories=(*rules.categories, category))


@dataclass(frozen=True)
class Define:
    """Write a class's definition."""

    name: str
    definition: str
    action: Literal["define"] = "define"

    def apply(self, rules: Rules) -> Rules:
        definition = clean_definition(self.definition)
        return with_changed(rules, replace(live_class(rules, self.name), definition=definition))


@dataclass(frozen=True)
class Rename:
    """Rename a class. The old name stays as an alias."""

    name: str
    to: str
    action: Literal["rename"] = "rename"

    def apply(self, rules: Rules) -> Rules:
        category = live_class(rules, self.name)
        name = free_name(rules, self.to, owner=category)
        aliases = tuple(s for s in category.spellings if spelling_key(s) != spelling_key(name))
        return with_changed(rules, replace(category, name=name, aliases=aliases))


@dataclass(frozen=True)
class Merge:
    """Merge classes into one of them, into another, or into a new one under their parent."""

    classes: tuple[str, ...]
    into: str
    action: Literal["merge"] = "merge"

    def apply(self, rules: Rules) -> Rules:
        sources = [live_class(rules, name) for name in self.classes]
        if rules.named(self.into) is None:
            rules = Add(self.into, parent=_common_parent(rules, sources)).apply(rules)
        target = known_class(rules, self.into)
        if target.merged_into and (end := rules.follow(target.key)) in sources:
            raise Refused(
                f"“{target}” was merged into “{end}”, so this would be a cycle of merges."
            )
        target = live_class(rules, self.into)
        moved = [replace(source, merged_into=target.key) for source in sources if source != target]
        if not moved:
            raise Refused(f"Choose at least one other class to merge into “{target}”.")
        return with_changed(rules, *moved)


@dataclass(frozen=True)
class Drop:
    """Drop, or archive, classes. Their funds go back to the queue."""

    classes: tuple[str, ...]
    action: Literal["drop"] = "drop"

    def apply(self, rules: Rules) -> Rules:
        if not self.classes:
            raise Refused("Choose at least one class to drop.")
        return with_changed(
            rules, *(replace(live_class(rules, name), dropped=True) for name in self.classes)
        )


@dataclass(frozen=True)
class BringBack:
    """Make a merged, dropped or split class a class again, with the funds that it had."""

    name: str
    action: Literal["bring-back"] = "bring-back"

    def apply(self, rules: Rules) -> Rules:
        category = known_class(rules, self.name)
        if category.is_live:
            raise Refused(f"“{category}” is neither merged nor dropped.")
        return with_changed(
            rules, replace(category, merged_into=None, dropped=False, split_into=())
        )


@dataclass(frozen=True)
class Link:
    """Count a confusion of two classes as a near miss."""

    classes: tuple[str, ...]
    action: Literal["link"] = "link"

    def apply(self, rules: Rules) -> Rules:
        a, b = _two(rules, self.classes)
        if rules.linked(a.key, b.key):
            raise Refused(f"“{a}” and “{b}” are already linked.")
        return replace(rules, drawn_links=(*rules.drawn_links, (a.key, b.key)))


@dataclass(frozen=True)
class Unlink:
    """Remove the link between two classes."""

    classes: tuple[str, ...]
    action: Literal["unlink"] = "unlink"

    def apply(self, rules: Rules) -> Rules:
        a, b = _two(rules, self.classes)
        if not rules.linked(a.key, b.key):
            raise Refused(f"“{a}” and “{b}” are not linked.")
        return _without_links_among(rules, [a, b])


@dataclass(frozen=True)
class Scale:
    """Put classes in order and link each to the next, replacing any other links among them."""

    classes: tuple[str, ...]
    action: Literal["scale"] = "scale"

    def apply(self, rules: Rules) -> Rules:
        steps = [live_class(rules, name) for name in self.classes]
        if len(steps) < 2 or len(set(steps)) < len(steps):
            raise Refused("A scale has two or more classes, each of them once.")
        in_order = iter(steps)
        kept = _without_links_among(rules, steps).drawn_links
        return replace(
            rules,
            categories=tuple(next(in_order) if c in steps else c for c in rules.categories),
            drawn_links=(*kept, *pairwise(step.key for step in steps)),
        )


@dataclass(frozen=True)
class SetKeyword:
    """Add or change a keyword. If it points to no class, its phrase is hidden from the model."""

    phrase: str
    points_to: str | None = None
    enabled: bool = True
    action: Literal["keyword"] = "keyword"

    def apply(self, rules: Rules) -> Rules:
        keywords = {k.phrase.casefold(): k for k in (*rules.keywords, self.keyword(rules))}
        return replace(rules, keywords=tuple(keywords.values()))

    def keyword(self, rules: Rules) -> Keyword:
        phrase = clean_name(self.phrase)
        if not any(character.isalnum() for character in phrase):
            raise Refused("A keyword is a word or a phrase, not punctuation alone.")
        target = known_class(rules, self.points_to).key if self.points_to else None
        return Keyword(phrase, target, self.enabled)


@dataclass(frozen=True)
class RemoveKeyword:
    """Remove a keyword."""

    phrase: str
    action: Literal["remove-keyword"] = "remove-keyword"

    def apply(self, rules: Rules) -> Rules:
        phrase = clean_name(self.phrase)
        kept = tuple(k for k in rules.keywords if k.phrase.casefold() != phrase.casefold())
        if kept == rules.keywords:
            raise Refused(f"There is no keyword “{phrase}”.")
        return replace(rules, keywords=kept)


ClassEdit = Add | Define | Rename | Merge | Drop | BringBack
BasicEdit = ClassEdit | Link | Unlink | Scale | SetKeyword | RemoveKeyword


def clean_definition(text: str) -> str:
    return clean_text(text, MAX_DEFINITION_LENGTH)


def clean_code(code: str) -> str:
    return clean_text(code, MAX_CODE_LENGTH)


def known_class(rules: Rules, name: str) -> Category:
    """Return the class with this name, even a retired one, or refuse with a likely spelling."""
    name = clean_name(name)
    if category := rules.named(name):
        return category
    close = get_close_matches(name, [category.name for category in rules.classes], n=1)
    hint = f" Did you mean “{close[0]}”?" if close else ""
    raise Refused(f"There is no class “{name}”.{hint}")


def live_class(rules: Rules, name: str) -> Category:
    """Return the class with this name, or refuse if it is unknown, merged, dropped or split."""
    category = known_class(rules, name)
    if category.merged_into:
        raise Refused(f"“{category}” was merged into “{rules.follow(category.key)}”.")
    if category.dropped:
        raise Refused(f"“{category}” was dropped. Bring it back first.")
    if category.split_into:
        raise Refused(f"“{category}” was split. Bring it back first.")
    return category


def _common_parent(rules: Rules, classes: list[Category]) -> str:
    """The key of the lowest class that is above all of these, or blank if none is."""
    levels = zip(*(rules.path(category)[:-1] for category in classes), strict=False)
    shared = [level[0].key for level in levels if len(set(level)) == 1]
    return shared[-1] if shared else ""


def _two(rules: Rules, names: tuple[str, ...]) -> tuple[Category, Category]:
    if len(names) != 2:
        raise Refused("A link joins exactly two classes.")
    a, b = (live_class(rules, name) for name in names)
    if a == b:
        raise Refused(f"“{a}” cannot be linked to itself.")
    return a, b


def free_name(rules: Rules, name: str, owner: Category | None = None) -> str:
    """Return the cleaned name, or refuse if a class other than `owner` already has it."""
    name = clean_name(name)
    holder = rules.named(name)
    if holder and holder != owner:
        end = rules.follow(holder.key)
        kind = "class" if rules.resolve(holder.key) else "dropped class"
        raise Refused(f"The name “{name}” is already in use, by the {kind} “{end}”.")
    return name


def with_changed(rules: Rules, *changed: Category) -> Rules:
    by_key = {category.key: category for category in changed}
    return replace(rules, categories=tuple(by_key.get(c.key, c) for c in rules.categories))


def _without_links_among(rules: Rules, classes: list[Category]) -> Rules:
    def joins_two_of_them(a: Category | None, b: Category | None) -> bool:
        return a != b and a in classes and b in classes

    kept = (link for link in rules.drawn_links if not joins_two_of_them(*map(rules.resolve, link)))
    return replace(rules, drawn_links=tuple(kept))
