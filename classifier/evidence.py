"""The words that drove a linear model's suggestion, read from its weights."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from classifier.dataset import Texts
from classifier.linear import LinearHead
from classifier.ngrams import FIELD_WIDTH, located_ngrams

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


@lru_cache(maxsize=16)
def _read(name: str, policy: str, suppressed: tuple[str, ...]) -> dict[int, list[list[Word]]]:
    """Every n-gram's hash, with the words of each of its occurrences."""
    seen = Texts([name], [policy], [""]).without(suppressed)
    fields: dict[Field, str] = {"name": seen.names[0], "policy": seen.policies[0]}
    occurrences = defaultdict(list)
    for field, text in fields.items():
        for hashed, words in located_ngrams(text, in_name=field == "name"):
            occurrences[hashed].append([(field, *word.span()) for word in words])
    return occurrences


def word_weights(head: LinearHead, name: str, policy: str, category: str) -> dict[Word, float]:
    """Share the class's score out among the words. With the bias, they add up to that score."""
    occurrences = _read(name, policy, head.suppressed)
    hashes = np.fromiter(occurrences, dtype=np.int64)
    known, columns = head.vocabulary.locate(hashes)
    hashes = hashes[known]
    tfidf = (1 + np.log([len(occurrences[h]) for h in hashes.tolist()])) * head.vocabulary.idf[
        columns
    ]
    fields = hashes // FIELD_WIDTH
    tfidf /= np.sqrt(np.bincount(fields, tfidf**2))[fields]
    contributions = tfidf * head.weights[columns, head.classes.index(category)]

    weights: dict[Word, float] = defaultdict(float)
    for hashed, contribution in zip(hashes.tolist(), contributions.tolist(), strict=True):
        words = [word for occurrence in occurrences[hashed] for word in occurrence]
        for word in words:
            weights[word] += contribution / len(words)
    return weights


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
