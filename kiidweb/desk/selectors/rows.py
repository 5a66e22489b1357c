"""A fund in one taxonomy, as the desk asks about it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from django.utils.html import escape
from django.utils.safestring import SafeString

from kiidweb.core.formats import how_sure
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.deciding import NOTHING_STORED
from kiidweb.corpus.models import RULE, Proposal, Source
from kiidweb.corpus.selectors.history import name_with_merge
from kiidweb.corpus.selectors.readings import Reading, Stored
from kiidweb.review.selectors.by_class import disputes
from kiidweb.review.selectors.waiting import UNSTATED_CLASS, answer_of
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.suggestions import Suggested
from kiidweb.runs.sources.base import Opinion
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, KeywordFlag, Rules
from kiidweb.taxonomy.scheme import Scheme

RUNNERS_UP = 2
NEGLIGIBLE = 0.02
CLASS_KEYS = 18
"""How many keys pick a class: 1 to 9, and nine letters. `row.js` lists them."""
GIVEN_BY = {
    "person": "decided",
    "import": "imported",
    "model": "accepted by the model",
    "rule": "by a rule",
}


class Option(NamedTuple):
    key: str
    name: str
    note: str
    checked: bool


@dataclass(frozen=True)
class CardQuestion:
    """One question on a fund's card. On a blind check it has only the label's revision."""

    taxonomy: Taxonomy
    stored: Stored = NOTHING_STORED
    suggested: Suggested | None = None
    flags: Sequence[KeywordFlag] = ()
    fit: Fit | None = None
    asks: bool = False
    """Whether the queue doubts this label, so that Enter confirms it."""
    blind: bool = False
    proposal: Proposal | None = None
    """An open proposal is shown in the label's place. A returned one is shown with its comment."""
    needs_reason: bool = False
    opinions: Sequence[Opinion] = ()
    """What the other sources suggest. These classes are offered, but never preselected."""
    lost_passage: bool = False
    in_conflict: bool = False
    """Whether its label goes against a rule or a category table."""

    @cached_property
    def rules(self) -> Rules:
        return self.taxonomy.rules

    @property
    def waiting(self) -> Proposal | None:
        return (
            self.proposal if self.proposal and self.proposal.state == Proposal.State.OPEN else None
        )

    @property
    def note(self) -> str:
        """A sentence about its open or returned proposal, if it has one."""
        if not self.proposal:
            return ""
        was, to = (
            name_with_merge(self.taxonomy, key) or "no label"
            for key in (self.stored.key, self.proposal.category)
        )
        if self.waiting:
            return f"{self.proposal.changeset.by or 'An import'} proposed {to} instead of {was}."
        return f"{self.proposal.decided_by or 'A merge'} returned “{to}”: {self.proposal.comment}"

    @cached_property
    def label(self) -> Category | None:
        answer = answer_of(self.rules, self.waiting.category if self.waiting else self.stored.key)
        return answer if answer and answer.is_live else None

    @cached_property
    def split(self) -> Category | None:
        """The fund's class, if that was split and nobody has picked a new one yet."""
        return None if self.label else self.rules.resolve(self.stored.key)

    @cached_property
    def preselected(self) -> Category | None:
        """The class that Enter saves. Never a weak guess, or one that a guardrail disputes."""
        best = self.suggested
        if best and best.by_table:  # The script shows it for as long as its inputs are chosen.
            return self.label
        if self.label or self.proposal or not best or best.is_weak or best.from_split or self.flags:
            return self.label
        return best.category

    @cached_property
    def options(self) -> list[Option]:
        """The classes that have a key, each with how sure the model is."""
        shown = self._several() if self.rules.multiple else self._one()
        for opinion in self.opinions:
            for part in () if opinion.category == UNSTATED_CLASS else opinion.category.parts:
                shown.setdefault(part, opinion.source)
        if len(self.rules.outline) <= CLASS_KEYS and not (self.split or self.rules.multiple):
            shown |= {category: "" for category in self.rules.outline if category not in shown}
        chosen = (self.preselected.parts or [self.preselected]) if self.preselected else []
        return [Option(c.key, c.name, note, c in chosen) for c, note in shown.items()]

    @property
    def status(self) -> str:
        best, pick = self.suggested, "pick all that apply" if self.rules.multiple else "pick one"
        if self.waiting:
            return "waiting for approval"
        if self.label:
            return GIVEN_BY[self.stored.source]
        if self.split:
            return f"“{self.split}” was split: {pick}"
        if not self.options:
            return f"press / to {pick}"
        if best and best.parent:
            return f"{best.parent.category} is likely: {pick}"
        # A suggestion from a definition has to be picked however sure it is, and has a badge.
        is_unsure = best and best.is_weak and not best.from_definition
        return f"weak guess: {pick}" if is_unsure else pick

    def _legend(self, explained: bool) -> str:
        """What the highlights mean while this row has the focus."""
        if not (self.suggested and self.fit):
            return ""
        if self.suggested.from_definition:
            return f"This class has too few labels, so it was suggested {self.suggested.basis}."
        if not explained:
            return "This model gives no highlights."
        model = "the model's linear part" if self.fit.run.recipe == "best" else "the model"
        return f"Words that led {model} to suggest “{self.suggested.category}”"

    @cached_property
    def disputed(self) -> bool:
        """Whether the model is sure of a class that is neither the label nor a child of it."""
        best, label = self.suggested, self.label
        if not best or best.is_weak or label is None or label == UNSTATED_CLASS:
            return False
        return disputes(self.rules, best.category, label)

    @property
    def is_settled(self) -> bool:
        """Whether the row can be folded to one line, because it needs no attention."""
        return bool(self.label) and not (
            self.asks or self.proposal or self.flags or self.disputed or self.in_conflict
        )

    @property
    def remark(self) -> str:
        """Why there is no suggestion, where there is no label either."""
        if self.suggested or self.label or self.blind:
            return ""
        if self.fit and not self.fit.trained:
            return self.fit.note
        return "No suggestion yet: the model is still being trained."

    def for_script(self, *, explained: bool) -> dict[str, Any]:
        best = self.suggested
        return {
            "taxonomy": self.taxonomy.pk,
            "revision": self.stored.revision,
            "label": self.label.key if self.label else "",
            "source": self.stored.source,
            "suggested": best.category.key if best else "",
            "options": self.options,
            "status": self.status,
            "legend": self._legend(explained),
            "asks": self.asks,
            "released": self.needs_reason,
            "settled": self.is_settled,
            "disputed": self.disputed,
            "basis": best.basis if best else "",
            "flags": [*filter(None, [self.note]), *(f"⚑ {flag.reason}" for flag in self.flags)],
            "opinions": [(o.signature, o.category.name, o.quote) for o in self.opinions],
            "remark": self.remark,
        }

    def _one(self) -> dict[Category, str]:
        shown = {self.label: ""} if self.label else {}
        if best := self.suggested:
            close = best.runners_up[:RUNNERS_UP]
            likely = [choice for choice in close if choice.confidence >= NEGLIGIBLE] or close[:1]
            parent = [best.parent] if best.parent else []
            choices = [(best.category, best.confidence), *likely, *parent]
            shown |= {category: how_sure(confidence) for category, confidence in choices}
        elif self.split and len(heirs := self.rules.heirs(self.split)) <= CLASS_KEYS:
            shown = dict.fromkeys(heirs, "")
        return shown

    def _several(self) -> dict[Category, str]:
        """Where a fund can have several classes, the model's confidence is in the whole answer."""
        best, classes = self.suggested, self.rules.outline
        likely = [best.category, *(choice.category for choice in best.runners_up)] if best else []
        answers = [self.label, *likely]
        parts = [part for answer in answers if answer for part in answer.parts]
        shown = dict.fromkeys([*parts, *(classes if len(classes) < CLASS_KEYS else ())], "")
        shown[self.rules.combine([])] = ""
        if best:
            shown[(best.category.parts or [best.category])[-1]] = how_sure(best.confidence)
        return shown


