"""The decision tables of all taxonomies, prepared so that a share class is tested quickly.

A set of rules is an integer with one bit per rule, in the order of the tables. For each input, its
value gives the set of rules that it satisfies. The first rule in all of those sets gives the class.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy.cells import NO_VALUE, Cell, ClassCell, InputValue, PhraseCell, ValueCell
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.tables import MASTER, MASTER_ISIN, NAME, OF_THE_FUND, POLICY, DecisionRule

Facts = Mapping[str, InputValue]
"""A share class's inputs other than its classes, by the key of their heading."""


@dataclass(frozen=True)
class PreparedRule:
    """A rule whose cells have been parsed. `taxonomy` is a taxonomy's key."""

    taxonomy: str
    name: str
    gives: str
    """The key of a live class, or MASTER."""
    cells: tuple[tuple[str, Cell], ...]
    """The parsed cells, each paired with the key of its column heading."""


class RuleMatch(NamedTuple):
    """The name of the first matching rule and the key of its class, both blank if none matches."""

    rule: str = ""
    key: str = ""


NO_VERDICT = RuleMatch()


def prepare(rule: DecisionRule, taxonomy: str, taxonomies: Mapping[str, Rules]) -> PreparedRule:
    """Parse a rule's cells, or refuse the rule. Taxonomies are given by their keys."""
    rules, cells = taxonomies[taxonomy], []
    given = rules.resolve(rule.gives)
    if rule.gives != MASTER and not (given and rules.can_give(rule.gives)):
        raise Refused(
            f"The rule “{rule.name}” gives “{rules.name_of(rule.gives)}”, which would no longer be "
            "a class. Change the rule first."
        )
    for heading, text in rule.cells:
        try:
            cells.append((key := spelling_key(heading), _parsed(key, text, taxonomies)))
        except Refused as error:
            raise Refused(
                f"The rule “{rule.name}” cannot have “{text[:60]}” under {heading}. {error}"
            ) from error
    return PreparedRule(taxonomy, rule.name, given.key if given else MASTER, tuple(cells))


def _parsed(key: str, text: str, taxonomies: Mapping[str, Rules]) -> Cell:
    if key in (NAME, POLICY):
        return PhraseCell.parse(text)
    if key in taxonomies and key not in OF_THE_FUND:
        return ClassCell.parse(text, taxonomies[key])
    return ValueCell.parse(text)


class DecisionTables:
    def __init__(self, taxonomies: Mapping[str, Rules]) -> None:
        self.taxonomies = taxonomies
        self.rules: list[PreparedRule] = []
        self.faults: list[Refused] = []
        """An error for each rule that cannot be parsed. Such a rule matches nothing."""
        for key, rules in taxonomies.items():
            for row in rules.decision_table:
                try:
                    self.rules.append(prepare(row, key, taxonomies))
                except Refused as fault:
                    self.faults.append(fault)
        written = (rule for rules in taxonomies.values() for rule in rules.decision_table)
        self.headings = {spelling_key(name): name for rule in written for name, _ in rule.cells}
        self.by_name = {(rule.taxonomy, rule.name): rule for rule in self.rules}
        self._of_taxonomy: dict[str, int] = defaultdict(int)
        self._cells: dict[str, dict[Cell, int]] = defaultdict(lambda: defaultdict(int))
        self._class_inputs: dict[str, set[str]] = defaultdict(set)
        for bit, rule in enumerate(self.rules):
            self._of_taxonomy[rule.taxonomy] |= 1 << bit
            for key, cell in rule.cells:
                self._cells[key][cell] |= 1 << bit
                if isinstance(cell, ClassCell):
                    self._class_inputs[rule.taxonomy].add(key)
        self.following_masters = {rule.taxonomy for rule in self.rules if rule.gives == MASTER}
        self.inputs = {
            *(key for key in self._cells if key not in taxonomies or key in OF_THE_FUND),
            *[MASTER_ISIN] * bool(self.following_masters),
        }
        """The keys of the facts that any rule reads."""
        self._all = (1 << len(self.rules)) - 1
        self._phrases = [
            (key, cell, rules)
            for key in (NAME, POLICY)
            for cell, rules in self._cells.get(key, {}).items()
            if isinstance(cell, PhraseCell)
        ]
        self._values = [
            (key, lru_cache(maxsize=20_000)(partial(self._passing_value, key)))
            for key in self._cells.keys() & self.inputs - {NAME, POLICY}
        ]
        self._passing_class: Callable[[str, str], int] = lru_cache(maxsize=20_000)(self._by_class)

    def passing(self, facts: Facts) -> int:
        """Return the set of rules that these facts satisfy, ignoring cells under taxonomies."""
        passing = self._all
        for key, passing_value in self._values:
            text, number, _ = facts.get(key, NO_VALUE)
            passing &= passing_value(text, number)
        for key, cell, rules in self._phrases:
            if passing & rules and not cell.matches(facts.get(key, NO_VALUE)):
                passing &= ~rules
        return passing

    def verdict(
        self, taxonomy: str, passing: int, answers: Mapping[str, str], of_master: str = ""
    ) -> RuleMatch:
        """Return the first of the `passing` rules of a taxonomy that also matches these answers.

        `answers` are class keys by taxonomy key. A rule that gives the master's class is skipped
        while `of_master` is blank.
        """
        passing &= self._of_taxonomy.get(taxonomy, 0)
        for key in self._class_inputs.get(taxonomy, ()) if passing else ():
            passing &= self._passing_class(key, answers.get(key, ""))
        for place in places_in(passing):
            rule = self.rules[place]
            if key := of_master if rule.gives == MASTER else rule.gives:
                return RuleMatch(rule.name, key)
        return NO_VERDICT

    def _passing_value(self, key: str, text: str, number: float | None) -> int:
        value = InputValue(text, number)
        return self._without(key, lambda cell: isinstance(cell, ValueCell) and cell.matches(value))

    def _by_class(self, key: str, answer: str) -> int:
        rules = self.taxonomies[key]
        given: Category | None = rules.resolve(answer)
        return self._without(key, lambda c: isinstance(c, ClassCell) and c.matches(given, rules))

    def _without(self, key: str, matches: Callable[[Cell], bool]) -> int:
        """Return the set of all rules except those whose cell under this heading does not match."""
        return self._all - sum(
            rules for cell, rules in self._cells[key].items() if not matches(cell)
        )


def places_in(bits: int) -> Iterator[int]:
    """Yield the positions of the bits that are set, the lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
