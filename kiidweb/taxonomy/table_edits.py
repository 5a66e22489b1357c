"""Edits of a taxonomy's decision table and category table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, clean_text, spelling_key
from kiidweb.taxonomy.edits import Add, known_class
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.tables import (
    MASTER,
    MAX_CELL_LENGTH,
    MAX_INPUTS,
    CategoryRow,
    Cells,
    DecisionRule,
)


@dataclass(frozen=True)
class SetRule:
    """Add a rule, or change the one that `replaces` names.

    `when` has a cell for each input. `position` counts from 1; without it a new rule comes last.
    """

    name: str
    gives: str
    when: dict[str, str] = field(default_factory=dict)
    replaces: str | None = None
    position: int | None = None
    action: Literal["rule"] = "rule"

    def apply(self, rules: Rules) -> Rules:
        table = list(rules.decision_table)
        place = len(table)
        if self.replaces:
            del table[place := place_of(rules, self.replaces)]
        table.insert(_place(self.position, place), self.rule(rules))
        return with_decision_table(rules, table)

    def rule(self, rules: Rules) -> DecisionRule:
        if not self.name.strip():
            raise Refused("Give the rule a name. Clients will read it as the reason for a class.")
        if not self.gives.strip():
            raise Refused(f"Say which class the rule “{self.name}” gives.")
        if spelling_key(self.gives) == MASTER:
            gives = MASTER
        else:
            gives = rules.find(self.gives) or known_class(rules, self.gives).key
        return DecisionRule(clean_name(self.name), gives, _cells(self.when))


@dataclass(frozen=True)
class RemoveRule:
    """Remove a rule."""

    name: str
    action: Literal["remove-rule"] = "remove-rule"

    def apply(self, rules: Rules) -> Rules:
        table = list(rules.decision_table)
        del table[place_of(rules, self.name)]
        return with_decision_table(rules, table)


@dataclass(frozen=True)
class MoveRule:
    """Move a rule to a position, which counts from 1."""

    name: str
    position: int
    action: Literal["move-rule"] = "move-rule"

    def apply(self, rules: Rules) -> Rules:
        table = list(rules.decision_table)
        table.insert(_place(self.position, 0), table.pop(place_of(rules, self.name)))
        return with_decision_table(rules, table)


@dataclass(frozen=True)
class SetCategory:
    """Say which classes of other taxonomies a category stands for. A new category is added."""

    name: str
    stands_for: dict[str, str] = field(default_factory=dict)
    action: Literal["category"] = "category"

    def apply(self, rules: Rules) -> Rules:
        if rules.named(self.name) is None:
            rules = Add(self.name).apply(rules)
        row, table = self.row(rules), list(rules.category_table)
        same = [place for place, other in enumerate(table) if other.category == row.category]
        table = [other for other in table if other.category != row.category]
        table.insert(same[0] if same else len(table), row)
        return replace(rules, category_table=tuple(table))

    def row(self, rules: Rules) -> CategoryRow:
        return CategoryRow(known_class(rules, self.name).key, _cells(self.stands_for))


TableEdit = SetRule | RemoveRule | MoveRule | SetCategory


def with_decision_table(rules: Rules, table: Iterable[DecisionRule]) -> Rules:
    by_name: dict[str, DecisionRule] = {}
    for rule in table:
        if by_name.setdefault(spelling_key(rule.name), rule) is not rule:
            raise Refused(f"Two rules would be called “{rule.name}”. Give each its own name.")
    return replace(rules, decision_table=tuple(by_name.values()))


def without_input(rules: Rules, key: str) -> Rules:
    """Remove the rules that read a taxonomy, and its column in the category table."""

    def others(cells: Cells) -> Cells:
        return tuple((heading, text) for heading, text in cells if spelling_key(heading) != key)

    return replace(
        rules,
        decision_table=tuple(r for r in rules.decision_table if others(r.cells) == r.cells),
        category_table=tuple(replace(row, cells=others(row.cells)) for row in rules.category_table),
    )


def place_of(rules: Rules, name: str) -> int:
    for place, rule in enumerate(rules.decision_table):
        if spelling_key(rule.name) == spelling_key(name):
            return place
    raise Refused(f"There is no rule “{name}”.")


def _place(position: int | None, otherwise: int) -> int:
    if position is not None and not 1 <= position < 2**31:
        raise Refused("The position of a rule counts from 1.")
    return otherwise if position is None else position - 1


def _cells(given: Mapping[str, str]) -> Cells:
    """Clean and sort a row's cells, so that reordering a sheet's columns is not a change."""
    filled = {heading: cell for heading, cell in given.items() if cell.strip()}
    if len(filled) > MAX_INPUTS:
        raise Refused(f"A row can have at most {MAX_INPUTS} filled cells.")
    cells = {
        spelling_key(heading): (clean_name(heading), clean_text(cell, MAX_CELL_LENGTH))
        for heading, cell in filled.items()
    }
    if len(cells) < len(filled):
        raise Refused("A row can have only one cell for each input.")
    return tuple(cells[key] for key in sorted(cells))
