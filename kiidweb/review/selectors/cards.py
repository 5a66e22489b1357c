"""All that the desk shows of one fund."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from kiidweb.core.difference import Piece
from kiidweb.corpus.models import Document, Fund, Source
from kiidweb.corpus.selectors.documents import current_documents, lost_passages
from kiidweb.corpus.selectors.history import Version, last_change
from kiidweb.corpus.selectors.readings import Reader, Reading, Stored
from kiidweb.corpus.selectors.releases import released_classes
from kiidweb.review.models import Comment, Proposal
from kiidweb.review.selectors.blind_checks import open_checks, with_unchanged_label
from kiidweb.review.selectors.fresh_looks import due_a_fresh_look
from kiidweb.review.selectors.passages import Passage, passages_of
from kiidweb.review.selectors.proposals import open_proposals, policies, returned_proposals
from kiidweb.review.selectors.queues import AUDIT, EXPERT, MINE, UNSURE
from kiidweb.review.selectors.rows import Row, conditions_of, stored_answer
from kiidweb.review.selectors.waiting import answer_of
from kiidweb.review.services.claims import ClaimedFund
from kiidweb.runs.selectors.evidence import evidence
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.selectors import other_opinions
from kiidweb.taxonomy.models import Taxonomy

CONTEXT_WORDS = 6

Marks = dict[tuple[int, int], dict[int, float]]
"""By a word's start and end, how much it counts in each taxonomy."""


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
    passages: Mapping[int, list[Passage]] = field(default_factory=dict)

    @property
    def passages_json(self) -> str:
        return json.dumps(
            {pk: [each._asdict() for each in own] for pk, own in self.passages.items()}
        )

    @cached_property
    def documents(self) -> list[Document]:
        return current_documents(self.fund)

    @property
    def has_pdf(self) -> bool:
        return any(document.original for document in self.documents)

    @property
    def reasons(self) -> list[str]:
        reasons = list(dict.fromkeys(reason for _, reason in self.dealt.doubts))
        # The rows already say how sure the model is of the others.
        return reasons[:1] if self.dealt.queue is UNSURE else reasons

    @property
    def shows_accepted(self) -> bool:
        return any(row.stored.source == Source.MODEL for row in self.rows)

    @property
    def doubted(self) -> list[int]:
        shown = {row.taxonomy.pk for row in self.rows}
        return [pk for pk, _ in self.dealt.doubts if pk and pk in shown]

    @property
    def by_need(self) -> list[int]:
        """The taxonomies in doubt, and then the least sure that have no label."""
        rows = sorted(
            self.rows, key=lambda r: (bool(r.label), r.suggested.confidence if r.suggested else 0)
        )
        return list(dict.fromkeys([*self.doubted, *(row.taxonomy.pk for row in rows)]))


