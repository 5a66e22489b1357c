"""The words that drove a linear model's suggestion, read from its weights."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import sparse

from classifier.dataset import Texts
from classifier.linear import LinearModel
from classifier.reading.counts import Counts
from classifier.reading.ngrams import FIELD_WIDTH
from classifier.reading.reader import Reader, total
from classifier.reading.tokens import TOKEN

MOST_WORDS = 14
FAINTEST = 0.25
"""A word is shown if it weighs at least this share of the heaviest in its field."""

Field = Literal["name", "policy"]
Word = tuple[Field, int, int]


@dataclass(frozen=True)
class Highlight:
    field: Field
    start: int
    end: int
    strength: float
    """From 0 to 1, where 1 is the word that counts most for the class."""


@dataclass(frozen=True)
class _Reading:
    """A fund's words and features. `shares` has a row per word, and each column adds up to 1."""

    words: list[Word]
    counts: Counts
    shares: sparse.csr_matrix


@lru_cache(maxsize=16)
def _read(reader: Reader, name: str, policy: str, suppressed: tuple[str, ...]) -> _Reading:
    seen = Texts([name], [policy], [""]).without(suppressed)
    in_policy: list[Word] = [("policy", *m.span()) for m in TOKEN.finditer(seen.policies[0])]
    in_name: list[Word] = [("name", *m.span()) for m in TOKEN.finditer(seen.names[0])]
    found = list(reader.find(seen))
    counts = total(found, 1)
    words, features, amounts = [], [], []
    for part in found:
        hashes, ids, first, last = part.occurrences
        for end in (first, last):
            words.append(end + part.in_name * len(in_policy))
            features.append(np.searchsorted(counts.hashes, hashes[ids] + part.field * FIELD_WIDTH))
            amounts.append(part.amounts)
    rows, columns, sizes = np.concatenate(words), np.concatenate(features), np.concatenate(amounts)
    sizes = sizes / np.bincount(columns, sizes).clip(min=1e-12)[columns]
    shape = (len(in_policy) + len(in_name), len(counts.hashes))
    return _Reading(in_policy + in_name, counts, sparse.csr_matrix((sizes, (rows, columns)), shape))


def word_weights(
    model: LinearModel, taxonomy: str, name: str, policy: str, category: str
) -> dict[Word, float]:
    """Share the class's score out among the words. With the bias, they add up to that score."""
    head = model.heads[taxonomy]
    reading = _read(model.reader, name, policy, head.suppressed)
    features, contributions = (
        head.vocabulary.features(reading.counts),
        np.zeros(reading.shares.shape[1]),
    )
    places = np.searchsorted(reading.counts.hashes, head.vocabulary.hashes[features.indices])
    contributions[places] = (
        features.data * head.weights[features.indices, head.classes.index(category)]
    )
    return dict(zip(reading.words, (reading.shares @ contributions).tolist(), strict=True))


def highlights(
    model: LinearModel, taxonomy: str, name: str, policy: str, category: str
) -> list[Highlight]:
    """The words that count most for a class, in reading order."""
    weights = word_weights(model, taxonomy, name, policy, category)
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:MOST_WORDS]
    # A name has few words, so each outweighs those of the policy. They are judged apart.
    tops = {word[0]: weights[word] for word in reversed(heaviest)}
    return [
        Highlight(*word, strength=weights[word] / weights[heaviest[0]])
        for word in sorted(heaviest)
        if weights[word] > max(FAINTEST * tops[word[0]], 0)
    ]
