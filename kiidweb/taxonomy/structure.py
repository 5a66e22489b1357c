"""Edits of a taxonomy's structure: conditions, parents, codes, several classes and splits."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.taxonomy.classes import JOIN, MAX_LEVELS, NONE, Category, listed
from kiidweb.taxonomy.edits import (
    Add,
    BasicEdit,
    Define,
    Rename,
    clean_code,
    live_class,
    with_changed,
)
from kiidweb.taxonomy.rules import Condition, Rules
from kiidweb.taxonomy.table_edits import TableEdit

LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})?")
MOST_SIBLINGS_TO_LINK = 50


@dataclass(frozen=True)
class When:
    """Make the taxonomy apply only where others have given classes, or always if none is given."""

    applies_when: dict[str, list[str]] = field(default_factory=dict)
    otherwise: str | None = None
    action: Literal["when"] = "when"

    def apply(self, rules: Rules) -> Rules:
        conditions = {
            spelling_key(taxonomy): Condition(clean_name(taxonomy), tuple(map(clean_name, classes)))
            for taxonomy, classes in self.applies_when.items()
        }
        for condition in conditions.values():
            if not condition.classes:
                raise Refused(f"Choose at least one class of “{condition.taxonomy}”.")
        otherwise = None
        if conditions and self.otherwise:
            otherwise = rules.find(self.otherwise)
            if otherwise is None:
                rules = Add(self.otherwise).apply(rules)
                otherwise = rules.find(self.otherwise)
        return replace(rules, applies_when=tuple(conditions.values()), otherwise=otherwise)


@dataclass(frozen=True)
class SetParent:
    """Put classes under an existing or a new one. With no parent, move them to the top."""

    classes: tuple[str, ...]
    parent: str | None = None
    action: Literal["parent"] = "parent"

    def apply(self, rules: Rules) -> Rules:
        moved = [live_class(rules, name) for name in self.classes]
        if not moved:
            raise Refused("Choose at least one class to move.")
        if self.parent and rules.named(self.parent) is None:
            rules = Add(self.parent).apply(rules)
        parent = live_class(rules, self.parent) if self.parent else None
        if parent in moved:
            raise Refused(f"“{parent}” would be under itself.")
        key = parent.key if parent else None
        return with_changed(rules, *(replace(category, parent=key) for category in moved))


@dataclass(frozen=True)
class LinkSiblings:
    """Link all classes that share a parent, or only those under the parents given."""

    classes: tuple[str, ...] = ()
    action: Literal["link-siblings"] = "link-siblings"

    def apply(self, rules: Rules) -> Rules:
        parents = [live_class(rules, name) for name in dict.fromkeys(self.classes)]
        families = [rules.children(parent) for parent in parents or rules.classes]
        if max(map(len, families), default=0) > MOST_SIBLINGS_TO_LINK:
            raise Refused(f"Over {MOST_SIBLINGS_TO_LINK} siblings are too many to be near misses.")
        pairs = [(a.key, b.key) for family in families for a, b in combinations(family, 2)]
        if not pairs:
            raise Refused("No two classes share a parent. Put classes under one first.")
        new = [pair for pair in dict.fromkeys(pairs) if not rules.linked(*pair)]
        return replace(rules, drawn_links=(*rules.drawn_links, *new))


@dataclass(frozen=True)
class Describe:
    """Change a class's details. A field that is None is left as it is, and a blank clears it."""

    name: str
    code: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    parent: str | None = None
    definition: str | None = None
    to: str | None = None
    action: Literal["describe"] = "describe"

    def apply(self, rules: Rules) -> Rules:
        category = live_class(rules, self.name)
        code = category.code if self.code is None else clean_code(self.code)
        names = clean_names(dict(category.names) | {k.lower(): v for k, v in self.names.items()})
        rules = with_changed(rules, replace(category, code=code, names=names))
        if self.parent not in (None, str(rules.parent_of(category) or "")):
            rules = SetParent((category.key,), self.parent).apply(rules)
        if self.definition is not None:
            rules = Define(category.key, self.definition).apply(rules)
        if self.to is not None and self.to != category.name:
            rules = Rename(category.key, self.to).apply(rules)
        return rules


@dataclass(frozen=True)
class AllowSeveral:
    """Let a fund have several classes, or only one again."""

    multiple: bool = True
    action: Literal["multiple"] = "multiple"

    def apply(self, rules: Rules) -> Rules:
        return without_lists(replace(rules, multiple=self.multiple))


