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
    singles = {claim: [(span,) for span in spans[claim.row][:MOST_SENTENCES]] for claim in claims}
    ranked = _rank(texts, singles, screen or predict)
    shortlists = {claim: [quote for _, quote in ranked[claim][:SHORTLIST]] for claim in claims}
    if screen:
        ranked = _rank(texts, shortlists, predict)

    def unproven() -> dict[Claim[Key], list[Quote]]:
        lacking = (claim for claim in claims if ranked[claim][0][0] <= 0)
        return {c: shortlists[c] + _pairs(texts.policies[c.row], shortlists[c]) for c in lacking}

    ranked |= _rank(texts, unproven(), predict)
    ranked |= _rank(texts, unproven(), predict, with_name=True)
    named = (claim for claim in claims if texts.names[claim.row])
    whole = _rank(texts, {c: [((0, len(texts.policies[c.row])),)] for c in named}, predict)
    return {
        claim: Evidence(ranked[claim][0][1], claim in whole and whole[claim][0][0] <= 0)
        for claim in claims
    }


def _pairs(policy: str, singles: Sequence[Quote]) -> list[Quote]:
    pairs = (tuple(sorted(first + second)) for first, second in combinations(singles, 2))
    return [pair for pair in pairs if len(_text(policy, pair).split()) <= MOST_WORDS]


def _text(policy: str, quote: Quote) -> str:
    return "\n".join(Evidence(quote).sentences(policy))


def _rank(
    texts: Texts,
    quotes: Mapping[Claim[Key], Sequence[Quote]],
    predict: Callable[[Texts], Predicted[Key]],
    *,
    with_name: bool = False,
) -> dict[Claim[Key], list[tuple[float, Quote]]]:
    """Each claim's quotes with their worth, the best first. Above zero, a quote gives the class."""
    asked = dict.fromkeys((claim.row, quote) for claim, own in quotes.items() for quote in own)
    if not asked:
        return {}
    places = {key: place for place, key in enumerate(asked)}
    read = Texts(
        [texts.names[row] if with_name else "" for row, _ in asked],
        [_text(texts.policies[row], quote) for row, quote in asked],
        [texts.languages[row] for row, _ in asked],
    )
    margins = _Margins(predict(read), len(read))
    appeal = np.array([1 - LATE * q[0][0] / len(texts.policies[row]) for row, q in asked])
    appeal[[len(text.split()) < FEWEST_WORDS for text in read.policies]] /= 10
    ranked = {}
    for claim, own in quotes.items():
        rows = [places[claim.row, quote] for quote in own]
        worth = margins[claim.taxonomy, claim.answer][rows]
        for premise in claim.premises:
            worth = np.where(margins[premise][rows] > 0, worth, np.minimum(worth, 0) - 0.01)
        worth = np.where(worth > 0, worth * appeal[rows], worth)
        ranked[claim] = [(float(worth[i]), own[i]) for i in np.argsort(-worth, kind="stable")]
    return ranked


class _Margins(dict[tuple[Key, Hashable], NDArray[np.floating]]):
    """For a taxonomy and a class, how far it leads its nearest rival in each text."""

    def __init__(self, predicted: Predicted[Key], texts: int) -> None:
        self.predicted, self.texts = predicted, texts

    def __missing__(self, key: tuple[Key, Hashable]) -> NDArray[np.floating]:
        answers, probabilities = self.predicted.get(key[0], ((), np.zeros((self.texts, 0))))
        own = np.array([answer == key[1] for answer in answers], dtype=bool)
        rival = probabilities[:, ~own].max(axis=1, initial=0)
        return self.setdefault(key, probabilities[:, own].sum(axis=1) - rival)
