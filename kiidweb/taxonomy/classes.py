"""A taxonomy's classes, and which class a stored key stands for today.

Labels and suggestions store a class's key, and an edit of the taxonomy never rewrites them. The key
is resolved against the current classes when it is read, which is why every edit can be undone.

Even where a fund may have several classes, its label is one key and resolves to one `Category`,
which is then a `Combination`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from classifier.combinations import JOIN, NONE, joined
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key

__all__ = ["JOIN", "MAX_CLASSES", "MAX_LEVELS", "NONE", "Category", "ClassList", "joined", "listed"]

MAX_CLASSES = 500
MAX_LEVELS = 6


@dataclass(frozen=True)
class Category:
    """A class of a taxonomy. It is called `Category` because `class` is a keyword.

    The key comes from the class's first name and never changes. A rename keeps the old name as an
    alias.
    """

    key: str
    name: str
    definition: str = ""
    aliases: tuple[str, ...] = ()
    merged_into: str | None = None
    dropped: bool = False
    imported: bool = False
    code: str = ""
    names: tuple[tuple[str, str], ...] = ()
    """The class's names in other languages, as (language, name) pairs."""
    parent: str | None = None
    split_into: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    @property
    def is_live(self) -> bool:
        """Whether a fund can be given this class: it was not merged, dropped or split."""
        return self.merged_into is None and not self.dropped and not self.split_into

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def other_names(self) -> tuple[str, ...]:
        """The code and the translated names. A class can be looked up by them, like its name."""
        return tuple(filter(None, (self.code, *dict(self.names).values())))

    @property
    def parts(self) -> tuple["Category", ...]:
        return (self,)

    def written(self, style: str = "") -> str:
        """Return the code or the translation that `style` asks for, or the name if it has none."""
        return (self.code if style == "code" else dict(self.names).get(style)) or self.name


@dataclass(frozen=True)
class Combination(Category):
    """One answer made of several classes, or of none, where a taxonomy allows several."""

    members: tuple[Category, ...] = ()

    @property
    def is_live(self) -> bool:
        return all(member.is_live for member in self.members)

    @property
    def parts(self) -> tuple[Category, ...]:
        return self.members

    def written(self, style: str = "") -> str:
        return f"{JOIN} ".join(member.written(style) for member in self.members) or NONE


def listed(cell: str) -> list[str]:
    """Split a cell or a key that lists several classes into its names or keys."""
    return [part.strip() for part in cell.split(JOIN) if spelling_key(part) not in ("", NONE)]


