"""The word-level difference between two texts. `partials/difference.html` draws it."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_difference(before: str, after: str) -> list[Piece]:
    return [piece for piece in _pieces(before.split(), after.split()) if piece.text]


def _pieces(before: list[str], after: list[str]) -> Iterator[Piece]:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        old, new = " ".join(before[start:end]), " ".join(after[new_start:new_end])
        if tag == "equal":
            yield Piece("same", new)
        else:
            yield from (Piece("removed", old), Piece("added", new))
