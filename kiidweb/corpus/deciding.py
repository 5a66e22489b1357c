"""Choosing a share class's class in each taxonomy, when several sources offer one.

The strongest source wins. From the strongest, they are: a condition, a person, a file, a rule and
the model. In this module, taxonomies are identified by their keys and not by their ids.

A category, such as "Euro government bonds", implies classes in other taxonomies. Those classes are
as strong as the source of the category. A category is never delivered together with a class that
contradicts it.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kiidweb.corpus.models import RULE, UNSTATED, Conflict, Source, Status
from kiidweb.taxonomy.category_tables import CategoryTable
from kiidweb.taxonomy.decision_tables import NO_VERDICT, RuleMatch
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.scheme import Ruling, Scheme

BY_PEOPLE = (Source.PERSON, Source.IMPORT)
WEAKNESS = {source: rank for rank, source in enumerate((*BY_PEOPLE, RULE, Source.MODEL))}


class Stored(NamedTuple):
    """A label as it is stored."""

    key: str = ""
    source: str = ""
    revision: int = 0


NOTHING_STORED = Stored()


class Reading(NamedTuple):
    """The class that a share class gets in one taxonomy, with what decided it."""

    category: Category | None
    source: str
    """Who or what gave the answer. It is blank where there is no answer."""
    stored: Stored
    applies: bool | None = True
    """None while an answer that its condition needs is missing. Its label counts meanwhile."""
    contradiction: Category | None = None
    """A class that was given, and is not delivered because of a condition or a category table."""
    verdict: RuleMatch = NO_VERDICT
    """The class that the rules give, even if a stronger source overrules it."""
    pending: RuleMatch | None = None
    """The new class that the rules give, while the old one is held for approval."""
    conflict: str = ""
    is_implied: bool = False
    """Whether the class follows from the fund's category."""
    choices: tuple[Category, ...] | None = None
    """In a taxonomy with a category table: the categories that fit the other classes."""

    @property
    def revision(self) -> int:
        return self.stored.revision

    @property
    def unstated(self) -> bool:
        return self.stored.key == UNSTATED and self.applies is not False and not self.category

    @property
    def is_split(self) -> bool:
        """Whether its class was split, and nobody has chosen one of the new classes yet."""
        return self.category is not None and not self.category.is_live

    @property
    def is_open(self) -> bool:
        return not self.source or self.is_split

    @property
    def by_table(self) -> bool:
        """Whether a rule or a category table gave the class."""
        return self.source == RULE and self.applies is not False

    @property
    def status(self) -> Status:
        if self.applies is False:
            return Status.CONTRADICTED if self.contradiction else Status.RULED_OUT
        if self.category:
            return Status.SPLIT if self.is_split else Status.DECIDED
        return Status.UNSTATED if self.unstated else Status.OPEN

    @property
    def need(self) -> tuple[bool, ...]:
        """A sort key that is greater the more urgently a share class needs a person."""
        flagged = (bool(self.contradiction), bool(self.conflict))
        return self.is_open, *flagged, self.applies is not False


class Circumstances(NamedTuple):
    """The inputs that can differ between the share classes of a fund, which share its labels."""

    passing: int = 0
    """A bit for each rule that its facts match: see `DecisionTables.passing`."""
    of_master: tuple[tuple[str, str], ...] = ()
    """By taxonomy, the class of its master fund."""
    holds: tuple[tuple[str, RuleMatch], ...] = ()
    """By taxonomy, the rule's old class that is kept although the rules now give another."""


NO_CIRCUMSTANCES = Circumstances()


class Bound(NamedTuple):
    """The classes of one taxonomy that a category allows, and the source of that category."""

    classes: tuple[Category, ...]
    source: str


class Offer(NamedTuple):
    """A class that one source proposes. The lower the weakness, the stronger the source."""

    weakness: int
    reading: Reading


Leading = Mapping[str, Reading]
"""By taxonomy, the categories that are settled first, and so restrict the fund's other classes."""