def stored_answer(reading: Reading) -> Stored:
    """What a row starts from. What a condition or a table sets aside is asked afresh."""
    if reading.applies is False:
        return reading.stored if reading.contradiction else Stored(revision=reading.revision)
    if reading.by_table and reading.category:
        return Stored(reading.category.key, RULE, reading.revision)
    if not (reading.source or reading.is_split) and (
        reading.conflict or reading.stored.source == Source.MODEL
    ):
        return Stored(revision=reading.revision)
    return reading.stored


def taxonomies_json(taxonomies: Sequence[Taxonomy]) -> SafeString:
    """Each taxonomy's classes and conditions for the script, escaped for an HTML attribute."""
    return _taxonomies_json(tuple((t.pk, t.name, t.rules_json) for t in taxonomies))


@lru_cache(maxsize=4)
def _taxonomies_json(taxonomies: tuple[tuple[int, str, str], ...]) -> SafeString:
    scheme = Scheme.from_json(tuple((name, rules) for _, name, rules in taxonomies))
    ids = {spelling_key(name): pk for pk, name, _ in taxonomies}

    def condition(key: str, ruling: str) -> dict[str, object]:
        classes = scheme.rules[ruling].classes
        return {
            "taxonomy": ids[ruling],
            "failsOn": [c.key for c in classes if scheme.meets(key, ruling, c) is False],
            "failsIfRuledOut": not scheme.meets_when_ruled_out(key, ruling),
        }

    described = {
        ids[key]: {
            "name": scheme.names[key],
            "multiple": rules.multiple,
            "otherwise": otherwise.key if (otherwise := scheme.otherwise(key)) else "",
            "conditions": [condition(key, ruling) for ruling in scheme.conditions[key]],
            "classes": _classes(rules),
        }
        for key, rules in scheme.rules.items()
    }
    return escape(json.dumps(described))


def _classes(rules: Rules) -> list[dict[str, object]]:
    none = [rules.combine([])] if rules.multiple else []
    return [
        {
            "key": category.key,
            "name": category.name,
            "code": category.code,
            "above": [parent.name for parent in rules.path(category)[:-1]],
            "definition": category.definition,
        }
        for category in (*rules.outline, *none, UNSTATED_CLASS)
    ]
