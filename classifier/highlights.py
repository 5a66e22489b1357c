"""The words that drove a linear model's suggestion, read from its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Indices, Texts
from classifier.linear import LinearModel
from classifier.reading.counts import Counts
from classifier.reading.ngrams import FIELD_WIDTH
from classifier.reading.reader import TextFeaturizer, total
from classifier.reading.tokens import TOKEN

MOST_WORDS = 14
FAINTEST = 0.25
"""A word is highlighted if its weight is at least this share of the largest in its field."""

Field = Literal["name", "policy"]


class WordSpan(NamedTuple):
    field: Field
    start: int
    end: int


@dataclass(frozen=True)
class Highlight:
    field: Field
    start: int
    end: int
    strength: float
    """From 0 to 1, where 1 is the word that counts most for the class."""


@dataclass(frozen=True)
class _Words:
    """One text's words, and the word and share of each occurrence of a feature."""

    words: list[WordSpan]
    places: Indices
    features: Indices
    shares: NDArray[np.float64]


class Highlighter:
    """Finds highlights in some texts, which are read once for all taxonomies and classes."""

    def __init__(self, model: LinearModel, texts: Texts) -> None:
        self.heads = model.heads
        self._read = cache(lambda hidden: _read(model.reader, texts.without(hidden)))
        self._features = cache(
            lambda hidden, vocabulary: vocabulary.features(self._read(hidden)[0])
        )

    def weights(
        self, row: int, taxonomy: str, category: str
    ) -> tuple[list[WordSpan], NDArray[np.float64]]:
        """Divide the class's score among the words. With the bias, they add up to that score."""
        head = self.heads[taxonomy]
        counts, texts = self._read(head.suppressed)
        features, text = self._features(head.suppressed, head.vocabulary), texts[row]
        own = slice(*features.indptr[row : row + 2])
        columns, contributions = features.indices[own], np.zeros(len(counts.hashes))
        contributions[np.searchsorted(counts.hashes, head.vocabulary.hashes[columns])] = (
            features.data[own] * head.weights[columns, head.classes.index(category)]
        )
        shared_out = text.shares * contributions[text.features]
        return text.words, np.bincount(text.places, shared_out, len(text.words)).astype(float)

    def highlights(self, row: int, taxonomy: str, category: str) -> list[Highlight]:
        """The words that count most for a class, in reading order."""
        words, weights = self.weights(row, taxonomy, category)
        order = np.argsort(-weights, kind="stable")[:MOST_WORDS]
        heaviest = dict(
            zip((words[at] for at in order.tolist()), weights[order].tolist(), strict=True)
        )
        # A name has few words, so each outweighs those of the policy. Each field gets its own
        # scale.
        tops = {word.field: weight for word, weight in reversed(heaviest.items())}
        most = max(tops.values(), default=0)
        return [
            Highlight(field, start, end, weight / most)
            for (field, start, end), weight in sorted(heaviest.items())
            if weight > max(FAINTEST * tops[field], 0)
        ]


def _read(reader: TextFeaturizer, texts: Texts) -> tuple[Counts, list[_Words]]:
    policies, names = _words("policy", texts.policies), _words("name", texts.names)
    in_policies, in_names = (np.cumsum([0, *map(len, field)]) for field in (policies, names))
    # Occurrences number the words across all texts. Here they are renumbered within each text, with
    # the name's words after the policy's.
    starts = {False: in_policies[:-1], True: in_names[:-1] - np.diff(in_policies)}
    found = list(reader.find(reader.read(texts)))
    counts = total(found, len(texts))
    parts = []
    for part in found:
        hashes, ids, first, last = part.occurrences
        columns = np.searchsorted(counts.hashes, hashes + part.field * FIELD_WIDTH)[ids]
        start = starts[part.in_name][part.owners]
        parts += [(part.owners, end - start, columns, part.amounts) for end in (first, last)]
    owners, places, features, amounts = (np.concatenate(each) for each in zip(*parts, strict=True))
    read = []
    for row, (policy, name) in enumerate(zip(policies, names, strict=True)):
        own = owners == row
        totals = np.bincount(features[own], amounts[own]).clip(min=1e-12)
        read.append(
            _Words(policy + name, places[own], features[own], amounts[own] / totals[features[own]])
        )
    return counts, read


def _words(field: Field, texts: Sequence[str]) -> list[list[WordSpan]]:
    return [[WordSpan(field, *match.span()) for match in TOKEN.finditer(text)] for text in texts]
