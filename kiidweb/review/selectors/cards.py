"""All that the desk shows of one fund."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from kiidweb.core.difference import Piece
from kiidweb.core.formats import how_sure
from kiidweb.corpus.models import Fund, Label, Source
from kiidweb.corpus.selectors.history import Version, versions
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.review.models import Comment
from kiidweb.review.selectors.blind_checks import open_checks
from kiidweb.review.selectors.queues import AUDIT, EXPERT, UNSURE
from kiidweb.review.selectors.waiting import UNSTATED_CLASS, answer_of
from kiidweb.review.services.claims import ClaimedFund
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.evidence import evidence
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import Suggested, suggestions_for
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Flag, Rules
from kiidweb.taxonomy.selectors import live_taxonomies

RUNNERS_UP = 2
NEGLIGIBLE = 0.02
NUMBER_KEYS = 9
CONTEXT_WORDS = 6
GIVEN_BY = {"person": "decided", "import": "imported", "model": "accepted by the model"}

Marks = dict[tuple[int, int], dict[int, float]]
"""By a word's start and end, how much it counts in each taxonomy."""


@dataclass(frozen=True)
class Row:
    """A fund in one taxonomy. A blind row has a revision and nothing else."""

    taxonomy: Taxonomy
    revision: int
    label: Category | None = None
    source: str = ""
    suggested: Suggested | None = None
    flags: Sequence[Flag] = ()
    fit: Fit | None = None
    explained: bool = False
    asks: bool = False
    """Whether the queue doubts this label, so that Enter stands by it."""
    blind: bool = False

    @cached_property
    def preselected(self) -> Category | None:
        """Enter must not make a label of a weak guess, or of one that a guardrail disputes."""
        if self.label or not self.suggested or self.suggested.is_weak or self.flags:
            return self.label
        return self.suggested.category

    @cached_property
    def options(self) -> list[tuple[Category, str]]:
        """The classes that have a number key, each with how sure the model is."""
        shown = {self.label: ""} if self.label else {}
        if best := self.suggested:
            likely = [
                choice for choice in best.runners_up[:RUNNERS_UP] if choice.confidence >= NEGLIGIBLE
            ]
            choices = [(best.category, best.confidence), *(likely or best.runners_up[:1])]
            shown |= {category: how_sure(confidence) for category, confidence in choices}
        elif not shown and len(classes := self.taxonomy.rules.classes) <= NUMBER_KEYS:
            shown = dict.fromkeys(classes, "")
        return list(shown.items())

    @property
    def status(self) -> str:
        if self.label:
            return GIVEN_BY[self.source]
        if not self.options:
            return "press / to pick one"
        return "weak guess: pick one" if self.suggested and self.suggested.is_weak else "pick one"

    @property
    def legend(self) -> str:
        """What the highlights mean while this row has the focus."""
        if not (self.suggested and self.fit):
            return ""
        if self.suggested.from_definition:
            return "No highlights: this suggestion comes from the definition of the class."
        if not self.explained:
            return "This model gives no highlights."
        reader = "the linear half of the model" if self.fit.run.recipe == "best" else "the model"
        return f"Words that led {reader} to “{self.suggested.category}”"

    @property
    def disputed(self) -> bool:
        """Whether the model is sure of another class than the label."""
        sure = self.suggested and not self.suggested.is_weak and self.suggested.category
        return bool(sure and self.label not in (None, UNSTATED_CLASS, sure))

    @property
    def classes_json(self) -> str:
        return _classes_json(self.taxonomy.rules_json)


@dataclass(frozen=True)
class DeskCard:
    dealt: ClaimedFund
    fund: Fund
    rows: list[Row]
    name: SafeString
    policy: SafeString
    comments: Sequence[Comment] = ()
    difference: Sequence[Piece] = ()
    """From the text before, while a new one waits for review."""

    @property
    def reasons(self) -> list[str]:
        reasons = list(dict.fromkeys(reason for _, reason in self.dealt.doubts))
        # The rows already say how sure the model is of the others.
        return reasons[:1] if self.dealt.queue is UNSURE else reasons

    @property
    def shows_accepted(self) -> bool:
        return any(row.source == Source.MODEL for row in self.rows)

    @property
    def doubted(self) -> list[int]:
        shown = {row.taxonomy.pk for row in self.rows}
        return [pk for pk, _ in self.dealt.doubts if pk and pk in shown]

    @property
    def opens_on(self) -> int | None:
        """The taxonomy in doubt or, if the queue names none, the least sure that has no label."""
        by_need = sorted(
            self.rows, key=lambda r: (bool(r.label), r.suggested.confidence if r.suggested else 0)
        )
        return next(iter(self.doubted or [row.taxonomy.pk for row in by_need]), None)


