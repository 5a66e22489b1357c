"""One version of a taxonomy, as a value that needs no database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pydantic import TypeAdapter

from classifier.phrases import phrase_pattern
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy.classes import MAX_CLASSES, Category
from kiidweb.taxonomy.hierarchy import ClassTree
from kiidweb.taxonomy.tables import MASTER, MAX_RULES, OF_THE_FUND, CategoryRow, DecisionRule

__all__ = [
    "MAX_CLASSES",
    "MAX_KEYWORDS",
    "Category",
    "Condition",
    "Keyword",
    "KeywordFlag",
    "Link",
    "Rules",
]

MAX_KEYWORDS = 200

Link = tuple[str, str]


@dataclass(frozen=True)
class Condition:
    """Requires another taxonomy's answer to be one of `classes`.

    Both are stored by name. That survives a rename, because the old name stays as an alias.
    """

    taxonomy: str
    classes: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.taxonomy} is {' or '.join(self.classes)}"


@dataclass(frozen=True)
class Keyword:
    """A phrase that points to a class or, if `points_to` is None, is hidden from the model."""

    phrase: str
    points_to: str | None = None
    enabled: bool = True

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return phrase_pattern([self.phrase])


@dataclass(frozen=True)
class KeywordFlag:
    """A keyword in a fund's text that disagrees with its label or suggestion."""

    phrase: str
    category: Category

    @property
    def reason(self) -> str:
        dropped = ", a dropped class" if self.category.dropped else ""
        return f"“{self.phrase}” points to {self.category.name}{dropped}."


@dataclass(frozen=True)
class Rules(ClassTree):
    """All that one version of a taxonomy says: classes, links, keywords, conditions and tables."""

    drawn_links: tuple[Link, ...] = ()
    keywords: tuple[Keyword, ...] = ()
    applies_when: tuple[Condition, ...] = ()
    """The taxonomy applies only to funds that meet all of these."""
    otherwise: str | None = None
    """The key of the class that a fund gets when the taxonomy does not apply to it."""
    decision_table: tuple[DecisionRule, ...] = ()
    """The first rule that matches a share class gives its class."""
    category_table: tuple[CategoryRow, ...] = ()
    """If the classes are categories, the classes of other taxonomies that each stands for."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.keywords) > MAX_KEYWORDS:
            raise Refused(f"A taxonomy can have at most {MAX_KEYWORDS} keywords.")
        if len(self.decision_table) > MAX_RULES:
            raise Refused(f"There can be at most {MAX_RULES:,} rules.")

    def to_json(self) -> str:
        return _JSON.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    @lru_cache(maxsize=256)
    def from_json(text: str) -> "Rules":
        """Parse stored rules. The result is cached, so requests share its lookup tables."""
        return _JSON.validate_json(text)

    @cached_property
    def to_learn(self) -> tuple[Category, ...]:
        """The classes that a model must learn: all but parents and the `otherwise` class."""
        ruled = self.resolve(self.otherwise)
        return tuple(c for c in self.classes if c != ruled and not self.children(c))

    @property
    def needs_no_model(self) -> bool:
        """Whether a category table, or a rule for all other funds, decides the classes."""
        for_all_funds = (r for r in self.decision_table if not r.cells and r.gives != MASTER)
        return bool(self.category_table) or any(for_all_funds)

    @property
    def built_on(self) -> set[str | None]:
        """The keys of the classes that a merge, a parent, a split, a keyword or a table needs."""
        return {
            *(key for c in self.categories for key in (c.merged_into, c.parent, *c.split_into)),
            *(keyword.points_to for keyword in self.keywords),
            *(rule.gives for rule in self.decision_table),
            *(row.category for row in self.category_table),
        }

    @cached_property
    def rule_inputs(self) -> frozenset[str]:
        """The keys of the attributes and taxonomies that the decision table reads."""
        headings = {heading for rule in self.decision_table for heading, _ in rule.cells}
        return frozenset(map(spelling_key, headings)).difference(OF_THE_FUND)

    @cached_property
    def category_columns(self) -> frozenset[str]:
        """The keys of the taxonomies that the category table reads."""
        headings = {heading for row in self.category_table for heading, _ in row.cells}
        return frozenset(map(spelling_key, headings))

    @cached_property
    def depends_on(self) -> frozenset[str]:
        """The keys of the taxonomies and attributes that the conditions and the tables read."""
        ruling = (spelling_key(condition.taxonomy) for condition in self.applies_when)
        return frozenset((*ruling, *self.rule_inputs, *self.category_columns))

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """The near-miss links between live classes, after following merges, without duplicates."""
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

    def flags(self, text: str, key: str | None) -> list[KeywordFlag]:
        """The keywords in a text that disagree with a label or suggestion."""
        return list(self._disagreeing(text, given)) if (given := self.resolve(key)) else []

    def _disagreeing(self, text: str, given: Category) -> Iterator[KeywordFlag]:
        for keyword in self.pointers:
            target = self.follow(keyword.points_to)
            if target and keyword.pattern.search(text) and self.matches(given, [target]) is False:
                yield KeywordFlag(keyword.phrase, target)

    @cached_property
    def _links(self) -> dict[frozenset[str], Link]:
        ends = ((self.resolve(a), self.resolve(b)) for a, b in self.drawn_links)
        return {
            frozenset((a.key, b.key)): (a.key, b.key)
            for a, b in ends
            if a and b and a is not b and a.is_live and b.is_live
        }


_JSON = TypeAdapter(Rules)
