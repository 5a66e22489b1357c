"""Finding the funds that read most like a given fund, or like a few words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from classifier.dataset import Indices, Texts

FILE = "index.safetensors"
MOST_WORDS = 48
"""Only this many of a fund's highest-weighted words are kept, so long texts cost no more."""
TEXTS_AT_ONCE = 25_000

_HASHER = HashingVectorizer(
    n_features=2**18,
    # The first letters of a word stand in for its stem: "utility" finds "utilities".
    token_pattern=r"\b(\w{2,6})\w*",
    alternate_sign=False,
    norm=None,
    dtype=np.float32,
)


@dataclass(frozen=True)
class TextIndex:
    """A unit-length TF-IDF vector for each of the sorted fund `ids`."""

    ids: Indices
    vectors: sparse.csr_matrix

    @classmethod
    def of(cls, ids: Indices, texts: Texts) -> Self:
        """Index the texts. In a large corpus, a sample tells how common each word is."""
        rows = range(len(texts))
        sample = rows[:: 1 + len(texts) // TEXTS_AT_ONCE]
        counted = _word_counts(texts.take(sample))
        weighting = TfidfTransformer(sublinear_tf=True).fit(counted)
        if sample == rows:
            return cls(ids, _most_telling(weighting.transform(counted)))
        batches = (
            texts.take(rows[start : start + TEXTS_AT_ONCE]) for start in rows[::TEXTS_AT_ONCE]
        )
        blocks = [_most_telling(weighting.transform(_word_counts(batch))) for batch in batches]
        return cls(ids, sparse.vstack(blocks, format="csr"))

    def words_of(self, row: int) -> dict[int, float]:
        """Return a fund's vector, as the weight of each word's hash."""
        own = slice(self.vectors.indptr[row], self.vectors.indptr[row + 1])
        words, weights = self.vectors.indices[own].tolist(), self.vectors.data[own].tolist()
        return dict(zip(words, weights, strict=True))

    def resembling(self, rows: Sequence[int] | Indices) -> NDArray[np.float32]:
        """Each fund's mean cosine similarity to the funds in `rows`."""
        return self.vectors @ np.asarray(self.vectors[rows].mean(axis=0)).ravel()

    def mentioning(self, words: str) -> NDArray[np.float32]:
        """Each fund's cosine similarity to a few words, such as the name of a class."""
        return self.vectors @ normalize(_HASHER.transform([words])).toarray().ravel()

    def nearest(self, fund_id: int, count: int) -> list[int]:
        """The ids of the funds most like this one, the nearest first."""
        rows = np.flatnonzero(self.ids == fund_id)
        if not len(rows):
            return []
        similarity = self.resembling(rows)
        similarity[rows] = 0
        closest = np.argpartition(-similarity, min(count, len(similarity) - 1))[:count]
        closest = closest[np.argsort(-similarity[closest], kind="stable")]
        return self.ids[closest[similarity[closest] > 0]].tolist()

    def save(self, folder: Path) -> None:
        parts = {name: getattr(self.vectors, name) for name in ("data", "indices", "indptr")}
        save_file({"ids": self.ids, **parts}, folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / FILE)
        parts, ids = (arrays["data"], arrays["indices"], arrays["indptr"]), arrays["ids"]
        return cls(ids, sparse.csr_matrix(parts, (len(ids), _HASHER.n_features)))


def _word_counts(texts: Texts) -> sparse.csr_matrix:
    return _HASHER.transform(texts.names) + _HASHER.transform(texts.policies)


def _most_telling(vectors: sparse.csr_matrix) -> sparse.csr_matrix:
    """Keep the MOST_WORDS largest weights in each row, and scale the row to unit length."""
    for start, end in pairwise(vectors.indptr.tolist()):
        if end - start > MOST_WORDS:
            weights = vectors.data[start:end]
            weights[np.argsort(-weights)[MOST_WORDS:]] = 0
    vectors.eliminate_zeros()
    return normalize(vectors)
