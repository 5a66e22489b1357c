"""The evidence that the desk shows for each taxonomy: the words that count, and a passage."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

from classifier.dataset import Texts
from classifier.evidence import ClassClaim
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.corpus.models import Fund, Label
from kiidweb.desk.selectors.rows import CardQuestion
from kiidweb.runs.selectors.evidence import quotes, telling_words

Marks = dict[tuple[str, int, int], dict[int, float]]
"""By a word's field, start and end, how much it counts in each taxonomy."""


class Passage(NamedTuple):
    """What speaks for one class. `text` has a sentence on each line, word for word."""

    category: str
    text: str
    document: int | None
    note: str


def evidence_of(
    asked: Mapping[Fund, Sequence[CardQuestion]],
) -> tuple[dict[int, Marks], dict[int, dict[int, list[Passage]]]]:
    """By fund id, its words, and its passages by taxonomy id: the label's first.

    A blind row has neither.
    """
    funds = list(asked)
    marks: dict[int, Marks] = {fund.pk: defaultdict(dict) for fund in funds}
    passages: dict[int, dict[int, list[Passage]]] = {fund.pk: defaultdict(list) for fund in funds}
    for fund, taxonomy_id, passage in _of_labels(asked):
        passages[fund.pk][taxonomy_id].append(passage)

    texts = Texts([f.name for f in funds], [f.document.text for f in funds], [""] * len(funds))
    suggested = {
        ClassClaim(at, row.fit, row.suggested.category): row.suggested
        for at, fund in enumerate(funds)
        for row in asked[fund]
        if row.fit and row.suggested
    }
    learned = [claim for claim in suggested if not suggested[claim].from_definition]
    for claim, words in telling_words(texts, learned).items():
        own = marks[funds[claim.row].pk]
        for word in words:
            own[word.field, word.start, word.end][claim.taxonomy.taxonomy_id] = word.strength
    for claim, found in quotes(texts, suggested).items():
        fund = funds[claim.row]
        text = "\n".join(found.sentences(fund.document.text))
        passage = Passage(suggested[claim].category.key, text, fund.document.pk, found.note)
        passages[fund.pk][claim.taxonomy.taxonomy_id].append(passage)
    return marks, passages


def _of_labels(asked: Mapping[Fund, Sequence[CardQuestion]]) -> Iterator[tuple[Fund, int, Passage]]:
    labels = {
        (fund.pk, row.taxonomy.pk): (fund, row.label.key)
        for fund, rows in asked.items()
        for row in rows
        if row.label and not row.lost_passage
    }
    if not labels:
        return
    for fund_id, taxonomy_id, text, document in _cited(fund.pk for fund in asked):
        if text and (label := labels.get((fund_id, taxonomy_id))):
            fund, key = label
            is_here = all(line in fund.document.text for line in text.splitlines())
            where = fund.document.pk if is_here else document
            yield fund, taxonomy_id, Passage(key, text, where, "Stored with the label")


@compiled_once
def _cited(fund_ids: Parameter) -> QuerySet[Any]:
    cited = Label.objects.filter(fund__in=fund_ids).exclude(event__evidence="")
    return cited.values_list("fund", "taxonomy", "event__evidence", "event__evidence_document")
