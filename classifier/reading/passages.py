"""Passages of text, with their tokens and the concepts that they name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from classifier.dataset import Indices, Mask
from classifier.reading.concepts import Named
from classifier.reading.gazetteer import Gazetteer, Mentions, passages_naming
from classifier.reading.stated_ranges import stated_ranges
from classifier.reading.tokens import Tokens


@dataclass(frozen=True)
class Passages:
    tokens: Tokens
    mentions: Mentions
    named: Named

    @classmethod
    def read(cls, texts: Sequence[str], gazetteer: Gazetteer, *, are_names: bool = False) -> Self:
        tokens = Tokens.of(texts)
        mentions = gazetteer.mentions(tokens)
        ranges = stated_ranges(texts, tokens, mentions, are_names=are_names)
        return cls(tokens, mentions, Named.of(tokens, mentions) + ranges)

    def with_cue(self, cue: str) -> Mask:
        return passages_naming(cue, self.tokens, self.mentions)

    @property
    def rows(self) -> Indices:
        """The index of the passage that each entry of `named` is in."""
        return self.tokens.rows[self.named.first]
