"""One version of a taxonomy, as a value that needs no database.

Labels and suggestions store a class's key and are never rewritten. Whoever reads one asks the
current rules what that key stands for today, which is why every edit can be undone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import TypeAdapter

from classifier.phrases import phrase_pattern
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key

MAX_CLASSES = 500
MAX_KEYWORDS = 200

Link = tuple[str, str]


@dataclass(frozen=True)
class Category:
    """A class. Its key is that of its first spelling; a rename keeps the old name as an alias."""

    key: str
    name: str
    definition: str = ""
    aliases: tuple[str, ...] = ()
    merged_into: str | None = None
    dropped: bool = False
    imported: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def is_live(self) -> bool:
        return self.merged_into is None and not self.dropped

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)


@dataclass(frozen=True)
class Keyword:
    """A guardrail. It points to a class or, pointing to none, hides its phrase from the model."""

    phrase: str
    points_to: str | None = None
    enabled: bool = True

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return phrase_pattern([self.phrase])


@dataclass(frozen=True)
class Flag:
    """A keyword in a fund's text that disagrees with its label or suggestion."""

    phrase: str
    category: Category

    @property
    def reason(self) -> str:
        dropped = ", a dropped class" if self.category.dropped else ""
        return f"“{self.phrase}” points to {self.category.name}{dropped}."


@dataclass(frozen=True)
class Rules:
    categories: tuple[Category, ...] = ()
    drawn_links: tuple[Link, ...] = ()
    keywords: tuple[Keyword, ...] = ()

    def __post_init__(self) -> None:
        if len(self.categories) > MAX_CLASSES:
            raise Refused(f"A taxonomy can have at most {MAX_CLASSES} classes.")
        if len(self.keywords) > MAX_KEYWORDS:
            raise Refused(f"A taxonomy can have at most {MAX_KEYWORDS} keywords.")

    def to_json(self) -> str:
        return _JSON.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    @lru_cache(maxsize=256)
    def from_json(text: str) -> "Rules":
        """Cached, so that requests share one value with its indexes and compiled keywords."""
        return _JSON.validate_json(text)

    @cached_property
    def classes(self) -> tuple[Category, ...]:
        """The classes that a fund can be given, in their order."""
        return tuple(category for category in self.categories if category.is_live)

    def named(self, name: str) -> Category | None:
        """The class with this name, alias or key in any spelling, even if merged or dropped."""
        return self._by_key.get(name) or self._by_key.get(spelling_key(name))

    def find(self, name: str) -> str | None:
        """The key to store for a name, before merges and drops, so that they can be undone."""
        category = self.named(name)
        return category.key if category else None

    def follow(self, key: str | None) -> Category | None:
        """Where a key ends up after merges, which may be a dropped class."""
        category = self._by_key.get(key or "")
        while category and category.merged_into:
            category = self._by_key[category.merged_into]
        return category

    def resolve(self, key: str | None) -> Category | None:
        """The live class that a stored key stands for; None if it is dropped or unknown."""
        category = self.follow(key)
        return None if category is None or category.dropped else category

    def members(self, key: str) -> list[str]:
        """Every stored key that stands for the same live class as this one."""
        target = self.resolve(key)
        return [stored for stored in self.live_keys if self.resolve(stored) is target]

    @cached_property
    def live_keys(self) -> tuple[str, ...]:
        """Every stored key that stands for a live class."""
        return tuple(key for key in self._by_key if self.resolve(key))

    def name_of(self, key: str) -> str:
        """The key's own name, for history: merges are not followed, and nothing fails."""
        category = self._by_key.get(key)
        return category.name if category else key

    def former_names(self, key: str) -> list[str]:
        """The aliases and merged names that land in this class."""
        target = self.follow(key)
        sources = (c for c in self.categories if self.follow(c.key) is target)
        return [name for c in sources for name in (c.aliases if c is target else c.spellings)]

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """Near-miss links between live classes, each once, carried through merges."""
        return tuple(self._links.values())

    def linked(self, a: str, b: str) -> bool:
        first, second = self.resolve(a), self.resolve(b)
        return bool(first and second and frozenset((first.key, second.key)) in self._links)

    @cached_property
    def suppressed(self) -> tuple[str, ...]:
        """Phrases that this taxonomy's model must not see."""
        return tuple(k.phrase for k in self.keywords if k.enabled and k.points_to is None)

    @cached_property
    def pointers(self) -> tuple[Keyword, ...]:
        """Keywords that are switched on and point to a class."""
        return tuple(k for k in self.keywords if k.enabled and k.points_to is not None)

    def flags(self, text: str, key: str | None) -> list[Flag]:
        """The keywords in a text that disagree with a label or suggestion."""
        return list(self._disagreeing(text, given)) if (given := self.resolve(key)) else []

    def _disagreeing(self, text: str, given: Category) -> Iterator[Flag]:
        for keyword in self.pointers:
            target = self.follow(keyword.points_to)
            if target and target is not given and keyword.pattern.search(text):
                yield Flag(keyword.phrase, target)

    @cached_property
    def _by_key(self) -> dict[str, Category]:
        # An alias's key counts too: a loaded file may join two classes that both have labels.
        return {spelling_key(name): c for c in self.categories for name in c.spellings}

    @cached_property
    def _links(self) -> dict[frozenset[str], Link]:
        ends = ((self.resolve(a), self.resolve(b)) for a, b in self.drawn_links)
        return {
            frozenset((a.key, b.key)): (a.key, b.key) for a, b in ends if a and b and a is not b
        }


_JSON = TypeAdapter(Rules)
