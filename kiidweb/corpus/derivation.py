"""Deriving a fund's outcomes from its labels and the methodology, without using the database.

This is the only code that applies merges, drops, splits, parents, conditions, rules and categories
to a fund. Where the methodology has rules or categories, `deciding` chooses between their classes
and the labels.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property

from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.deciding import (
    BY_PEOPLE,
    NO_CIRCUMSTANCES,
    NOTHING_STORED,
    Circumstances,
    Decider,
    Reading,
    Stored,
    read_label,
)
from kiidweb.corpus.fund_inputs import FundInputs, Labels, ShareClassRow
from kiidweb.corpus.models import UNSTATED, OutcomeValue, Source, Status
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import scheme_of

NO_OUTCOME = OutcomeValue()


Outcomes = Mapping[int, OutcomeValue]
"""A share class's outcomes, by taxonomy id. Those that equal NO_OUTCOME are left out."""


class Methodology:
    """A set of taxonomies: the live ones, or unsaved copies with which an edit is previewed."""

    def __init__(self, taxonomies: Iterable[Taxonomy]) -> None:
        self.taxonomies = list(taxonomies)
        self.scheme = scheme_of(self.taxonomies)
        self.ids = {taxonomy.key: taxonomy.pk for taxonomy in self.taxonomies}
        self.by_id = {taxonomy.pk: taxonomy for taxonomy in self.taxonomies}
        self.has_conditions = any(self.scheme.conditions.values())
        self.has_rules = any(rules.decision_table for rules in self.scheme.rules.values())
        self.has_categories = any(rules.category_table for rules in self.scheme.rules.values())
        self.has_tables = self.has_rules or self.has_categories
        self._everywhere = frozenset(self.by_id)
        self._columns = [(t.pk, t.key, t.rules) for t in self.taxonomies]
        # A whole corpus has only a few thousand different sets of labels, so results are cached.
        self._outcomes = cache(self._derive)
        self._readings = cache(lambda labels, own: self._read(_by_taxonomy(labels), own))
        self._decisions = cache(self._find_decisions)

    def outcomes(self, fund: FundInputs) -> list[tuple[ShareClassRow, Outcomes]]:
        """Return each share class of a fund with its outcomes.

        Queues and counts are of funds, so in each taxonomy one share class represents its fund.
        That is the one which most needs an analyst or, if they are all alike, the first.
        """
        rows, labels = fund.share_classes, fund.labels
        every = [self._circumstances(fund, row.id) for row in rows]
        if len(rows) == 1 or len(set(every)) == 1:
            stands_for = [self._everywhere, *[frozenset[int]()] * (len(rows) - 1)]
        else:
            chosen = self._neediest(rows, [self._readings(labels, own) for own in every])
            places = range(len(rows))
            stands_for = [frozenset(pk for pk in chosen if chosen[pk] == at) for at in places]
        return [
            (row, self._outcomes(labels, own, where))
            for row, own, where in zip(rows, every, stands_for, strict=True)
        ]

    def readings(self, fund: FundInputs) -> list[dict[int, Reading]]:
        """Return each share class's results by taxonomy id. Every label's revision is left at 0."""
        every = (self._circumstances(fund, row.id) for row in fund.share_classes)
        return [self._readings(fund.labels, own) for own in every]

    def read_fund(self, fund: FundInputs) -> dict[int, Reading]:
        """Return, by taxonomy id, the result of the share class that represents the fund."""
        every = self.readings(fund)
        if len(every) == 1:
            return every[0]
        chosen = self._neediest(fund.share_classes, every)
        return {pk: every[place][pk] for pk, place in chosen.items()}

    def _neediest(
        self, rows: Sequence[ShareClassRow], every: Sequence[Mapping[int, Reading]]
    ) -> dict[int, int]:
        """Return the index of the share class that most needs an analyst, by taxonomy id.

        A closed share class is chosen only if none is live.
        """
        pairs = list(zip(rows, every, strict=True))
        needs = {
            pk: [(row.lifecycle == LIVE, own[pk].need) for row, own in pairs] for pk in self.by_id
        }
        return {pk: own.index(max(own)) for pk, own in needs.items()}

    def _read(self, labels: Mapping[int, Stored], own: Circumstances) -> dict[int, Reading]:
        if self.has_tables:
            by_key = {key: labels[pk] for pk, key, _ in self._columns if pk in labels}
            readings = Decider(self.scheme, by_key, own).readings()
            return {pk: readings[key] for pk, key, _ in self._columns}
        rulings = self.scheme.rulings(
            {key: labels[pk].key for pk, key, _ in self._columns if pk in labels}
        )
        return {
            pk: read_label(rules, labels.get(pk, NOTHING_STORED), rulings[key].applies)
            for pk, key, rules in self._columns
        }

    def after(self, fund: FundInputs, given: Mapping[int, Stored]) -> FundInputs:
        """Return the fund as it would be after saving these labels, which may clear others."""
        cleared = [*self.stale_answers(fund, given), *self.displaced_classes(fund, given)]
        return fund.with_labels({**dict.fromkeys(cleared, NOTHING_STORED), **given})

    def impossible(self, fund: FundInputs, given: Mapping[int, Stored]) -> dict[int, str]:
        """Find the given labels that no share class could have, and say why, by taxonomy id."""
        every, found = self.readings(self.after(fund, given)), {}
        for pk, taxonomy in self.by_id.items():
            readings = [own[pk] for own in every]
            if pk not in given or not all(
                each.contradiction and each.contradiction == taxonomy.rules.resolve(given[pk].key)
                for each in readings
            ):
                continue
            if readings[0].applies is False:
                found[pk] = f"{taxonomy} applies only where {self.scheme.where(taxonomy.key)}"
            else:
                found[pk] = "The category table does not allow that category with those classes"
        return found

    def stale_answers(self, fund: FundInputs, given: Mapping[int, Stored]) -> list[int]:
        """Return the taxonomies that apply again with these labels, and must be asked again.

        While a taxonomy did not apply, its label could only repeat "Not applicable" or be a
        forgotten guess of the model's. Such a label must not pass for an answer now.
        """
        if not self.has_conditions:
            return []
        before, after = self.read_fund(fund), self.read_fund(fund.with_labels(given))
        by_people = any(label.source in BY_PEOPLE for label in given.values())
        return [
            pk
            for pk, was in before.items()
            if was.status == Status.RULED_OUT and pk not in given
            if after[pk].applies is not False and self.by_id[pk].rules.resolve(was.stored.key)
            if by_people or was.stored.source == Source.MODEL
        ]

    def displaced_classes(self, fund: FundInputs, given: Mapping[int, Stored]) -> list[int]:
        """Return the taxonomies whose old label contradicts a category that a person now picks."""
        labels, displaced = _by_taxonomy(fund.labels), []
        for key, table in self.scheme.category_tables.items():
            picked = given.get(self.ids[key], NOTHING_STORED)
            if picked.source == Source.PERSON and (category := table.own.resolve(picked.key)):
                displaced += [
                    pk
                    for column in table.columns
                    if (pk := self.ids[column]) in labels and pk not in given
                    if not table.fits(category, {column: labels[pk].key})
                ]
        return displaced

    def above(self, taxonomy_id: int) -> list[int]:
        """Return the ids of the taxonomies whose answers decide whether this one applies."""
        return [self.ids[key] for key in self.scheme.above(self.by_id[taxonomy_id].key)]

    @cached_property
    def reach(self) -> dict[int, set[int]]:
        """By taxonomy id, the taxonomies whose outcomes its label can change, itself included."""
        scheme = self.scheme
        below = {key: {key} for key in self.ids}
        for key in scheme.order:
            for other in scheme.upstream(key):
                below[other].add(key)
        # A category also fixes its classes, and so changes whatever depends on those.
        for key in scheme.order:
            if table := scheme.category_tables.get(key):
                through = set[str]().union(*(below[column] for column in table.columns))
                for reached in below.values():
                    reached |= through if key in reached else set()
        return {self.ids[key]: {self.ids[other] for other in below[key]} for key in below}

    @cached_property
    def in_tables(self) -> set[int]:
        """The ids of the taxonomies whose classes a rule or a category table can give."""
        having = (t for t in self.taxonomies if t.rules.decision_table or t.rules.category_table)
        columns = (key for table in self.scheme.category_tables.values() for key in table.columns)
        return {*(taxonomy.pk for taxonomy in having), *(self.ids[key] for key in columns)}

    def linked(self, taxonomy_ids: Iterable[int]) -> list[set[int]]:
        """Group taxonomies so that no outcome depends on the labels of two groups."""
        groups: list[set[int]] = []
        for pk in taxonomy_ids:
            near = [g for g in groups if any(self.reach[pk] & self.reach[other] for other in g)]
            groups = [*(group for group in groups if group not in near), {pk}.union(*near)]
        return groups

    def _circumstances(self, fund: FundInputs, share_class_id: int) -> Circumstances:
        """Collect what the rules read of a share class, in a form that can be a cache key."""
        if not self.has_rules:
            return NO_CIRCUMSTANCES
        of_master: tuple[tuple[str, str], ...] = ()
        if master := fund.masters.get(share_class_id):
            own = self._circumstances(master.fund, master.share_class_id)
            readings = self._readings(master.fund.labels, own)
            of_master = tuple(
                (key, reading.category.key)
                for key in self.scheme.decision_tables.following_masters
                if (reading := readings[self.ids[key]]).category
                and reading.status == Status.DECIDED
            )
        held = fund.holds.get(share_class_id)
        return Circumstances(
            self.scheme.decision_tables.passing(fund.facts.get(share_class_id, {})),
            of_master,
            tuple((self.by_id[pk].key, held[pk]) for pk in held if pk in self.by_id)
            if held
            else (),
        )

    def _derive(self, labels: Labels, own: Circumstances, stands_for: frozenset[int]) -> Outcomes:
        """Return one share class's outcomes. It represents its fund in the `stands_for` ones."""
        decisions = self._decisions(tuple(each for each in labels if each.source in BY_PEOPLE))
        return {
            pk: OutcomeValue(
                category=reading.category.key if reading.category else "",
                source=str(reading.source),
                status=reading.status.value,
                label=reading.stored.key,
                is_decision=pk in decisions,
                for_fund=pk in stands_for,
                rule=reading.verdict.rule,
                rule_category=reading.verdict.key,
                conflict=reading.conflict,
            )
            for pk, reading in self._readings(labels, own).items()
            if reading.source or reading.stored.key or reading.conflict
        }

    def _find_decisions(self, by_people: Labels) -> set[int]:
        """Return the taxonomies in which a person or a file made a real decision.

        Rules and the model's labels are left out, because models learn from these decisions.
        """
        readings = self._readings(by_people, NO_CIRCUMSTANCES)
        return {pk for pk, each in readings.items() if _is_decision(self.by_id[pk].rules, each)}


def _by_taxonomy(labels: Labels) -> dict[int, Stored]:
    return {pk: Stored(key, source) for pk, key, source in labels}


def _is_decision(rules: Rules, by_people: Reading) -> bool:
    """Whether a label is a real decision, and not just what a condition would give anyway.

    While it is unknown whether the taxonomy applies, "Not applicable" is no real decision.
    """
    is_given = by_people.stored.key not in ("", UNSTATED) or by_people.is_implied
    if not is_given or by_people.applies is False:
        return False
    otherwise = rules.resolve(rules.otherwise)
    return bool(by_people.applies) or otherwise is None or by_people.category != otherwise