@dataclass(frozen=True)
class Split:
    """Split a class into new or existing ones. Its funds keep the old class until relabelled."""

    name: str
    classes: tuple[str, ...]
    action: Literal["split"] = "split"

    def apply(self, rules: Rules) -> Rules:
        old = live_class(rules, self.name)
        if rules.children(old):
            raise Refused(f"“{old}” has classes under it. Move them first.")
        parent = rules.parent_of(old)
        for name in self.classes:
            if rules.named(name) is None:
                rules = Add(name, parent=parent.key if parent else "").apply(rules)
        heirs = dict.fromkeys(live_class(rules, name).key for name in self.classes)
        if old.key in heirs:
            raise Refused(
                f"Give the part that stays a new name, such as “{old} (other)”: "
                f"“{old}” will mark the funds that are still to be decided."
            )
        if len(heirs) < 2:
            raise Refused(f"Name at least two classes to split “{old}” into.")
        return with_changed(rules, replace(old, split_into=tuple(heirs)))


Edit = BasicEdit | TableEdit | When | SetParent | LinkSiblings | Describe | AllowSeveral | Split


def clean_names(names: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    for language in names:
        if not LANGUAGE.fullmatch(language.lower()):
            raise Refused(f"“{language[:40]}” is not a language's code, such as “it” or “pt-br”.")
    return tuple(sorted((k.lower(), clean_name(name)) for k, name in names.items() if name.strip()))


def without_lists(rules: Rules) -> Rules:
    """Replace a class such as "Water; Climate" with its parts, if several classes are allowed.

    Its labels need no rewriting, because its key is already the key of the combination.
    """
    if not rules.multiple:
        return rules
    lists = [c for c in rules.classes if _is_list(c.name) and c.spellings == (c.name,)]
    gone = {category.key for category in lists} - rules.built_on
    rules = replace(
        rules,
        categories=tuple(c for c in rules.categories if c.key not in gone),
        drawn_links=tuple(link for link in rules.drawn_links if gone.isdisjoint(link)),
    )
    for name in (name for category in lists for name in listed(category.name)):
        if rules.named(name) is None:
            rules = Add(name).apply(rules)
    # A class that was renamed from such a list still has the list as its key. It needs a new key,
    # which can be part of a combination.
    for category in rules.classes:
        if _is_list(category.key):
            rules = _rekeyed(rules, category.key, spelling_key(category.name))
    return rules


def _rekeyed(rules: Rules, old: str, new: str) -> Rules:
    def key(given: Any) -> Any:
        return new if given == old else given

    categories = (
        replace(
            c,
            key=key(c.key),
            merged_into=key(c.merged_into),
            parent=key(c.parent),
            split_into=tuple(map(key, c.split_into)),
        )
        for c in rules.categories
    )
    return replace(
        rules,
        categories=tuple(categories),
        drawn_links=tuple((key(a), key(b)) for a, b in rules.drawn_links),
        keywords=tuple(replace(k, points_to=key(k.points_to)) for k in rules.keywords),
        otherwise=key(rules.otherwise),
        decision_table=tuple(replace(r, gives=key(r.gives)) for r in rules.decision_table),
    )


def check_structure(rules: Rules) -> None:
    """Refuse inconsistent rules. This is checked in one place, as many edits can cause it."""
    if rules.levels > MAX_LEVELS:
        raise Refused(f"A hierarchy can have at most {MAX_LEVELS} levels.")
    owners: dict[str, Category] = {}
    for category in rules.categories:
        for name in (*category.spellings, *category.other_names):
            if (owner := owners.setdefault(spelling_key(name), category)) is not category:
                raise Refused(f"“{name}” would stand for both “{owner}” and “{category}”.")
        if category.split_into:
            _check_split(rules, category)
    for category in rules.classes if rules.multiple else ():
        if name := next(filter(_is_list, (category.name, *category.other_names)), ""):
            raise Refused(
                f"With several classes, “{JOIN}” separates them and “{NONE}” says that none "
                f"applies, so no class can be called “{name}”. Rename it."
            )
    if rules.multiple and rules.category_table:
        raise Refused("A taxonomy with a category table gives each share class only one category.")
    if rules.otherwise and not rules.can_give(rules.otherwise):
        raise Refused(
            f"“{rules.name_of(rules.otherwise)}” is the class that funds get where the taxonomy "
            "does not apply, so it must stay a class. Change the condition first."
        )


def _check_split(rules: Rules, category: Category) -> None:
    try:
        heirs = rules.heirs(category)
    except RecursionError:
        raise Refused(f"“{category}” would be split into itself.") from None
    if not heirs:
        raise Refused(f"“{category}” would be split into nothing. Bring it back first.")


def _is_list(name: str) -> bool:
    return JOIN in spelling_key(name) or spelling_key(name) == NONE
