"""Whether a text resembles the labelled ones. On one that does not, confidence is unreliable."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.reading.ngrams import WORD

FEWEST_WORDS = 12
ODDEST_SHARE = 0.002
"""A text is unfamiliar if only this share of the labelled texts have fewer known words."""


@dataclass(frozen=True)
class Familiarity:
    words: frozenset[str]
    least_known: float
    """The least share of a text's words that must occur in the labelled texts."""

    @classmethod
    def of(cls, policies: Sequence[str], groups: Iterable[Hashable]) -> Self:
        texts = [_words(policy) for policy in policies]
        by_group: dict[Hashable, set[str]] = defaultdict(set)
        for words, group in zip(texts, groups, strict=True):
            by_group[group] |= words
        houses = Counter(word for words in by_group.values() for word in words)
        # Each text is measured against the words of other houses only, as a new house's text would
        # be.
        shared = {word for word, count in houses.items() if count > 1}
        known = [len(words & shared) / len(words) for words in texts if words]
        return cls(frozenset(houses), float(np.quantile(known or [1], ODDEST_SHARE)))

    def covers(self, policy: str) -> bool:
        words = _words(policy)
        return (
            len(words) >= FEWEST_WORDS and len(words & self.words) / len(words) >= self.least_known
        )


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))