def card_of(dealt: ClaimedFund) -> DeskCard:
    fund = Fund.every.select_related("policy", "excerpt").get(pk=dealt.fund_id)
    reader, text = Reader(), fund.document.text
    readings, conditions = reader.of_funds([fund.pk])[fund.pk], conditions_of(reader)
    taxonomies = sorted(reader.taxonomies, key=lambda t: reader.scheme.order.index(t.key))
    blind = _asked_blind(dealt, reader, readings)

    def blind_row(taxonomy: Taxonomy) -> Row:
        stored = Stored(revision=readings[taxonomy.pk].revision)
        return Row(taxonomy, stored, conditions.get(taxonomy.pk, ""), blind=True)

    if dealt.queue.blind:
        rows = [blind_row(taxonomy) for taxonomy in taxonomies if taxonomy.pk in blind]
        return DeskCard(dealt, fund, rows, escape(fund.name), escape(text))

    fits = active_fits()
    suggestions = suggestions_for([fund.pk], fits)
    opinions = other_opinions([fund.pk], taxonomies)
    reconfirmed = {pk for pk, _ in dealt.doubts} if dealt.queue.reconfirms else set()
    proposals, needs_reason, too_old = _under_policies(fund)
    reconfirmed |= too_old | {pk for pk, p in proposals.items() if p.state == p.State.RETURNED}
    if dealt.queue is MINE:
        reconfirmed |= {pk for pk, reading in readings.items() if reading.contradiction}
    lost = {pk for _, pk in lost_passages([fund.pk])} if fund.changed_at else set()
    reconfirmed |= lost
    marks: dict[str, Marks] = {"name": defaultdict(dict), "policy": defaultdict(dict)}

    def row(taxonomy: Taxonomy) -> Row:
        pk, rules = taxonomy.pk, taxonomy.rules
        stored, fit, proposal = stored_answer(readings[pk]), fits.get(pk), proposals.get(pk)
        suggested, answer = suggestions.get((fund.pk, pk)), answer_of(rules, stored.key)
        believed = answer or (suggested.category if suggested else None)
        words = []
        if fit and suggested and not suggested.from_definition:
            words = evidence(fit, fund.name, text, suggested.category)
        for word in words:
            marks[word.field][word.start, word.end][pk] = round(word.strength, 2)
        return Row(
            taxonomy,
            stored,
            conditions.get(pk, ""),
            suggested,
            flags=rules.flags(f"{fund.name}\n{text}", believed.key if believed else None),
            fit=fit,
            explained=bool(words),
            asks=bool(answer)
            and pk in reconfirmed
            and not (proposal and proposal.state == proposal.State.OPEN),
            proposal=proposal,
            needs_reason=pk in needs_reason,
            opinions=opinions.get((fund.pk, pk), ()),
        )

    rows = [
        blind_row(taxonomy) if taxonomy.pk in blind else row(taxonomy) for taxonomy in taxonomies
    ]
    return DeskCard(
        dealt,
        fund,
        rows,
        name=_marked(fund.name, marks["name"]),
        policy=_marked(text, marks["policy"]),
        passages=passages_of(fund, rows, lost),
        comments=list(fund.comments.select_related("desk_action__user")),
        difference=abridged(change.difference) if (change := _new_text(fund)) else (),
    )


def _under_policies(fund: Fund) -> tuple[dict[int, Proposal], set[int], set[int]]:
    """By taxonomy id: its proposals, where a change needs a reason, and what is too old."""
    if not (by_taxonomy := policies()):
        return {}, set(), set()
    unsettled = (open_proposals() | returned_proposals()).filter(fund=fund)
    released = {pk for _, pk in released_classes([fund.pk])}
    return (
        {p.taxonomy_id: p for p in unsettled.select_related("changeset__by", "decided_by")},
        {pk for pk, policy in by_taxonomy.items() if policy.needs_approval and pk in released},
        set(due_a_fresh_look().filter(fund=fund).values_list("taxonomy", flat=True)),
    )


def _asked_blind(dealt: ClaimedFund, reader: Reader, readings: Mapping[int, Reading]) -> set[int]:
    if dealt.queue is EXPERT:
        # The expert's answer counts in the audit.
        audits = with_unchanged_label(open_checks().filter(fund=dealt.fund_id, kind=AUDIT.key))
        return set(audits.values_list("taxonomy", flat=True))
    checked = {pk for pk, _ in dealt.doubts if pk} if dealt.queue.blind else set()
    if dealt.queue is AUDIT:
        # An accepted label is a real decision only if its ruling answer says that it applies.
        keys = [taxonomy.key for taxonomy in reader.taxonomies if taxonomy.pk in checked]
        ruling = {reader.ids[above] for key in keys for above in reader.scheme.above(key)}
        checked |= {pk for pk in ruling if readings[pk].is_open}
    return checked


def _new_text(fund: Fund) -> Version | None:
    """The text that is waiting for review, with the one that it replaced."""
    if fund.changed_at is None:
        return None
    return last_change(fund)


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
