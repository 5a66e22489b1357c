"""A page's words, joined into unbroken pieces of text with their place on the page."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.words import BULLET_SHAPES, Word

BULLET = "•"
MAX_PIECES = 3000

# Distances, as shares of the font size.
WORD_GAP = 0.2
PIECE_GAP = 0.8
SAME_LINE = 0.5

_BULLET_SHAPE = re.compile(f"[{BULLET_SHAPES}]")
_LIGATURE = re.compile("[ﬀ-ﬆĲĳ]")
_SYMBOL_FONT = re.compile("ding|symbol|bullet", re.IGNORECASE)
# What the squares, discs, ticks and arrows of symbol fonts are, read as ordinary text.
_BULLET_CODES = "2lnoquvw§üØŸ¡¢}"


@dataclass(frozen=True)
class Piece:
    """Text on one baseline. Distances are in points, from the top left corner of the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str
    lead: str
    """The opening words up to the first change of font, as in a run-in heading."""
    stored: int
    """Its place in the file, which is often but not always the reading order."""

    @property
    def width(self) -> float:
        return self.right - self.left

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.baseline - other.baseline) < SAME_LINE * max(self.size, other.size)


def pieces_of(words: list[Word], width: float, height: float) -> list[Piece]:
    groups: list[list[Word]] = []
    alphabets: defaultdict[str, set[str]] = defaultdict(set)
    for word in words:
        alphabets[word.font].update(word.text)
        if groups and _continues(groups[-1][-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    if len(groups) > MAX_PIECES:
        raise Refused(
            f"A page of this PDF is in more than {MAX_PIECES:,} scraps of text, too many to put in "
            "order."
        )
    return [
        _piece(group, stored, bulleted=_is_bullet(group[0], len(alphabets[group[0].font])))
        for stored, group in enumerate(groups)
        if group[-1].right > 0 and group[0].left < width and 0 < group[0].baseline < height
    ]


def _continues(last: Word, word: Word) -> bool:
    size = max(last.size, word.size)
    return (
        abs(word.baseline - last.baseline) < SAME_LINE * size
        and max(last.left, last.right - size) - WORD_GAP * size < word.left
        and word.left < last.right + PIECE_GAP * size
    )


def _piece(group: list[Word], stored: int, *, bulleted: bool) -> Piece:
    words = group[1:] if bulleted else group
    first = words[0] if words else group[0]
    text, lead = "", ""
    for last, word in zip([first, *words], words, strict=False):
        if not lead and (word.font != first.font or word.size != first.size):
            lead = text
        if word.spaced or word.left - last.right > WORD_GAP * word.size:
            text += " "
        text += word.text
    text, lead = _plain(text), _plain(lead)
    return Piece(
        text=f"{BULLET} {text}".strip() if bulleted else text,
        left=group[0].left,
        right=group[-1].right,
        baseline=first.baseline,
        size=first.size,
        font=first.font,
        lead=lead or text,
        stored=stored,
    )


def _plain(text: str) -> str:
    return " ".join(composed(_BULLET_SHAPE.sub(" ", text)).split())


def composed(text: str) -> str:
    """Return the text with ligatures spelt out, and accents joined to their letters."""
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return unicodedata.normalize("NFC", text)


def _is_bullet(word: Word, alphabet: int) -> bool:
    """Return whether a word is a bullet.

    `alphabet` is the number of different characters that the page prints in the word's font.
    """
    if len(word.text) > 1:
        return False
    if _SYMBOL_FONT.search(word.font):
        return word.text not in "€≥≤<±"
    return bool(_BULLET_SHAPE.match(word.text)) or (alphabet <= 2 and word.text in _BULLET_CODES)
