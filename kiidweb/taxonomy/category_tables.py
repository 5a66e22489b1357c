"""Which categories of a table fit a fund's classes, and which classes a category implies.

A set of rows is an integer with one bit per row. A category has several rows once others have been
merged into it, and it fits a fund if any of those rows does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy.classes import JOIN
from kiidweb.taxonomy.decision_tables import places_in
from kiidweb.taxonomy.edits import known_class
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.tables import CategoryRow

Allowed = Mapping[str, tuple[Category, ...]]
"""The classes that a category allows, by taxonomy key. A missing taxonomy allows any class."""


class PossibleCategories(NamedTuple):
    """The categories that a share class can still have, given its classes."""

    categories: tuple[Category, ...]
    """The categories that none of its classes contradicts, the most specific first."""
    derived: Category | None
    """The category that certainly fits and is more specific than all the others, if any."""


class ResolvedRow(NamedTuple):
    category: Category
    allowed: Allowed


class RowSets(NamedTuple):
    possible: int
    """The rows that the answers do not contradict."""
    certain: int
    """The rows that the answers surely meet."""


def class_names(cell: str, rules: Rules) -> list[str]:
    """Split a cell into class names, unless the whole cell is the name of one class."""
    return [cell] if rules.named(cell) else [n.strip() for n in cell.split(JOIN) if n.strip()]


class CategoryTable:
    """A taxonomy's category table, prepared so that a share class is tested quickly."""

    def __init__(self, taxonomy: str, taxonomies: Mapping[str, Rules]) -> None:
        self.taxonomies, self.own = taxonomies, taxonomies[taxonomy]
        self.faults: list[Refused] = []
        self.rows = [
            ResolvedRow(heir, self._allowed(row))
            for row in self.own.category_table
            if (category := self.own.resolve(row.category))
            for heir in self.own.heirs(category)
        ]
        self.columns = tuple(
            key for key in taxonomies if any(key in allowed for _, allowed in self.rows)
        )
        self._rows_of: dict[str, int] = defaultdict(int)
        for bit, (category, _) in enumerate(self.rows):
            self._rows_of[category.key] |= 1 << bit
        self._column: Callable[[str, str], RowSets] = cache(self._rows_for)
        self._fitting: Callable[[int, int], PossibleCategories] = lru_cache(20_000)(self._choose)
        self._allowed_by: Callable[[str], Allowed] = cache(self._of_every_row)

    def fitting(self, answers: Mapping[str, str]) -> PossibleCategories:
        """Return the categories that fit these class keys, which are given by taxonomy key.

        A taxonomy that has no answer yet contradicts no category.
        """
        return self._fitting(*self._rows_left(answers))

    def fits(self, category: Category, answers: Mapping[str, str]) -> bool:
        """Return whether a category fits these answers. One without a row fits any answers."""
        own = self._rows_of.get(category.key)
        return not own or bool(own & self._rows_left(answers).possible)

    def allowed_by(self, category: Category) -> Allowed:
        return self._allowed_by(category.key)

    def tells_apart(self, first: Category, second: Category) -> bool:
        """Return whether the table gives two categories different classes."""
        return self.allowed_by(first) != self.allowed_by(second)

    @property
    def signature(self) -> object:
        """A value that is equal for two tables with the same meaning, even after a rename."""
        return [
            (category.key, {key: {each.key for each in allowed[key]} for key in allowed})
            for category, allowed in self.rows
        ]

    def _allowed(self, row: CategoryRow) -> Allowed:
        """Resolve a row's cells to classes. A dropped class no longer restricts the category."""
        allowed = {}
        for heading, cell in row.cells:
            try:
                if (rules := self.taxonomies.get(key := spelling_key(heading))) is None:
                    raise Refused(f"There would be no taxonomy “{heading}” in use.")
                named = [known_class(rules, name) for name in class_names(cell, rules)]
            except Refused as error:
                name = self.own.name_of(row.category)
                self.faults.append(Refused(f"{error} The category “{name}” needs it."))
                continue
            if classes := _distinct(rules.resolve(category.key) for category in named):
                allowed[key] = classes
        return allowed

    def _rows_left(self, answers: Mapping[str, str]) -> RowSets:
        possible = certain = (1 << len(self.rows)) - 1
        for key in self.columns:
            may, does = self._column(key, answers.get(key, ""))
            possible, certain = possible & may, certain & does
        return RowSets(possible, certain)

    def _rows_for(self, key: str, answer: str) -> RowSets:
        """Return the rows that this answer does not contradict, and those that it surely meets."""
        rules, possible, certain = self.taxonomies[key], 0, 0
        given = rules.resolve(answer)
        matches = cache(lambda wanted: rules.matches(given, wanted) if given else None)
        for bit, (_, allowed) in enumerate(self.rows):
            met = matches(allowed[key]) if key in allowed else True
            possible |= (met is not False) << bit
            certain |= (met is True) << bit
        return RowSets(possible, certain)

    def _choose(self, possible: int, certain: int) -> PossibleCategories:
        places = sorted(places_in(possible), key=lambda place: -len(self.rows[place].allowed))
        categories = _distinct(self.rows[place].category for place in places)
        for place in places_in(certain):
            category, allowed = self.rows[place]
            others = (self.rows[other] for other in places)
            if all(
                other is category or (self._is_within(allowed, theirs) and allowed != theirs)
                for other, theirs in others
            ):
                return PossibleCategories(categories, category)
        return PossibleCategories(categories, None)

    def _is_within(self, narrow: Allowed, wide: Allowed) -> bool:
        """Return whether every combination that `narrow` allows is also allowed by `wide`."""
        return wide.keys() <= narrow.keys() and all(
            self.taxonomies[key].matches(category, wanted)
            for key, wanted in wide.items()
            for category in narrow[key]
        )

    def _of_every_row(self, category: str) -> Allowed:
        """Return the classes that any of a category's rows allows."""
        rows = [self.rows[place].allowed for place in places_in(self._rows_of.get(category, 0))]
        return {
            key: _distinct(each for allowed in rows for each in allowed[key])
            for key in self.columns
            if rows and all(key in allowed for allowed in rows)
        }


def _distinct(classes: Iterable[Category | None]) -> tuple[Category, ...]:
    return tuple({category.key: category for category in classes if category}.values())
