"""Words, word pairs and parts of words as TF-IDF features, with name and policy kept apart.

An n-gram is known by its hash, so texts are counted once and any number of fits then choose
their own vocabulary from the rows that they may see.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.utils import murmurhash3_32

from classifier.dataset import Indices, Texts

WORD = re.compile(r"\w\w+|\d")
FIELD_WIDTH = 2**29
"""The policy's hashes lie below this, and the name's above."""
FIELD_LENGTHS = np.array([1.3, 1.0], dtype=np.float32)
"""Of the policy's vector and of the name's."""
STEM, PART = 5, 4
"""In letters: the start of a word in a policy, and any stretch of a word in a name."""


@lru_cache(maxsize=2**16)
def _parts(word: str, in_name: bool) -> tuple[str, ...]:
    """A policy's words are inflected, and a name's are also cut short and run together."""
    if not in_name:
        return (f"~{word[:STEM]}",)
    spaced = f" {word} "
    return tuple(f"~{spaced[start : start + PART]}" for start in range(len(spaced) - PART + 1))


def _ngrams(text: str, in_name: bool) -> list[str]:
    words = [word.lower() for word in WORD.findall(text)]
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    return [*words, *pairs, *(part for word in words for part in _parts(word, in_name))]


def located_ngrams(text: str, *, in_name: bool) -> Iterator[tuple[int, tuple[re.Match[str], ...]]]:
    """Each n-gram's hash, with the words that it comes from."""
    words = list(WORD.finditer(text))
    parted = [word for word in words for _ in _parts(word[0].lower(), in_name)]
    places: list[tuple[re.Match[str], ...]] = [*zip(words), *pairwise(words), *zip(parted)]
    for ngram, place in zip(_ngrams(text, in_name), places, strict=True):
        yield abs(murmurhash3_32(ngram)) % FIELD_WIDTH + in_name * FIELD_WIDTH, place


@dataclass(frozen=True)
class Counts:
    """Sublinear term frequencies, with a column for each of the sorted `hashes`."""

    hashes: Indices
    frequencies: sparse.csr_matrix

    @classmethod
    def of(cls, texts: Texts) -> Self:
        hasher = FeatureHasher(FIELD_WIDTH, input_type="string", alternate_sign=False, dtype="f")
        fields = [
            hasher.transform(_ngrams(text, in_name) for text in field)
            for field, in_name in ((texts.policies, False), (texts.names, True))
        ]
        wide = sparse.hstack(fields, format="csr")
        hashes, columns = np.unique(wide.indices, return_inverse=True)
        parts = (1 + np.log(wide.data), columns, wide.indptr)
        return cls(hashes.astype(np.int64), sparse.csr_matrix(parts, (len(texts), len(hashes))))

    def take(self, rows: Indices) -> "Counts":
        return Counts(self.hashes, self.frequencies[rows])


@dataclass(frozen=True)
class Vocabulary:
    hashes: Indices
    idf: NDArray[np.float32]

    @classmethod
    def of(cls, counts: Counts) -> Self:
        """The n-grams that occur in two texts and in one in 10,000, or else the commonest."""
        n_texts, n_ngrams = counts.frequencies.shape
        texts_with = np.bincount(counts.frequencies.indices, minlength=n_ngrams)
        kept = texts_with >= min(max(2, n_texts // 10_000), texts_with.max(initial=0))
        idf = 1 + np.log((1 + n_texts) / (1 + texts_with[kept]))
        return cls(counts.hashes[kept], idf.astype(np.float32))

    def locate(self, hashes: Indices) -> tuple[Indices, Indices]:
        """Which of the hashes are in the vocabulary, and their columns there."""
        columns = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        known = np.flatnonzero(self.hashes[columns] == hashes)
        return known, columns[known]

    def features(self, counts: Counts) -> sparse.csr_matrix:
        known, found = self.locate(counts.hashes)
        tf = counts.frequencies[:, known]
        columns = found[tf.indices]
        rows = np.repeat(np.arange(tf.shape[0]), np.diff(tf.indptr))
        values = self.weigh(tf.data, columns, rows)
        return sparse.csr_matrix((values, columns, tf.indptr), (tf.shape[0], len(self.hashes)))

    def weigh(
        self, frequencies: NDArray[np.floating], columns: Indices, rows: Indices | int = 0
    ) -> NDArray[np.floating]:
        """TF-IDF, with each row's name and policy scaled apart."""
        values, in_name = frequencies * self.idf[columns], self.hashes[columns] // FIELD_WIDTH
        fields = 2 * rows + in_name
        values *= FIELD_LENGTHS[in_name] / np.sqrt(np.bincount(fields, values**2))[fields]
        return values
