"""The funds whose text has changed, with what that means for their labels and suggestions."""

from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from classifier.dataset import Indices
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.documents import lost_passages
from kiidweb.corpus.selectors.training_sets import read_texts, text_of
from kiidweb.desk.selectors.arrays import TaxonomyArrays
from kiidweb.desk.selectors.doubts.base import Doubt
from kiidweb.runs.services.predictions import classify
from kiidweb.taxonomy.rules import Category

SHOWN_OF_PASSAGE = 160


class ChangedText(NamedTuple):
    fund: int
    name: str
    earlier_document: int


class SuggestionShift(NamedTuple):
    """How a new text changed a fund's suggestion in one taxonomy."""

    row: int
    column: TaxonomyArrays
    old: Category
    new: Category
    confidence_lost: float


def with_lost_passages(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    by_taxonomy = {column.taxonomy.pk: column for column in columns}
    changed = set(Fund.objects.exclude(changed_at=None).values_list("pk", flat=True))
    row_of = {pk: row for row, pk in enumerate(ids.tolist()) if pk in changed}
    for (fund_id, taxonomy_id), passage in sorted(lost_passages(row_of).items()):
        if column := by_taxonomy.get(taxonomy_id):
            quoted = shorten(passage, SHOWN_OF_PASSAGE, placeholder="…")
            reason = f"The new text has lost the passage quoted for {column.taxonomy}: “{quoted}”"
            yield Doubt(row_of[fund_id], column, reason)


def with_new_texts(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    """Funds with a new text. The active model also reads the old text, to compare the two."""
    row_of = {pk: row for row, pk in enumerate(ids.tolist())}
    changed = [each for each in _with_earlier_text() if each.fund in row_of]
    if not changed:
        return
    names, documents = [each.name for each in changed], [each.earlier_document for each in changed]
    before = classify(read_texts(names, documents))
    moves = []
    for column in columns:
        for each, was in zip(changed, before.get(column.taxonomy, ()), strict=False):
            row, classes = row_of[each.fund], column.answers
            if was and was.category in classes and column.probabilities[row].any():
                now = column.category(int(column.probabilities[row].argmax()))
                drop = was.confidence - column.probabilities[row, classes.index(was.category)]
                moves.append(SuggestionShift(row, column, was.category, now, float(drop)))
    listed = set()
    moves.sort(key=lambda move: (move.new != move.old, move.confidence_lost), reverse=True)
    for move in moves:
        if move.new != move.old:
            shift = f"the new text suggests “{move.new}” instead of “{move.old}”"
            yield Doubt(move.row, move.column, f"For {move.column.taxonomy}, {shift}.")
        elif move.row not in listed:
            reason = "This fund's text has changed. The suggestions are the same."
            yield Doubt(move.row, move.column, reason)
        listed.add(move.row)


def _with_earlier_text() -> list[ChangedText]:
    """The funds that have a new text, each with the document that it replaced."""
    earlier = Document.objects.filter(
        Q(original="") | Q(language=OuterRef("policy__language")),
        fund=OuterRef("pk"),
        kind=OuterRef("kind"),
        pk__lt=OuterRef("now"),
    )
    funds = Fund.objects.exclude(changed_at=None).alias(
        now=text_of("policy"), kind=Coalesce("policy__kind", "excerpt__kind")
    )
    rows = funds.values_list("pk", "name", Subquery(earlier.order_by("-pk").values("pk")[:1]))
    return [each for each in map(ChangedText._make, rows) if each.earlier_document]
