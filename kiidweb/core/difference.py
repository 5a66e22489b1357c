"""The word-level difference between two texts. `partials/difference.html` draws it."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_difference(before: str, after: str) -> list[Piece]:
    return [piece for piece in _pieces(before.split(), after.split()) if piece.text]


def _pieces(before: list[str], after: list[str]) -> Iterator[Piece]:
    # The hint makes the time grow with the number of changes, not with the square of the length.
    steps = Levenshtein.opcodes(before, after, score_hint=64)
    for is_equal, group in groupby(steps, lambda step: step.tag == "equal"):
        run = list(group)
        new = " ".join(after[run[0].dest_start : run[-1].dest_end])
        if is_equal:
            yield Piece("same", new)
        else:
            yield Piece("removed", " ".join(before[run[0].src_start : run[-1].src_end]))
            yield Piece("added", new)