def card_of(dealt: ClaimedFund) -> DeskCard:
    fund = Fund.every.select_related("policy", "excerpt").get(pk=dealt.fund_id)
    text, labels = fund.document.text, labels_of([fund.pk])
    doubted = {taxonomy_id for taxonomy_id, _ in dealt.doubts}
    if dealt.queue.blind:
        asked = live_taxonomies().filter(pk__in=doubted)
        rows = [
            Row(taxonomy, labels[fund.pk, taxonomy.pk].revision, blind=True) for taxonomy in asked
        ]
        return DeskCard(dealt, fund, rows, escape(fund.name), escape(text))

    fits = active_fits()
    suggestions = suggestions_for([fund.pk], fits)
    marks: dict[str, Marks] = {"name": defaultdict(dict), "policy": defaultdict(dict)}
    rows, audited = [], set()
    if dealt.queue is EXPERT:
        audits = open_checks().filter(fund=fund, kind=AUDIT.key)
        audited = set(audits.values_list("taxonomy", flat=True))
    for taxonomy in live_taxonomies():
        place, fit = (fund.pk, taxonomy.pk), fits.get(taxonomy.pk)
        label, suggested = labels.get(place) or Label(revision=0), suggestions.get(place)
        if taxonomy.pk in audited and label.source == Source.MODEL:
            # The expert's answer counts in the audit.
            rows.append(Row(taxonomy, label.revision, blind=True))
            continue
        answer = answer_of(taxonomy.rules, label.category)
        believed = answer or (suggested.category if suggested else None)
        flags = taxonomy.rules.flags(f"{fund.name}\n{text}", believed.key if believed else None)
        asks = bool(answer) and dealt.queue.reconfirms and taxonomy.pk in doubted
        words = []
        if fit and suggested and not suggested.from_definition:
            words = evidence(fit, fund.name, text, suggested.category)
        for word in words:
            marks[word.field][word.start, word.end][taxonomy.pk] = round(word.strength, 2)
        rows.append(
            Row(
                taxonomy,
                label.revision,
                answer,
                label.source,
                suggested,
                flags,
                fit,
                bool(words),
                asks,
            )
        )
    return DeskCard(
        dealt,
        fund,
        rows,
        name=_marked(fund.name, marks["name"]),
        policy=_marked(text, marks["policy"]),
        comments=list(fund.comments.select_related("desk_action__user")),
        difference=abridged(change.difference) if (change := _new_text(fund)) else (),
    )


def _new_text(fund: Fund) -> Version | None:
    """The text that is waiting for review, with the one that it replaced."""
    if fund.changed_at is None:
        return None
    return next((version for version in versions(fund) if version.before), None)


def abridged(difference: Sequence[Piece]) -> list[Piece]:
    """With only a few unchanged words around each change."""

    def shortened(piece: Piece) -> Piece:
        words = piece.text.split()
        if piece.kind != "same" or len(words) <= 3 * CONTEXT_WORDS:
            return piece
        return Piece("same", " ".join([*words[:CONTEXT_WORDS], "…", *words[-CONTEXT_WORDS:]]))

    return [shortened(piece) for piece in difference]


def _marked(text: str, marks: Marks) -> SafeString:
    pieces, at = [], 0
    for (start, end), strengths in sorted(marks.items()):
        word = format_html(
            '<span data-evidence="{}">{}</span>', json.dumps(strengths), text[start:end]
        )
        pieces += [escape(text[at:start]), word]
        at = end
    return mark_safe("".join([*pieces, escape(text[at:])]))


@lru_cache(maxsize=64)
def _classes_json(rules_json: str) -> str:
    classes = (*Rules.from_json(rules_json).classes, UNSTATED_CLASS)
    return json.dumps([{"key": c.key, "name": c.name, "definition": c.definition} for c in classes])
