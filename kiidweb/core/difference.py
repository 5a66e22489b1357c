"""The word-level difference between two texts. `partials/difference.html` draws it."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

SENTENCE_END = re.compile(r"(?<=[.!?]) ")
MOST_WORD_PAIRS = 10_000**2
"""A changed stretch with more word pairs than this is not compared, but shown as replaced."""


class DiffPart(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def word_difference(before: str, after: str) -> list[DiffPart]:
    """Return the pieces that are unchanged, removed and added between two texts.

    Whole sentences are matched first, which keeps this fast for a long prospectus.
    """
    pieces = []
    for is_same, old, new in _runs(_sentences(before), _sentences(after)):
        old_words, new_words = old.split(), new.split()
        if is_same or len(old_words) * len(new_words) > MOST_WORD_PAIRS:
            pieces += _pieces(is_same, old, new)
        else:
            pieces += [piece for run in _runs(old_words, new_words) for piece in _pieces(*run)]
    alike = groupby((piece for piece in pieces if piece.text), lambda piece: piece.kind)
    return [DiffPart(kind, " ".join(piece.text for piece in run)) for kind, run in alike]


def _sentences(text: str) -> list[str]:
    return SENTENCE_END.split(" ".join(text.split()))


def _runs(before: list[str], after: list[str]) -> Iterator[tuple[bool, str, str]]:
    """Yield alternating equal and unequal stretches, each as (is equal, old text, new text)."""
    steps = Levenshtein.opcodes(before, after)
    for is_same, group in groupby(steps, lambda step: step.tag == "equal"):
        run = list(group)
        old = before[run[0].src_start : run[-1].src_end]
        yield is_same, " ".join(old), " ".join(after[run[0].dest_start : run[-1].dest_end])


def _pieces(is_same: bool, old: str, new: str) -> list[DiffPart]:
    return (
        [DiffPart("same", new)] if is_same else [DiffPart("removed", old), DiffPart("added", new)]
    )
