"""Cutting a policy into sentences that are short enough to quote."""

import re
from collections.abc import Iterator

MOST_WORDS = 70
Span = tuple[int, int]

_END = re.compile(
    r"""[.!?\n\r\v\f\x1c-\x1e\x85\u2028\u2029] (?:
        (?<![.!?])
        | (?<!\b\w\.) (?<!\b(?:Co|St|No|vs|cf|ex)\.) (?<!\b(?:Inc|Ltd|art|Art|bzw|ggf)\.)
          ["”»)]? (?=\s+[^\sa-zà-ÿ\d])
    )""",
    re.VERBOSE,
)
_LONGEST_START = re.compile(rf"(?:\S+\s+){{{MOST_WORDS}}}")


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and ends. None spans two lines or has white space at its ends."""
    spans: list[Span] = []
    start = 0
    for end in (*(match.end() for match in _END.finditer(text)), len(text)):
        piece = text[start:end]
        if bare := piece.strip():
            first = start + piece.index(bare[0])
            spans += _clauses(text, first, first + len(bare))
        start = end
    return spans


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _clauses(text: str, start: int, end: int) -> Iterator[Span]:
    """A sentence that runs on is cut at its last semicolon, colon or comma within the limit."""
    while end - start > 2 * MOST_WORDS and (most := _LONGEST_START.match(text, start, end)):
        middle = (start + most.end()) // 2
        pauses = (text.rfind(mark, middle, most.end()) for mark in ("; ", ": ", ", "))
        cut = next((pause + 1 for pause in pauses if pause >= 0), most.end())
        yield start, start + len(text[start:cut].rstrip())
        start = end - len(text[cut:end].lstrip())
    yield start, end
