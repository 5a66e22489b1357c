"""Advice on a taxonomy: a condition to add, and confused classes to link or to merge."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import BaseModel

from classifier.held_out import HeldOut
from kiidweb.corpus.models import Fund
from kiidweb.taxonomy.edits import known_class
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of
from kiidweb.workshop.selectors.conditions import ConditionAdvice, advise_condition

FEWEST_EACH_WAY = 2
# A link or a merge is advised when the model confuses at least this share of two classes' funds.
LINK_FROM = 0.02
MERGE_FROM = 0.25
MOST_PAIRS = 10
EXAMPLES = 4


class MistakenFund(BaseModel):
    id: int
    name: str
    confidence: float


class Confusion(BaseModel):
    """Funds of one class that the model takes for another. The examples are the most confident."""

    truth: str
    truth_key: str
    predicted: str
    predicted_key: str
    funds: int
    out_of: int
    examples: list[MistakenFund]


class Advice(BaseModel):
    classes: list[str]
    share: float
    linked: bool
    offer: Literal["link", "merge"]
    confusions: list[Confusion]
    can_merge: bool = True
    """False for two categories that the category table tells apart."""


class TaxonomyAdvice(BaseModel):
    condition: ConditionAdvice | None
    pairs: list[Advice]


def advice_on(taxonomy: Taxonomy, predictions: HeldOut | None) -> TaxonomyAdvice:
    pairs = advise(taxonomy.rules, predictions)
    table = scheme_of(live_taxonomies()).category_tables.get(taxonomy.key)
    for pair in pairs if table else ():
        first, second = (known_class(taxonomy.rules, name) for name in pair.classes)
        if table and table.tells_apart(first, second):
            pair.offer, pair.can_merge = "link", False
    pairs = [pair for pair in pairs if pair.can_merge or not pair.linked]
    return TaxonomyAdvice(condition=advise_condition(taxonomy), pairs=pairs)


def advise(rules: Rules, predictions: HeldOut | None) -> list[Advice]:
    """Return the most confused pairs first. A linked pair is listed only if it needs a merge."""
    if predictions is None or rules.multiple:
        return []
    return [
        Advice(
            classes=[rules.name_of(predictions.classes[column]) for column in (a, b)],
            share=share,
            linked=bool(predictions.adjacent[a, b]),
            offer="merge" if share >= MERGE_FROM else "link",
            confusions=[_confusion(rules, predictions, a, b), _confusion(rules, predictions, b, a)],
        )
        for share, a, b in sorted(_confused_pairs(predictions, len(rules.classes)), reverse=True)[
            :MOST_PAIRS
        ]
    ]


def _confused_pairs(predictions: HeldOut, classes: int) -> Iterator[tuple[float, int, int]]:
    scores = predictions.scores()
    for a, b in combinations(range(classes), 2):
        each_way = scores.confusion[a][b], scores.confusion[b][a]
        if min(each_way) >= FEWEST_EACH_WAY:
            share = sum(each_way) / (scores.support[a] + scores.support[b])
            if share >= (MERGE_FROM if predictions.adjacent[a, b] else LINK_FROM):
                yield share, a, b


def _confusion(rules: Rules, predictions: HeldOut, truth: int, predicted: int) -> Confusion:
    labelled = predictions.take(predictions.truth == truth)
    mistaken = labelled.take(labelled.predicted == predicted)
    surest = mistaken.take(np.argsort(-mistaken.confidence)[:EXAMPLES])
    funds = Fund.every.in_bulk(surest.ids.tolist())
    return Confusion(
        truth=rules.name_of(predictions.classes[truth]),
        truth_key=predictions.classes[truth],
        predicted=rules.name_of(predictions.classes[predicted]),
        predicted_key=predictions.classes[predicted],
        funds=len(mistaken),
        out_of=len(labelled),
        examples=[
            MistakenFund(id=pk, name=funds[pk].name, confidence=confidence)
            for pk, confidence in zip(surest.ids.tolist(), surest.confidence.tolist(), strict=True)
        ],
    )
