"""All that the desk shows of one fund."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils.safestring import SafeString, mark_safe

from classifier.terms.glossary import Glossary
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.difference import DiffPart
from kiidweb.corpus.fact_wording import with_unit, wording_of
from kiidweb.corpus.models import RULE, Document, Fund, Source
from kiidweb.corpus.selectors.attributes import FundAttribute, attributes_of
from kiidweb.corpus.selectors.documents import current_documents
from kiidweb.corpus.selectors.history import last_change
from kiidweb.desk.selectors.card_rows import CardRows
from kiidweb.desk.selectors.passages import Marks, Passage, evidence_of
from kiidweb.desk.selectors.queues import UNSURE
from kiidweb.desk.selectors.rows import CardQuestion
from kiidweb.desk.services.claims import ClaimedFund
from kiidweb.review.models import Comment
from kiidweb.terms.selectors.glossary import current_glossary

CONTEXT_WORDS = 6

OfFund = TypeVar("OfFund", Comment, Document)


@dataclass(frozen=True)
class DeskCard:
    claimed: ClaimedFund
    fund: Fund
    rows: list[CardQuestion]
    taxonomies_json: SafeString
    marks: Marks
    passages: Mapping[int, list[Passage]]
    documents: list[Document]
    attributes: list[FundAttribute]
    glossary: Glossary
    comments: Sequence[Comment]
    difference: Sequence[DiffPart]
    """How the text differs from its last version, until someone has reviewed the new one."""
    effects: Mapping[int, Mapping[str, object]] | None
    """What rules and categories make of the rows, where there are any."""

    @property
    def name(self) -> SafeString:
        return _marked(self.fund.name, self.marks, "name")

    @property
    def policy(self) -> SafeString:
        return _marked(self.fund.document.text, self.marks, "policy")

    @property
    def rows_json(self) -> str:
        """The rows as JSON. The script draws them much faster than a template would."""
        explained = {pk for strengths in self.marks.values() for pk in strengths}
        return json.dumps(
            [
                row.for_script(explained=row.taxonomy.pk in explained)
                | {"passages": [each._asdict() for each in self.passages.get(row.taxonomy.pk, ())]}
                for row in self.rows
            ],
            ensure_ascii=False,
        )

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The title and the value of each, such as "Holding period" and "3 years"."""
        named = {own.attribute.name: own.texts for own in self.attributes}
        if named.get("benchmark_index") == named.get("benchmark"):
            named.pop("benchmark_index", None)
        return [
            (wording_of(name).title, " · ".join(with_unit(name, text) for text in texts))
            for name, texts in named.items()
        ]

    @property
    def effects_json(self) -> str:
        return json.dumps(self.effects, ensure_ascii=False)

    @property
    def has_pdf(self) -> bool:
        return any(document.original for document in self.documents)

    @property
    def reasons(self) -> list[str]:
        reasons = list(dict.fromkeys(reason for _, reason in self.claimed.doubts))
        # The rows already say how sure the model is of the others.
        return reasons[:1] if self.claimed.queue is UNSURE else reasons

    @property
    def shows_accepted(self) -> bool:
        return any(row.stored.source in (Source.MODEL, RULE) for row in self.rows)

    @property
    def doubted(self) -> list[int]:
        shown = {row.taxonomy.pk for row in self.rows}
        return [pk for pk, _ in self.claimed.doubts if pk and pk in shown]

    @property
    def by_need(self) -> list[int]:
        """Taxonomy ids in the order to focus them: those in doubt, then the least sure."""
        rows = sorted(
            self.rows, key=lambda r: (bool(r.label), r.suggested.confidence if r.suggested else 0)
        )
        return list(dict.fromkeys([*self.doubted, *(row.taxonomy.pk for row in rows)]))


def cards_of(claims: Sequence[ClaimedFund]) -> list[DeskCard]:
    """A card for each claimed fund. They are built together, so that they share their queries."""
    ids = [claimed.fund_id for claimed in claims]
    funds, rows = {fund.pk: fund for fund in _funds(ids)}, CardRows(ids)
    asked = {funds[claimed.fund_id]: rows.of(claimed, funds[claimed.fund_id]) for claimed in claims}
    marks, passages = evidence_of(asked)
    attributes, glossary = attributes_of(ids), current_glossary()
    comments, documents = _by_fund(_comments(ids)), _by_fund(_documents(ids))

    def card(claimed: ClaimedFund, fund: Fund) -> DeskCard:
        change = last_change(fund) if fund.changed_at and not claimed.queue.blind else None
        return DeskCard(
            claimed,
            fund,
            asked[fund],
            rows.taxonomies_json,
            marks[fund.pk],
            passages[fund.pk],
            current_documents(fund, documents[fund.pk]),
            [own for own in attributes[fund.pk].values() if own.text],
            glossary,
            comments=() if claimed.queue.blind else comments[fund.pk],
            difference=abridged(change.difference) if change else (),
            effects=rows.effects(fund, asked[fund]),
        )

    return [card(claimed, funds[claimed.fund_id]) for claimed in claims]


@compiled_once
def _funds(fund_ids: Parameter) -> QuerySet[Any]:
    return Fund.every.filter(pk__in=fund_ids).select_related("policy", "excerpt")


@compiled_once
def _comments(fund_ids: Parameter) -> QuerySet[Any]:
    return Comment.objects.filter(fund__in=fund_ids).select_related("desk_action__user")


@compiled_once
def _documents(fund_ids: Parameter) -> QuerySet[Any]:
    return Document.objects.filter(fund__in=fund_ids).defer("text").order_by("version", "pk")


def _by_fund(rows: Iterable[OfFund]) -> dict[int, list[OfFund]]:
    found = defaultdict(list)
    for row in rows:
        assert row.fund_id
        found[row.fund_id].append(row)
    return found


def abridged(difference: Sequence[DiffPart]) -> list[DiffPart]:
    """The difference, with only a few unchanged words around each change."""

    def shortened(piece: DiffPart) -> DiffPart:
        words = piece.text.split()
        if piece.kind != "same" or len(words) <= 3 * CONTEXT_WORDS:
            return piece
        return DiffPart("same", " ".join([*words[:CONTEXT_WORDS], "…", *words[-CONTEXT_WORDS:]]))

    return [shortened(piece) for piece in difference]


def _marked(text: str, marks: Marks, field: str) -> SafeString:
    pieces, at = [], 0
    words = {(start, end): own for (where, start, end), own in marks.items() if where == field}
    for (start, end), strengths in sorted(words.items()):
        shares = " ".join(f"{taxonomy}:{strength:.2f}" for taxonomy, strength in strengths.items())
        pieces += [
            escape(text[at:start]),
            f'<span data-evidence="{shares}">{escape(text[start:end])}</span>',
        ]
        at = end
    return mark_safe("".join([*pieces, escape(text[at:])]))
