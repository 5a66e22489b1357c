"""The concepts that a text names, as features that read the same in every language."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Indices, Mask
from classifier.reading.gazetteer import Mentions
from classifier.reading.ngrams import Occurrences, hashed, spread
from classifier.reading.roles import MentionRole, read_roles
from classifier.reading.tokens import Tokens, numbered

Amounts = NDArray[np.float64]


@dataclass(frozen=True)
class Named:
    """The concepts that some passages name, with an entry for each concept of each mention.

    `ids` index `concepts`, and `first` and `last` are the mention's first and last token.
    """

    concepts: list[str]
    ids: Indices
    roles: Indices
    first: Indices
    last: Indices

    @classmethod
    def of(cls, tokens: Tokens, mentions: Mentions) -> Self:
        meanings = [sorted(c for c in m if not c.startswith("cue:")) for m in mentions.meanings]
        concepts, ids = numbered(concept for meaning in meanings for concept in meaning)
        mention, entry = spread(mentions.senses, [len(meaning) for meaning in meanings])
        roles = read_roles(tokens, mentions)[mention]
        return cls(
            concepts, ids[entry], roles, mentions.starts[mention], mentions.ends[mention] - 1
        )

    def __add__(self, other: "Named") -> "Named":
        concepts, ids = numbered([*self.concepts, *other.concepts])
        return Named(
            concepts,
            np.concatenate([self.ids, ids[len(self.concepts) + other.ids]]),
            np.concatenate([self.roles, other.roles]),
            np.concatenate([self.first, other.first]),
            np.concatenate([self.last, other.last]),
        )

    def features(self, prefix: str) -> Occurrences:
        hashes = hashed(f"{prefix} {concept}" for concept in self.concepts)
        return Occurrences(hashes, self.ids, self.first, self.last)

    def in_roles(self) -> Occurrences:
        """Return a feature for each concept in each role, so "ex Japan" gets its own weight."""
        hashes = hashed(
            f"{role.name} {concept}" for concept in self.concepts for role in MentionRole
        )
        return Occurrences(hashes, self.ids * len(MentionRole) + self.roles, self.first, self.last)

    def excluded(self, tokens: Tokens) -> Mask:
        """Return which tokens name something that the text rules out."""
        words, among = np.zeros(len(tokens.ids), dtype=bool), self.roles == MentionRole.EXCLUDED
        for first, last in zip(self.first[among], self.last[among], strict=True):
            words[first : last + 1] = True
        return words

    @property
    def families(self) -> Indices:
        return hashed(concept.partition(":")[0] for concept in self.concepts)[self.ids]


def family_shares(owners: Indices, families: Indices, amounts: Amounts, doubt: float) -> Amounts:
    """Return each mention's share of all that its fund says about that family, such as regions.

    A share does not grow with a text's length, so a model that learned from short summaries also
    works on long policies.
    """
    _, cells = np.unique(owners << 32 | families, return_inverse=True)
    return amounts / (np.bincount(cells, amounts)[cells] + doubt)
