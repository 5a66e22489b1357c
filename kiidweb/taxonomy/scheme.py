"""All taxonomies together, and which of them apply to a fund given its answers in the others.

If "rating applies only where asset is Bond", then asset is called a *ruling* taxonomy of rating,
and rating is *ruled out* for an equity fund.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy.category_tables import CategoryTable
from kiidweb.taxonomy.cells import ClassCell
from kiidweb.taxonomy.decision_tables import DecisionTables
from kiidweb.taxonomy.edits import known_class
from kiidweb.taxonomy.rules import Category, Condition, Rules
from kiidweb.taxonomy.tables import MAX_RULES


class Ruling(NamedTuple):
    """Whether a taxonomy applies to one fund."""

    applies: bool | None = True
    """None if an answer that it depends on is missing, or is too broad to tell."""
    by: tuple[str, ...] = ()
    """The keys of the taxonomies whose answers rule this one out."""


@dataclass(frozen=True)
class Scheme:
    """The rules of all taxonomies. `by_name` is keyed by name, and all else by taxonomy key."""

    by_name: Mapping[str, Rules]

    @staticmethod
    @lru_cache(maxsize=8)
    def from_json(taxonomies: tuple[tuple[str, str], ...]) -> "Scheme":
        """Build a scheme from (name, stored rules) pairs.

        The result is cached, so that requests share the prepared tables.
        """
        return Scheme({name: Rules.from_json(rules) for name, rules in taxonomies})

    @cached_property
    def rules(self) -> dict[str, Rules]:
        return {spelling_key(name): rules for name, rules in self.by_name.items()}

    @cached_property
    def names(self) -> dict[str, str]:
        return {spelling_key(name): name for name in self.by_name}

    def with_rules(self, name: str, rules: Rules) -> "Scheme":
        return Scheme({**self.by_name, self.names.get(spelling_key(name), name): rules})

    @cached_property
    def conditions(self) -> dict[str, dict[str, tuple[Category, ...]]]:
        """For each taxonomy, the classes that its conditions require in each ruling taxonomy."""
        return {
            key: {
                ruling: tuple(filter(None, (other.resolve(other.find(n)) for n in wanted.classes)))
                for wanted in rules.applies_when
                if (other := self.rules.get(ruling := spelling_key(wanted.taxonomy)))
            }
            for key, rules in self.rules.items()
        }

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The taxonomy keys, ordered so that each comes after those that it depends on."""
        for what, graph in (("conditions", self.conditions), ("rules", self._inputs)):
            try:
                TopologicalSorter(graph).prepare()
            except CycleError as error:
                cycle = " → ".join(self.names[key] for key in error.args[1])
                raise Refused(f"The {what} would form a cycle: {cycle}.") from None
        ordered = (each for key in self.rules for each in (*self.upstream(key), key))
        return tuple(dict.fromkeys(ordered))

    def upstream(self, key: str) -> tuple[str, ...]:
        """Every taxonomy that this one's conditions or tables read, directly or in steps."""
        if key not in self._upstream:
            found = (each for other in self._inputs[key] for each in (*self.upstream(other), other))
            self._upstream[key] = tuple(dict.fromkeys(found))
        return self._upstream[key]

    @cached_property
    def decision_tables(self) -> DecisionTables:
        return DecisionTables(self.rules)

    @cached_property
    def category_tables(self) -> dict[str, CategoryTable]:
        return {
            key: CategoryTable(key, self.rules)
            for key, rules in self.rules.items()
            if rules.category_table
        }

    def above(self, key: str) -> tuple[str, ...]:
        """Every taxonomy that rules this one, directly or through another; the topmost first."""
        found = (each for ruling in self.conditions[key] for each in (*self.above(ruling), ruling))
        return tuple(dict.fromkeys(found))

    def otherwise(self, key: str) -> Category | None:
        return self.rules[key].resolve(self.rules[key].otherwise)

    def meets(self, key: str, ruling: str, answer: Category | None) -> bool | None:
        """Return whether a ruling taxonomy's answer meets the condition, or None if unclear."""
        return self.rules[ruling].matches(answer, self.conditions[key][ruling]) if answer else None

    def meets_when_ruled_out(self, key: str, ruling: str) -> bool:
        """Return whether the condition is met when the ruling taxonomy itself does not apply."""
        return bool(self.meets(key, ruling, self.otherwise(ruling)))

    def rulings(self, answers: Mapping[str, str | None]) -> dict[str, Ruling]:
        """Return whether each taxonomy applies to a fund with these answers.

        The result is cached and shared between funds, so do not change it.
        """
        ruling_answers = tuple(answers.get(key) for key in self._ruling)
        if ruling_answers not in self._rulings:
            found: dict[str, Ruling] = {}
            for key in self.order:
                found[key] = self.judge(key, answers, found)
            self._rulings[ruling_answers] = found
        return self._rulings[ruling_answers]

    def current_conditions(self, key: str) -> tuple[Condition, ...]:
        """Return a taxonomy's conditions with the current names of taxonomies and classes."""
        return tuple(
            Condition(self.names[ruling], tuple(dict.fromkeys(c.name for c in classes)))
            for ruling, classes in self.conditions[key].items()
        )

    def where(self, key: str) -> str:
        """The conditions in words: "asset is Equity or Mixed and region is Europe"."""
        return " and ".join(map(str, self.current_conditions(key)))

    def spelled_out(self, key: str) -> Rules:
        """Return a taxonomy's rules with the current names in its conditions."""
        return replace(self.rules[key], applies_when=self.current_conditions(key))

    def check(self) -> None:
        """Refuse a cycle, and a condition or a table that needs something that is not there."""
        for name, rules in self.by_name.items():
            for condition in rules.applies_when:
                try:
                    self._check(condition)
                except Refused as error:
                    raise Refused(
                        f"{error} The condition that “{name}” applies only where {condition} "
                        "needs it."
                    ) from error
        assert self.order is not None
        if sum(len(rules.decision_table) for rules in self.rules.values()) > MAX_RULES:
            raise Refused(f"There can be at most {MAX_RULES:,} rules.")
        of_categories = (each for table in self.category_tables.values() for each in table.faults)
        for fault in (*self.decision_tables.faults, *of_categories):
            raise Refused(str(fault))

    def check_unread(self, name: str) -> None:
        """Refuse to remove a taxonomy that a rule reads, as the rule would then see only blanks."""
        for rule in self.decision_tables.rules:
            if spelling_key(name) in dict(rule.cells):
                raise Refused(f"The rule “{rule.name}” reads “{name}”. Change the rule first.")

    def classes_needed(self, key: str) -> set[str]:
        """The keys of this taxonomy's classes that other taxonomies' conditions and tables name."""
        cells = (dict(rule.cells).get(key) for rule in self.decision_tables.rules)
        rows = (allowed for table in self.category_tables.values() for _, allowed in table.rows)
        return {
            *(c.key for wanted in (*self.conditions.values(), *rows) for c in wanted.get(key, ())),
            *(each for cell in cells if isinstance(cell, ClassCell) for each in cell.keys),
        }

    def _check(self, condition: Condition) -> None:
        ruling = self.rules.get(spelling_key(condition.taxonomy))
        if ruling is None:
            raise Refused(f"There would be no taxonomy “{condition.taxonomy}” in use.")
        for name in condition.classes:
            if ruling.resolve(known_class(ruling, name).key) is None:
                raise Refused(f"The class “{name}” is dropped, or would be after this change.")

    def judge(
        self, key: str, answers: Mapping[str, str | None], above: Mapping[str, Ruling]
    ) -> Ruling:
        """Decide whether one taxonomy applies, given the rulings of the taxonomies above it."""
        failed: list[str] = []
        applies: bool | None = True
        for ruling in self.conditions[key]:
            if above[ruling].applies is False:
                failed += () if self.meets_when_ruled_out(key, ruling) else above[ruling].by
                continue
            met = self.meets(key, ruling, self.rules[ruling].resolve(answers.get(ruling)))
            if met is None:
                applies = None
            elif not met:
                failed.append(ruling)
        return Ruling(False, tuple(dict.fromkeys(failed))) if failed else Ruling(applies)

    @cached_property
    def _inputs(self) -> dict[str, list[str]]:
        return {
            key: [*self.conditions[key], *(k for k in self.rules if k in rules.depends_on)]
            for key, rules in self.rules.items()
        }

    @cached_property
    def _upstream(self) -> dict[str, tuple[str, ...]]:
        return {}

    @cached_property
    def _ruling(self) -> tuple[str, ...]:
        return tuple({ruling for wanted in self.conditions.values() for ruling in wanted})

    @cached_property
    def _rulings(self) -> dict[tuple[str | None, ...], dict[str, Ruling]]:
        return {}