def read_label(rules: Rules, stored: Stored, applies: bool | None) -> Reading:
    """Apply merges, drops and the condition to a label, without rules or categories."""
    category = rules.resolve(stored.key)
    if applies is False:
        ruled = rules.resolve(rules.otherwise)
        contradicts = stored.source != Source.MODEL and category != ruled
        return Reading(ruled, RULE, stored, False, category if contradicts else None)
    is_answered = category is not None or stored.key == UNSTATED
    return Reading(category, stored.source if is_answered else "", stored, applies)


def agrees(rules: Rules, given: Category | None, ruled: Category) -> bool:
    """Whether a class agrees with the rule's. Its ancestors and descendants agree too."""
    if given is None or not ruled.parts:
        return given == ruled
    return given is ruled or all(rules.matches(given, [part]) is not False for part in ruled.parts)


class Decider:
    """Decides one share class's classes, where the methodology has rules or category tables."""

    def __init__(self, scheme: Scheme, labels: Mapping[str, Stored], own: Circumstances) -> None:
        self.scheme, self.labels, self.passing = scheme, labels, own.passing
        self.of_master, self.holds = dict(own.of_master), dict(own.holds)
        self.tables = scheme.category_tables

    def readings(self) -> dict[str, Reading]:
        """Decide every taxonomy. Categories and classes depend on each other, so it takes passes.

        The first pass starts from the categories that a person or a file gave. It is repeated
        without any of them that a class or a condition overrules. If a rule or the model then gives
        a category that settles an open class, a last pass applies that category too.
        """
        given = {key: self._label(key, True) for key in self.tables}
        leading = {key: r for key, r in given.items() if r.source in BY_PEOPLE and r.category}
        readings = self._in_order(leading)
        if len(standing := _standing(leading, readings)) < len(leading):
            readings = self._in_order(standing)
        # What a rule or the model gives as the category is only known after the classes.
        later = {
            key: readings[key]
            for key in self.tables.keys() - standing.keys()
            if self._says_more(key, readings)
        }
        if not later:
            return readings
        again = self._in_order(standing | later, is_last=True)
        if len(_standing(later, again)) == len(later):
            return again
        return self._in_order(standing, is_last=True)

    def _says_more(self, key: str, readings: Mapping[str, Reading]) -> bool:
        """Whether a category narrows a taxonomy that is open, or has only the model's answer."""
        reading = readings[key]
        if not reading.category or reading.applies is False or reading.source in BY_PEOPLE:
            return False
        # A category that was derived from the classes must not be taken for their source.
        if reading.source == RULE and not reading.verdict.key and not reading.is_implied:
            return False
        narrowed = self.tables[key].allowed_by(reading.category)
        return any(readings[column].source in ("", Source.MODEL) for column in narrowed)

    def _in_order(self, leading: Leading, *, is_last: bool = False) -> dict[str, Reading]:
        """Make one pass, in which each taxonomy comes after those that it depends on."""
        bounds = self._bounds(leading)
        readings: dict[str, Reading] = {}
        rulings: dict[str, Ruling] = {}
        answers: dict[str, str] = {}
        for key in self.scheme.order:
            rulings[key] = self.scheme.judge(key, answers, rulings)
            reading = self._label(key, rulings[key].applies)
            if reading.applies is not False:
                reading = self._weigh(key, reading, bounds.get(key), answers)
                if table := self.tables.get(key):
                    reading = _as_category(table, reading, readings, answers, is_last=is_last)
            readings[key] = reading
            answers[key] = reading.category.key if reading.category else ""
        return readings

    def _label(self, key: str, applies: bool | None) -> Reading:
        return read_label(self.scheme.rules[key], self.labels.get(key, NOTHING_STORED), applies)

    def _bounds(self, leading: Leading) -> dict[str, Bound]:
        """Return the allowed classes by taxonomy. Of two categories, the stronger one counts."""
        weakest_first = sorted(leading, key=lambda key: -WEAKNESS[leading[key].source])
        return {
            column: Bound(classes, leading[key].source)
            for key in weakest_first
            if (category := leading[key].category)
            for column, classes in self.tables[key].allowed_by(category).items()
        }

    def _weigh(
        self, key: str, label: Reading, bound: Bound | None, answers: Mapping[str, str]
    ) -> Reading:
        """Choose the strongest of the label, the rule's class and a category's class.

        The result also notes any conflict between them, so that the fund can be queued.
        """
        rules, tables = self.scheme.rules[key], self.scheme.decision_tables
        today = tables.verdict(key, self.passing, answers, self.of_master.get(key, ""))
        verdict = self.holds.get(key, today) if rules.decision_table else today
        if not (bound or verdict.key or today.key):
            return label
        ruled = rules.resolve(verdict.key)
        blank = Reading(None, "", label.stored, label.applies)
        # A class that people gave, and that the category allows, is theirs and stays as it is.
        fits = bound and label.category and rules.matches(label.category, bound.classes)
        fixing = None if fits and label.source in BY_PEOPLE else bound
        offers = sorted(_offers(label, blank, ruled, fixing), key=lambda offer: offer.weakness)
        allowed = (r for weakness, r in offers if _is_allowed(rules, r, weakness, bound))
        reading, conflict, overridden = next(allowed, blank), "", None
        pending = today if today.key != verdict.key else None
        if label.source in BY_PEOPLE and reading is not label and fits is False:
            conflict, overridden = Conflict.CONTRADICTION, label.category
        elif ruled and not agrees(rules, reading.category, ruled):
            conflict = Conflict.EXCEPTION
        elif pending and reading.source not in BY_PEOPLE:
            conflict = Conflict.HELD
        return reading._replace(
            verdict=verdict, pending=pending, conflict=str(conflict), contradiction=overridden
        )


