"""The sentences that, read alone, lead a model to the class that it suggests."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Probabilities, Texts
from classifier.reading.sentences import Span, sentence_spans

MOST_WORDS = 90
FEWEST_WORDS = 4
"""A heading or a stray word proves little, so it is quoted only where nothing longer will do."""
MOST_SENTENCES = 300
SHORTLIST = 4
LATE = 0.1
"""How much less a sentence is worth at the end of a policy than at its start."""

Key = TypeVar("Key", bound=Hashable)
Predicted = Mapping[Key, tuple[Sequence[Hashable], Probabilities]]
"""For each taxonomy, the class of each column, and a row per text."""
Quote = tuple[Span, ...]


@dataclass(frozen=True)
class Evidence:
    spans: Quote = ()
    """One or two sentences of the policy, in reading order."""
    from_name: bool = False
    """The name decided: without it, the policy leads to another class."""

    def sentences(self, policy: str) -> list[str]:
        return [policy[start:end] for start, end in self.spans]


@dataclass(frozen=True)
class Claim(Generic[Key]):
    """That a text has a class, in a taxonomy that applies because of the `premises`."""

    row: int
    taxonomy: Key
    answer: Hashable
    premises: tuple[tuple[Key, Hashable], ...] = ()


Candidates = dict[Claim[Key], list[Quote]]
Ranked = dict[Claim[Key], list[tuple[float, Quote]]]
"""Each claim's quotes with their worth, the best first. Above zero, a quote gives the class."""


def find_evidence(
    texts: Texts,
    claims: Sequence[Claim[Key]],
    predict: Callable[[Texts], Predicted[Key]],
    screen: Callable[[Texts], Predicted[Key]] | None = None,
) -> dict[Claim[Key], Evidence]:
    """The best sentence or, where none will do alone, pair; or else the best beside the name.

    A cheaper model may `screen` the sentences, so that a costly one reads only a shortlist.
    """
    spans = {row: sentence_spans(texts.policies[row]) for row in {claim.row for claim in claims}}
    claims = [claim for claim in claims if spans[claim.row]]
    singles: Candidates[Key] = {c: [(s,) for s in spans[c.row][:MOST_SENTENCES]] for c in claims}
    if screen:
        singles = _shortlists(*_rank(texts, screen, singles))
    named = (claim for claim in claims if texts.names[claim.row])
    wholes: Candidates[Key] = {c: [((0, len(texts.policies[c.row])),)] for c in named}
    ranked, whole = _rank(texts, predict, singles, wholes)
    shortlists = singles if screen else _shortlists(ranked)

    def unproven() -> Candidates[Key]:
        lacking = (claim for claim in claims if ranked[claim][0][0] <= 0)
        return {c: shortlists[c] + _pairs(texts.policies[c.row], shortlists[c]) for c in lacking}

    ranked.update(*_rank(texts, predict, unproven()))
    ranked.update(*_rank(texts, predict, unproven(), with_name=True))
    return {
        claim: Evidence(ranked[claim][0][1], claim in whole and whole[claim][0][0] <= 0)
        for claim in claims
    }


def _shortlists(ranked: Ranked[Key]) -> Candidates[Key]:
    return {claim: [quote for _, quote in own[:SHORTLIST]] for claim, own in ranked.items()}


def _pairs(policy: str, singles: Sequence[Quote]) -> list[Quote]:
    pairs = (tuple(sorted(first + second)) for first, second in combinations(singles, 2))
    return [pair for pair in pairs if len(_text(policy, pair).split()) <= MOST_WORDS]


def _text(policy: str, quote: Quote) -> str:
    return "\n".join(Evidence(quote).sentences(policy))


def _rank(
    texts: Texts,
    predict: Callable[[Texts], Predicted[Key]],
    *contests: Candidates[Key],
    with_name: bool = False,
) -> list[Ranked[Key]]:
    """One reading serves all the contests."""
    asked = dict.fromkeys((c.row, q) for each in contests for c in each for q in each[c])
    if not asked:
        return [{} for _ in contests]
    places = {key: place for place, key in enumerate(asked)}
    read = Texts(
        [texts.names[row] if with_name else "" for row, _ in asked],
        [_text(texts.policies[row], quote) for row, quote in asked],
        [texts.languages[row] for row, _ in asked],
    )
    margins = _Margins(predict(read), len(read))
    appeal = np.array([1 - LATE * q[0][0] / len(texts.policies[row]) for row, q in asked])
    appeal[[len(text.split()) < FEWEST_WORDS for text in read.policies]] /= 10

    def ranking(claim: Claim[Key], own: list[Quote]) -> list[tuple[float, Quote]]:
        rows = [places[claim.row, quote] for quote in own]
        worth = margins[claim.taxonomy, claim.answer][rows]
        for premise in claim.premises:
            worth = np.where(margins[premise][rows] > 0, worth, np.minimum(worth, 0) - 0.01)
        worth = np.where(worth > 0, worth * appeal[rows], worth)
        return [(float(worth[i]), own[i]) for i in np.argsort(-worth, kind="stable")]

    return [{claim: ranking(claim, own) for claim, own in each.items()} for each in contests]


class _Margins(dict[tuple[Key, Hashable], NDArray[np.floating]]):
    """For a taxonomy and a class, how far it leads its nearest rival in each text."""

    def __init__(self, predicted: Predicted[Key], texts: int) -> None:
        self.predicted, self.texts = predicted, texts

    def __missing__(self, key: tuple[Key, Hashable]) -> NDArray[np.floating]:
        answers, probabilities = self.predicted.get(key[0], ((), np.zeros((self.texts, 0))))
        own = np.array([answer == key[1] for answer in answers], dtype=bool)
        rival = probabilities[:, ~own].max(axis=1, initial=0)
        return self.setdefault(key, probabilities[:, own].sum(axis=1) - rival)
