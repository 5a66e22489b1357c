"""Many passages as one array of numbered tokens, so that each spelling is looked at only once."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Self, TypeVar

import numpy as np

from classifier.dataset import Indices

TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[dlDL]['’][oO][rR]\b|\w+|%")
"""A decimal number is one token. So is the French "d'or", which is not the "D or" of a list."""
_UNDECOMPOSED = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "’": "'"})

Key = TypeVar("Key", bound=Hashable)


def plain(word: str) -> str:
    """Return the word in lower case and without accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_UNDECOMPOSED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def plain_phrase(text: str) -> str:
    return " ".join(map(plain, TOKEN.findall(text)))


def numbered(items: Iterable[Key]) -> tuple[list[Key], Indices]:
    """Return the distinct items in order of first appearance, and each item's index among them."""
    numbers: dict[Key, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, items), dtype=np.int64)
    return list(numbers), ids


@dataclass(frozen=True)
class Tokens:
    """`ids` index `spellings`, and `rows` say which of the passages each token is in."""

    spellings: list[str]
    ids: Indices
    rows: Indices
    passages: int

    @classmethod
    def of(cls, passages: Sequence[str]) -> Self:
        lengths = []

        def split(passage: str) -> list[str]:
            tokens = TOKEN.findall(passage)
            lengths.append(len(tokens))
            return tokens

        spellings, ids = numbered(chain.from_iterable(map(split, passages)))
        return cls(spellings, ids, np.repeat(np.arange(len(passages)), lengths), len(passages))