def _offers(
    label: Reading, blank: Reading, ruled: Category | None, bound: Bound | None
) -> Iterator[Offer]:
    """Yield what each source proposes. Of two offers that are equally strong, the first wins."""
    if label.source:
        yield Offer(WEAKNESS[label.source], label)
    if ruled:
        yield Offer(WEAKNESS[RULE], Reading(ruled, RULE, blank.stored, blank.applies))
    if bound and len(bound.classes) == 1 and bound.classes[0].is_live:
        implied = blank._replace(category=bound.classes[0], source=RULE, is_implied=True)
        yield Offer(WEAKNESS[bound.source], implied)


def _is_allowed(rules: Rules, reading: Reading, weakness: int, bound: Bound | None) -> bool:
    """Whether an offer fits the category. Only a weaker source than the category's has to."""
    if bound is None or reading.category is None or weakness <= WEAKNESS[bound.source]:
        return True
    return rules.matches(reading.category, bound.classes) is not False


def _as_category(
    table: CategoryTable,
    reading: Reading,
    classes: Mapping[str, Reading],
    answers: Mapping[str, str],
    *,
    is_last: bool,
) -> Reading:
    """Decide a taxonomy of categories, once the fund's classes are known.

    A category that contradicts the classes is dropped. If there is no category, or only the
    model's, the table derives one from the classes where it can.
    """
    fitting, category = table.fitting(answers), reading.category
    reading = reading._replace(choices=fitting.categories)
    if reading.source == RULE and not is_last:
        # The next pass puts this category's classes in the place of the model's.
        answers = {key: answers[key] for key in answers if classes[key].source != Source.MODEL}
    if category and not table.fits(category, answers):
        is_guess = reading.source == Source.MODEL
        reading = reading._replace(category=None, source="", is_implied=False)
        if not is_guess:
            return reading._replace(contradiction=category, conflict=Conflict.CONTRADICTION.value)
    if fitting.derived and reading.source in ("", Source.MODEL):
        return reading._replace(category=fitting.derived, source=RULE)
    if not (reading.source or fitting.categories):
        return reading._replace(conflict=Conflict.NO_CATEGORY.value)
    return reading


def _standing(leading: Leading, readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """Return the leading categories that a pass did not overrule."""
    return {
        key: reading
        for key, reading in leading.items()
        if readings[key].category == reading.category and readings[key].applies is not False
    }
