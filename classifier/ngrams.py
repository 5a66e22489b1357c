"""Words and word pairs as TF-IDF features, with the name and the policy kept apart.

An n-gram is known by its hash, so texts are counted once and any number of fits then choose
their own vocabulary from the rows that they may see.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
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


def _ngrams(text: str) -> list[str]:
    words = [word.lower() for word in WORD.findall(text)]
    return words + [f"{first} {second}" for first, second in pairwise(words)]


def located_ngrams(text: str, *, in_name: bool) -> Iterator[tuple[int, tuple[re.Match[str], ...]]]:
    """Each n-gram's hash, with the words that it is made of."""
    words = list(WORD.finditer(text))
    places: list[tuple[re.Match[str], ...]] = [*zip(words), *pairwise(words)]
    for ngram, place in zip(_ngrams(text), places, strict=True):
        yield abs(murmurhash3_32(ngram)) % FIELD_WIDTH + in_name * FIELD_WIDTH, place


@dataclass(frozen=True)
class Counts:
    """Sublinear term frequencies, with a column for each of the sorted `hashes`."""

    hashes: Indices
    frequencies: sparse.csr_matrix

    @classmethod
    def of(cls, texts: Texts) -> Self:
        hasher = FeatureHasher(FIELD_WIDTH, input_type="string", alternate_sign=False, dtype="f")
        fields = [hasher.transform(map(_ngrams, field)) for field in (texts.policies, texts.names)]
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
        """TF-IDF, with the name and the policy each scaled to unit length."""
        known, found = self.locate(counts.hashes)
        tf = counts.frequencies[:, known]
        columns = found[tf.indices]
        values = tf.data * self.idf[columns]
        rows = np.repeat(np.arange(tf.shape[0]), np.diff(tf.indptr))
        fields = 2 * rows + (self.hashes[columns] >= FIELD_WIDTH)
        values /= np.sqrt(np.bincount(fields, values**2))[fields]
        return sparse.csr_matrix((values, columns, tf.indptr), (tf.shape[0], len(self.hashes)))