@dataclass(frozen=True)
class ClassList:
    """A taxonomy's classes, including retired ones, with lookups by name and by key."""

    categories: tuple[Category, ...] = ()
    multiple: bool = False

    def __post_init__(self) -> None:
        if len(self.categories) > MAX_CLASSES:
            raise Refused(f"A taxonomy can have at most {MAX_CLASSES} classes.")

    @cached_property
    def classes(self) -> tuple[Category, ...]:
        """The classes that a fund can be given, in their order."""
        return tuple(category for category in self.categories if category.is_live)

    @cached_property
    def has_splits(self) -> bool:
        return any(category.split_into for category in self.categories)

    def named(self, name: str) -> Category | None:
        """Return the class with this name, alias, key or code in any spelling, even if retired."""
        key = spelling_key(name)
        return self._by_key.get(name) or self._by_key.get(key) or self._by_other_name.get(key)

    def is_key(self, key: str) -> bool:
        return key in self._by_key

    def find(self, name: str) -> str | None:
        """Return the key to store for a name or a cell, or None if it names no class.

        Merges and drops are not followed, so that undoing them gives the fund its own class back.
        """
        if category := self._in_cell(name):
            return category.key
        if not self.multiple or not (listed(name) or spelling_key(name) == NONE):
            return None
        parts = [self._in_cell(part) for part in listed(name)]
        return joined(part.key for part in parts if part) if all(parts) else None

    def follow(self, key: str | None) -> Category | None:
        """Return the class that a key leads to after merges. That class may have been dropped."""
        if not key:
            return None
        category = self._by_key.get(key)
        if category is None and self.multiple:
            return self._combined(key)
        while category and category.merged_into:
            category = self._by_key[category.merged_into]
        return category

    def resolve(self, key: str | None) -> Category | None:
        """Return the class that a stored key stands for today, or None if it is dropped or unknown.

        A class that was split resolves to itself, but is not live: its funds wait for a decision.
        """
        category = self.follow(key)
        return None if category is None or category.dropped else category

    def can_give(self, key: str) -> bool:
        """Whether a fund can be given this answer today."""
        parts = listed(key) if self.multiple and key not in self._by_key else [key]
        found = [self.resolve(each) for each in (key, *parts)]
        return all(answer and answer.is_live for answer in found)

    def same(self, a: str | None, b: str | None) -> bool:
        """Return whether two stored keys stand for the same answer today."""
        return a == b or ((first := self.follow(a)) is not None and first == self.follow(b))

    def answers(self, keys: Iterable[str]) -> tuple[Category, ...]:
        """Return the live classes, then any combinations and split classes among these keys."""
        found = filter(None, map(self.resolve, sorted(set(keys))))
        return tuple(dict.fromkeys((*self.classes, *found)))

    def members(self, key: str) -> list[str]:
        """Return this class's key, and the keys of its aliases and of classes merged into it."""
        target = self.resolve(key)
        return [stored for stored in self.live_keys if self.resolve(stored) is target]

    def absorbed_by(self, key: str) -> frozenset[str]:
        """The stored keys of the classes that are merged into this one, directly or in steps."""
        category = self._by_key.get(key)
        return self._absorbed.get(category.key if category else key, frozenset())

    @cached_property
    def _absorbed(self) -> dict[str, frozenset[str]]:
        found: dict[str, frozenset[str]] = {}
        for key, category in self._by_key.items():
            while category.merged_into:
                category = self._by_key[category.merged_into]
                found[category.key] = found.get(category.key, frozenset()) | {key}
        return found

    @cached_property
    def live_keys(self) -> tuple[str, ...]:
        """Every key, including old ones, that resolves to a single class that is not dropped."""
        return tuple(key for key in self._by_key if self.resolve(key))

    def name_of(self, key: str) -> str:
        """Return a key's name without following merges, or the key itself if it is unknown."""
        if category := self._by_key.get(key):
            return category.name
        parts = [self._by_key.get(part) for part in listed(key)]
        return self.combine(filter(None, parts)).name if parts and all(parts) else key

    def former_names(self, key: str) -> list[str]:
        """Return a class's aliases, and the names of the classes that were merged into it."""
        target = self.follow(key)
        sources = (c for c in self.categories if self.follow(c.key) is target)
        return [name for c in sources for name in (c.aliases if c is target else c.spellings)]

    def combine(self, classes: Iterable[Category]) -> Category:
        keys = {category.key for category in classes}
        if len(keys) == 1:
            return self._by_key[keys.pop()]
        members = tuple(category for category in self.categories if category.key in keys)
        name = f"{JOIN} ".join(member.name for member in members)
        return Combination(joined(keys), name or NONE, members=members)

    def _in_cell(self, name: str) -> Category | None:
        """Find the class for a cell, allowing for a spreadsheet that saved the code 011 as 11."""
        if (category := self.named(name)) or not name.isdecimal():
            return category
        coded = [c for c in self.categories if c.code and c.code.lstrip("0") == name.lstrip("0")]
        return coded[0] if len(coded) == 1 else None

    def _combined(self, key: str) -> Category | None:
        """Resolve the key of a combination, leaving out any of its classes that were dropped."""
        if key not in self._combinations:
            parts = listed(key)
            known = all(part in self._by_key for part in parts)
            found = list(filter(None, map(self.resolve, parts))) if known else []
            self._combinations[key] = self.combine(found) if found or key == NONE else None
        return self._combinations[key]

    @cached_property
    def _combinations(self) -> dict[str, Category | None]:
        return {}

    @cached_property
    def _by_key(self) -> dict[str, Category]:
        # Aliases are keys too, because a rules file may turn a class that has labels into an alias
        # of another.
        return {spelling_key(name): c for c in self.categories for name in c.spellings}

    @cached_property
    def _by_other_name(self) -> dict[str, Category]:
        return {spelling_key(name): c for c in self.categories for name in c.other_names}
