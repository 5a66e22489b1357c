"""The words that drove a linear model's suggestion, read from its weights."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from classifier.dataset import Indices, Texts
from classifier.linear import LinearHead
from classifier.ngrams import located_ngrams

MOST_WORDS = 14
FAINTEST = 0.25
"""A word is shown if it weighs at least this share of the heaviest in its field."""

Field = Literal["name", "policy"]


@dataclass(frozen=True)
class Highlight:
    field: Field
    start: int
    end: int
    strength: float
    """From 0 to 1, where 1 is the word that counts most for the class."""


Word = tuple[Field, int, int]


@dataclass(frozen=True)
class _Reading:
    """A fund's words and n-grams. `shares` has a row per word, and each column adds up to 1."""

    words: list[Word]
    hashes: Indices
    frequencies: NDArray[np.float64]
    shares: sparse.csr_matrix


@lru_cache(maxsize=16)
def _read(name: str, policy: str, suppressed: tuple[str, ...]) -> _Reading:
    seen = Texts([name], [policy], [""]).without(suppressed)
    fields: dict[Field, str] = {"name": seen.names[0], "policy": seen.policies[0]}
    words: dict[Word, int] = {}
    occurrences, rows, owners = [], [], []
    for field, text in fields.items():
        for hashed, sources in located_ngrams(text, in_name=field == "name"):
            occurrences.append(hashed)
            for word in sources:
                rows.append(words.setdefault((field, *word.span()), len(words)))
                owners.append(hashed)
    hashes, counts = np.unique(np.array(occurrences, dtype=np.int64), return_counts=True)
    columns = np.searchsorted(hashes, owners)
    parts = (1 / np.bincount(columns)[columns], (rows, columns))
    shares = sparse.csr_matrix(parts, (len(words), len(hashes)))
    return _Reading(list(words), hashes, 1 + np.log(counts), shares)


def word_weights(head: LinearHead, name: str, policy: str, category: str) -> dict[Word, float]:
    """Share the class's score out among the words. With the bias, they add up to that score."""
    reading = _read(name, policy, head.suppressed)
    known, columns = head.vocabulary.locate(reading.hashes)
    tfidf = head.vocabulary.weigh(reading.frequencies[known], columns)
    contributions = np.zeros(len(reading.hashes))
    contributions[known] = tfidf * head.weights[columns, head.classes.index(category)]
    return dict(zip(reading.words, (reading.shares @ contributions).tolist(), strict=True))


def highlights(head: LinearHead, name: str, policy: str, category: str) -> list[Highlight]:
    """The words that count most for a class, in reading order."""
    weights = word_weights(head, name, policy, category)
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_WORDS]
    # A name has few words, so each outweighs those of the policy. They are judged apart.
    tops = {word[0]: weights[word] for word in reversed(heaviest)}
    return [
        Highlight(*word, strength=weights[word] / weights[heaviest[0]])
        for word in sorted(heaviest)
        if weights[word] > max(FAINTEST * tops[word[0]], 0)
    ]
