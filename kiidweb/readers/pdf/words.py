"""The words of a page's text layer, with their places.

PDFium gives a page's text in one call, and is asked for a place once a word, not once a character.
"""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

MAX_CHARACTERS = 40_000
BULLET_SHAPES = "•·∙‣⁃■-◿✓-❿➔-➾\ue000-\uf8ff"
UNKNOWN_FONT = "?"
OVERPRINT = 0.12  # of the font size

# PDFium marks a hyphen at the end of a line, and joins the next line to it.
_LINE_END_HYPHEN = "\x02"
_BLANK = r"\s\x00-\x1f\x7f-\x9f\u200b-\u200f\ufeff\ufffd-\uffff"
_WORD = re.compile(
    rf"[{BULLET_SHAPES}]|[^{_BLANK}{BULLET_SHAPES}]+[{_LINE_END_HYPHEN}]?|[{_LINE_END_HYPHEN}]"
)
_HYPHENS = re.compile(f"[{_LINE_END_HYPHEN}\N{SOFT HYPHEN}‐‑]")


class Word(NamedTuple):
    """Distances are in points, from the top left corner of the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str
    spaced: bool
    """Whether a space is stored before it."""


def stored_text(textpage: pdfium.PdfTextPage) -> str:
    """The page's characters as they are stored, each at PDFium's index for it."""
    count = min(textpage.count_chars(), MAX_CHARACTERS)
    text: str = textpage.get_text_range(count=count, errors="replace") if count else ""
    if len(text) != count:
        # PDFium left out the characters that have no Unicode value, so the indexes have moved.
        codes = (raw.FPDFText_GetUnicode(textpage.raw, index) for index in range(count))
        text = "".join(
            chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else " " for code in codes
        )

    def hyphen_or_space(mark: re.Match[str]) -> str:
        return _LINE_END_HYPHEN if raw.FPDFText_IsHyphen(textpage.raw, mark.start()) else " "

    return re.sub("[\x02\ufffe\uffff]", hyphen_or_space, text)


def plain_text(stored: str) -> str:
    """Without control characters or typographers' hyphens."""
    lines = stored.replace("\r\n", "\n").replace(_LINE_END_HYPHEN, "-\n")
    return _HYPHENS.sub("-", re.sub(r"[\x00-\x09\x0b-\x1f]", " ", lines))


def words_of(page: pdfium.PdfPage, textpage: pdfium.PdfTextPage, stored: str) -> list[Word]:
    """The upright words. Text that runs up the margin is a print code, not content."""
    return list(_without_overprint(_Ruler(page, textpage).words(stored)))


class _Style(NamedTuple):
    size: float
    font: str
    upright: bool


class _Ruler:
    """Asks PDFium where characters are. Points are complex, so that a rotation is a product."""

    def __init__(self, page: pdfium.PdfPage, textpage: pdfium.PdfTextPage) -> None:
        self.text = textpage.raw
        self.turn = (-1j) ** (page.get_rotation() // 90)
        left, bottom, right, top = page.get_bbox()
        corners = complex(left, bottom) * self.turn, complex(right, top) * self.turn
        self.corner = complex(min(c.real for c in corners), max(c.imag for c in corners))
        self.x, self.y = ctypes.c_double(), ctypes.c_double()
        self.box, self.matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self.name = ctypes.create_string_buffer(256)
        self.styles: dict[bytes, _Style] = {}

    def words(self, stored: str) -> Iterator[Word]:
        end = 0
        for match in _WORD.finditer(stored):
            spaced, (start, end) = match.start() > end, match.span()
            yield from self._placed(_HYPHENS.sub("-", match[0]), start, spaced)

    def _placed(self, text: str, start: int, spaced: bool) -> Iterator[Word]:
        """One word or, where its ends are in different fonts or far apart, its halves."""
        last = start + len(text) - 1
        size, font, upright = style = self._style(start)
        raw.FPDFText_GetCharOrigin(self.text, start, self.x, self.y)
        raw.FPDFText_GetLooseCharBox(self.text, last, box := self.box)
        origin = complex(self.x.value, self.y.value) * self.turn - self.corner
        one = complex(box.left, box.bottom) * self.turn - self.corner
        other = complex(box.right, box.top) * self.turn - self.corner
        right = max(one.real, other.real)
        is_unbroken = last == start or (
            self._style(last) == style
            and (
                not upright
                or (
                    0 < right - origin.real < 1.1 * size * len(text)
                    and abs((one.imag + other.imag) / 2 - origin.imag) < 0.8 * size
                )
            )
        )
        if not is_unbroken:
            half = len(text) // 2
            yield from self._placed(text[:half], start, spaced)
            yield from self._placed(text[half:], start + half, False)
        elif upright and size > 1:
            yield Word(text, origin.real, right, -origin.imag, size, font, spaced)

    def _style(self, index: int) -> _Style:
        run = bytes(raw.FPDFText_GetTextObject(self.text, index))
        if run not in self.styles:
            raw.FPDFText_GetMatrix(self.text, index, matrix := self.matrix)
            raw.FPDFText_GetFontInfo(self.text, index, self.name, len(self.name), None)
            scale = raw.FPDFText_GetFontSize(self.text, index) * self.turn
            direction = complex(matrix.a, matrix.b) * scale
            self.styles[run] = _Style(
                size=round(abs((complex(matrix.c, matrix.d) * scale).imag), 1),
                font=self.name.value.decode("latin-1").rpartition("+")[2],
                upright=direction.real > 10 * abs(direction.imag),
            )
        return self.styles[run]


def _without_overprint(words: Iterator[Word]) -> Iterator[Word]:
    """Some issuers make bold by printing the same text again, a hair to one side."""
    printed: defaultdict[str, list[Word]] = defaultdict(list)
    for word in words:
        near, same = OVERPRINT * word.size, printed[word.text]
        for other in same:
            if -1 < other.baseline - word.baseline < 1 and abs(other.left - word.left) < near:
                break
        else:
            same.append(word)
            yield word
