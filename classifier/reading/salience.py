"""How much each sentence of a policy counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Indices
from classifier.reading.gazetteer import Mentions
from classifier.reading.sentences import sentences
from classifier.reading.tokens import Tokens

SAMPLED_POLICIES = 20_000
COMMON = 3
"""A sentence is boilerplate once it is in more policies than this."""


@dataclass(frozen=True)
class Salience:
    """Weighs a policy's sentences.

    Opening sentences count most, and boilerplate counts less. A sentence that states a class or a
    benchmark counts wherever it stands.
    """

    half_way: int = 100
    """The number of words after which a sentence counts half."""
    floor: float = 0.1
    boilerplate_discount: float = 0.2
    cues: Mapping[str, float] = field(
        default_factory=lambda: {"cue:classification": 1, "cue:benchmark": 0.3, "cue:mainly": 0.3}
    )
    """The least that a sentence with one of these concepts counts, wherever it stands."""
    boilerplate: Mapping[str, int] = field(default_factory=dict)
    """By a sentence's checksum, the number of policies that have it."""

    @classmethod
    def of(cls, policies: Sequence[str]) -> Self:
        sample = policies[:: 1 + len(policies) // SAMPLED_POLICIES]
        found = Counter(sentence for policy in sample for sentence in set(sentences(policy)))
        return cls(boilerplate={_checksum(s): n for s, n in found.items() if n > COMMON})

    def weigh(
        self, passages: Sequence[str], owners: Indices, tokens: Tokens, mentions: Mentions
    ) -> NDArray[np.float64]:
        """Return a weight of up to 1 for each sentence. `owners` says which policy each is in."""
        lengths = np.bincount(tokens.rows, minlength=len(passages))
        starts = lengths.cumsum() - lengths
        words_before = starts - starts[np.searchsorted(owners, owners)]
        weights = self.floor + (1 - self.floor) / (1 + (words_before / self.half_way) ** 2)
        repeats = np.array([self.boilerplate.get(_checksum(p), COMMON) for p in passages])
        weights *= (repeats / COMMON) ** -self.boilerplate_discount
        for cue, least in self.cues.items():
            cued = tokens.rows[mentions.starts[mentions.naming(cue)]]
            weights[cued] = weights[cued].clip(min=least)
        return weights


def _checksum(sentence: str) -> str:
    return f"{crc32(sentence.encode(errors='replace')):x}"
