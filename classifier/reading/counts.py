"""Features counted by hash, and their TF-IDF.

Texts are counted once, and any number of fits then share the counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from classifier.dataset import Indices, Mask
from classifier.reading.ngrams import FIELD_WIDTH

ONE_HOUSE_DISCOUNT = 0.5
"""The weight of wording that only one house uses.

Such wording is mostly house style, but it may also be the only sign of a new class.
"""


class Field(IntEnum):
    """A kind of feature, with its own range of hashes. All but SHARES are normalised separately."""

    POLICY = 0
    NAME = 1
    CONCEPTS = 2
    SHARES = 3


TALLIES = len(Field)
"""The range of hashes after the fields. It is counted for the prior, and is in no vocabulary."""


@dataclass(frozen=True)
class Counts:
    """Sublinear term frequencies, with a column for each of the sorted `hashes`."""

    hashes: Indices
    frequencies: sparse.csr_matrix

    def columns(self, hashes: Indices) -> NDArray[np.float32]:
        """Return a dense column for each of these hashes, with zeros for those that no text has."""
        dense = np.zeros((self.frequencies.shape[0], len(hashes)), dtype=np.float32)
        present = np.isin(hashes, self.hashes, assume_unique=True)
        found = np.searchsorted(self.hashes, hashes[present])
        dense[:, present] = self.frequencies[:, found].toarray()
        return dense

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        hashes = np.unique(np.concatenate([part.hashes for part in parts]))
        blocks = []
        for part in parts:
            tf, columns = part.frequencies, np.searchsorted(hashes, part.hashes).astype(np.int32)
            shape = (tf.shape[0], len(hashes))
            blocks.append(sparse.csr_matrix((tf.data, columns[tf.indices], tf.indptr), shape))
        return cls(hashes, sparse.vstack(blocks, format="csr"))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    hashes: Indices
    idf: NDArray[np.float32]
    of_one_house: Mask
    lengths: NDArray[np.float32]
    """The length that each field's vector is scaled to."""

    @classmethod
    def of(cls, counts: Counts, rows: Indices, groups: Indices, lengths: Sequence[float]) -> Self:
        """Build the vocabulary from `rows`, whose groups are `groups`.

        It keeps every concept, and each n-gram that is in at least two texts and one in 10,000.
        """
        tf, is_concept = counts.frequencies[rows], counts.hashes >= Field.CONCEPTS * FIELD_WIDTH
        texts_with = np.bincount(tf.indices, minlength=len(counts.hashes))
        fewest = min(max(2, len(rows) // 10_000), texts_with.max(initial=0))
        kept = texts_with >= np.where(is_concept, 1, fewest)
        kept &= counts.hashes < TALLIES * FIELD_WIDTH

        houses = np.repeat(groups.astype(np.int32), np.diff(tf.indptr))
        any_house = np.zeros(len(counts.hashes), dtype=np.int32)
        any_house[tf.indices] = houses
        of_one_house = ~is_concept
        of_one_house[tf.indices[any_house[tf.indices] != houses]] = False

        idf = np.where(is_concept, 1, 1 + np.log((1 + len(rows)) / (1 + texts_with)))
        idf[of_one_house] *= ONE_HOUSE_DISCOUNT
        return cls(
            counts.hashes[kept],
            idf[kept].astype(np.float32),
            of_one_house[kept],
            np.array(lengths, dtype=np.float32),
        )

    def locate(self, hashes: Indices) -> tuple[Indices, Indices]:
        """Return the indices of the hashes that are in the vocabulary, and their columns in it."""
        columns = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        known = np.flatnonzero(self.hashes[columns] == hashes)
        return known, columns[known]

    def features(self, counts: Counts) -> sparse.csr_matrix:
        """Return the TF-IDF matrix, with each field normalised.

        Words that only one house uses are left out of the norm. A new house's own words are unknown
        and left out too, so its vectors have the same scale as those in training.
        """
        known, found = self.locate(counts.hashes)
        tf = counts.frequencies[:, known]
        n_texts, columns = tf.shape[0], found.astype(np.int32)[tf.indices]
        values = tf.data * self.idf[columns]

        kinds = 2 * (self.hashes[found] // FIELD_WIDTH) + self.of_one_house[found]
        kinds = kinds.astype(np.int32)[tf.indices]
        shape = (n_texts, 2 * len(Field))
        squares = sparse.csr_matrix((values**2, kinds, tf.indptr), shape).toarray()
        norms = np.sqrt(np.maximum(squares[:, ::2], squares[:, 1::2])).clip(min=1e-9)
        norms[:, Field.SHARES] = 1
        cells = np.repeat(np.arange(n_texts, dtype=np.int32) * len(Field), np.diff(tf.indptr))
        values *= (self.lengths / norms).ravel()[cells + kinds // 2]
        return sparse.csr_matrix((values, columns, tf.indptr), (n_texts, len(self.hashes)))
