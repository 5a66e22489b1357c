"""A term's wording as four kinds of TF-IDF features: words, letters, head noun and acronym."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import hypot, log
from typing import Self

from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer

from classifier.terms.wording import acronyms, head_word, words


def _word_ngrams(term: str) -> list[str]:
    return words(term) + [" ".join(pair) for pair in pairwise(words(term))]


VIEWS: Mapping[str, tuple[Callable[[str], list[str]], float]] = {
    "word": (_word_ngrams, 1.0),
    "letters": (CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).build_analyzer(), 0.7),
    "head": (head_word, 0.5),
    "acronym": (acronyms, 1.0),
}
"""For each kind of feature, the function that extracts it and the norm that it is scaled to."""


def _ngrams(term: str, view: str) -> set[str]:
    extract, _ = VIEWS[view]
    return {f"{view}:{ngram}" for ngram in extract(term)}


@dataclass(frozen=True)
class WordingFeatures:
    idf: Mapping[str, float]

    @classmethod
    def of(cls, terms: Sequence[str]) -> Self:
        terms_with = Counter(n for term in terms for view in VIEWS for n in _ngrams(term, view))
        return cls({n: 1 + log((1 + len(terms)) / (1 + seen)) for n, seen in terms_with.items()})

    def features(self, terms: Sequence[str]) -> sparse.csr_matrix:
        return DictVectorizer().fit([self.idf]).transform(map(self._weigh, terms))

    def _weigh(self, term: str) -> dict[str, float]:
        weighed: dict[str, float] = {}
        for view, (_, length) in VIEWS.items():
            known = {n: self.idf[n] for n in sorted(_ngrams(term, view)) if n in self.idf}
            norm = hypot(*known.values())
            weighed |= {ngram: length * idf / norm for ngram, idf in known.items()}
        return weighed
