"""Accuracy and mean rank, as the FinSim shared tasks define them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from classifier.recipes.base import Workspace
from classifier.terms.base import Ranker, TermRecipe
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm, folds, without

WORST_RANK = 4
"""Any rank past 3 counts as this."""


@dataclass(frozen=True)
class TermRanking:
    """A term's true concept, and the concepts in the order that a ranker put them."""

    truth: str
    ranking: Sequence[str]

    @property
    def rank(self) -> int:
        top = list(self.ranking[: WORST_RANK - 1])
        return top.index(self.truth) + 1 if self.truth in top else WORST_RANK


@dataclass(frozen=True)
class ConceptScores:
    terms: int
    precision: float
    recall: float
    f1: float
    mean_rank: float


@dataclass(frozen=True)
class TermScores:
    terms: int
    accuracy: float
    mean_rank: float
    concepts: dict[str, ConceptScores]


def judge(
    ranker: Ranker, examples: Sequence[LabelledTerm], concepts: Sequence[Concept], work: Workspace
) -> list[TermRanking]:
    if not examples:
        return []
    order = np.argsort(-ranker.fitness([e.term for e in examples], work), axis=1, kind="stable")
    return [
        TermRanking(example.concept, [concepts[column].name for column in columns])
        for example, columns in zip(examples, order, strict=True)
    ]


def cross_validate(
    recipe: TermRecipe,
    tested: Sequence[LabelledTerm],
    known: Sequence[LabelledTerm],
    concepts: Sequence[Concept],
    work: Workspace,
    seed: int = 0,
) -> list[TermRanking]:
    """Rank each fold of `tested` with a model fitted on the `known` terms outside that fold."""
    return [
        ranked
        for fold in folds(tested, seed=seed)
        for ranked in judge(recipe.fit(without(known, fold), concepts, work), fold, concepts, work)
    ]


def score(rankings: Sequence[TermRanking]) -> TermScores:
    truth = np.array([ranked.truth for ranked in rankings])
    ranks = np.array([ranked.rank for ranked in rankings])
    names = np.unique(truth)
    per_concept = precision_recall_fscore_support(
        truth, [ranked.ranking[0] for ranked in rankings], labels=names, zero_division=0
    )
    concepts = {
        str(name): ConceptScores(
            int(terms),
            float(precision),
            float(recall),
            float(f1),
            float(ranks[truth == name].mean()),
        )
        for name, precision, recall, f1, terms in zip(names, *per_concept, strict=True)
    }
    return TermScores(len(rankings), float(np.mean(ranks == 1)), float(ranks.mean()), concepts)
