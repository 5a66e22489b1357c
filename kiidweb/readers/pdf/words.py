"""The words of a page's text layer, with their places.

PDFium gives a page's text in one call, and is asked for a place once a word, not once a character.
"""

import cmath
import ctypes
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

MAX_CHARACTERS = 40_000
SAMPLED = 15  # characters that tell which way a page reads
BULLET_SHAPES = "•·∙‣⁃■-◿✓-❿➔-➾\ue000-\uf8ff"
UNKNOWN_FONT = "?"
# Distances, as shares of the font size.
OVERPRINT = 0.12
SPACE = 0.7

# PDFium marks a hyphen at the end of a line, and joins the next line to it.
_LINE_END_HYPHEN = "\x02"
_OVERPRINTED = "\x01"  # in place of a character that only repeats another
_NO_SHIFT = 4 * ctypes.sizeof(ctypes.c_float)  # the bytes of a matrix that scale and turn
_BLANK = r"\s\x00-\x1f\x7f-\x9f\u200b-\u200f\ufeff\ufffd-\uffff"
_WORD = re.compile(
    rf"[{BULLET_SHAPES}]|[^{_BLANK}{BULLET_SHAPES}]+[{_LINE_END_HYPHEN}]?|[{_LINE_END_HYPHEN}]"
)
_GAP = re.compile(f"[{_BLANK}]")
_HYPHENS = re.compile(f"[{_LINE_END_HYPHEN}\N{SOFT HYPHEN}‐‑]")


class Word(NamedTuple):
    """A word, or several in a row. Distances are in points, from the page's top left corner."""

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
    """Replace control characters with spaces, and typographic hyphens with plain ones."""
    lines = stored.replace("\r\n", "\n").replace(_LINE_END_HYPHEN, "-\n")
    return _HYPHENS.sub("-", re.sub(r"[\x00-\x09\x0b-\x1f]", " ", lines))


def quarter_turns(textpage: pdfium.PdfTextPage) -> int | None:
    """The clockwise turns of the stored page that make most of its text upright, if it has text."""
    count, matrix, turns = textpage.count_chars(), raw.FS_MATRIX(), []
    for index in range(0, count, count // SAMPLED + 1):
        if not raw.FPDFText_IsGenerated(textpage.raw, index):
            raw.FPDFText_GetMatrix(textpage.raw, index, matrix)
            way = complex(matrix.a, matrix.b) * raw.FPDFText_GetFontSize(textpage.raw, index)
            turns.append(round(cmath.phase(way) / (cmath.pi / 2)) % 4)
    return max(set(turns), key=turns.count) if len(turns) > SAMPLED / 3 else None


def words_of(page: pdfium.PdfPage, textpage: pdfium.PdfTextPage, stored: str) -> list[Word]:
    """The upright words. Text that runs up the margin is a print code, not content."""
    ruler = _Ruler(page, textpage)
    words = list(ruler.words(stored))
    return list(ruler.words(ruler.without_overprint(stored))) if _overlap(words) else words


def frame_of(page: pdfium.PdfPage) -> tuple[complex, complex]:
    """A stored point is shown at `point * turn - corner`, counted up from the top left corner."""
    turn = (-1j) ** (page.get_rotation() // 90)
    left, bottom, right, top = page.get_bbox()
    corners = complex(left, bottom) * turn, complex(right, top) * turn
    return turn, complex(min(c.real for c in corners), max(c.imag for c in corners))


def _unchecked(function: Any, returns: Any = ctypes.c_int) -> Any:
    """The same function, without ctypes' checks of its arguments, which take most of a call."""
    return ctypes.CFUNCTYPE(returns)(ctypes.cast(function, ctypes.c_void_p).value or 0)


_run_at = _unchecked(raw.FPDFText_GetTextObject, ctypes.c_void_p)
_origin_at = _unchecked(raw.FPDFText_GetCharOrigin)
_box_at = _unchecked(raw.FPDFText_GetLooseCharBox)
_matrix_at = _unchecked(raw.FPDFText_GetMatrix)
_font_at = _unchecked(raw.FPDFText_GetFontInfo)
_size_at = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double)


class _Style(NamedTuple):
    size: float
    font: str
    upright: bool


class _Ruler:
    """Asks PDFium where characters are. Points are complex, so that a rotation is a product."""

    def __init__(self, page: pdfium.PdfPage, textpage: pdfium.PdfTextPage) -> None:
        self.text = textpage.raw
        self.turn, self.corner = frame_of(page)
        self.x, self.y, self.box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
        self.x_at, self.y_at, self.box_at = map(ctypes.byref, (self.x, self.y, self.box))
        self.matrix, self.name = raw.FS_MATRIX(), ctypes.create_string_buffer(256)
        self.matrix_at, self.name_length = ctypes.byref(self.matrix), ctypes.c_ulong(len(self.name))
        self.styles: dict[Hashable, _Style] = {}

    def words(self, stored: str) -> Iterator[Word]:
        """Words that follow each other closely in one style come as one."""
        text, x, y, box, turn, corner = self.text, self.x, self.y, self.box, self.turn, self.corner
        spans = [match.span() for match in _WORD.finditer(stored)][::-1]
        first = end = 0
        left = right = baseline = 0.0
        joining: _Style | None = None
        while spans:
            start, stop = spans.pop()
            size, _, upright = style = self._style(start)
            _origin_at(text, start, self.x_at, self.y_at)
            _box_at(text, stop - 1, self.box_at)
            origin = complex(x.value, y.value) * turn - corner
            one = complex(box.left, box.bottom) * turn - corner
            other = complex(box.right, box.top) * turn - corner
            edge = one.real if one.real > other.real else other.real
            is_in_line = (
                0 < edge - origin.real < 1.1 * size * (stop - start)
                and abs((one.imag + other.imag) / 2 - origin.imag) < 0.8 * size
            )
            if stop - start > 1 and (
                self._style(stop - 1) != style or (upright and not is_in_line)
            ):
                # Its ends are in different fonts, or far apart.
                middle = (start + stop) // 2
                spans += [(middle, stop), (start, middle)]
            elif not upright or size <= 1:
                continue
            elif (
                style == joining
                and start == end + 1
                and end - first > 1
                and -0.1 < origin.imag + baseline < 0.1
                and 0 <= origin.real - right < SPACE * size
            ):
                end, right = stop, edge
            else:
                if joining:
                    yield _word(stored, first, end, (left, right, baseline), joining)
                first, end, joining = start, stop, style
                left, right, baseline = origin.real, edge, -origin.imag
        if joining:
            yield _word(stored, first, end, (left, right, baseline), joining)

    def without_overprint(self, stored: str) -> str:
        """Some issuers make bold by printing the same text again, a hair to one side."""
        kept = list(stored)
        printed: defaultdict[tuple[str, int], list[complex]] = defaultdict(list)
        for index, character in enumerate(stored):
            if character.isspace():
                continue
            _origin_at(self.text, index, self.x_at, self.y_at)
            place = complex(self.x.value, self.y.value) * self.turn
            near, row = OVERPRINT * self._style(index).size, int(place.imag)
            # The letters of a ligature share one place.
            is_ligature = stored[index - 1] == character == "f"
            if not is_ligature and any(abs(place - p) < near for p in printed[character, row]):
                kept[index] = _OVERPRINTED
            for nearby in range(row - 2, row + 3):
                printed[character, nearby].append(place)
        return "".join(kept)

    def _style(self, index: int) -> _Style:
        run = _run_at(self.text, index)
        if run not in self.styles:
            _matrix_at(self.text, index, self.matrix_at)
            _font_at(self.text, index, self.name, self.name_length, None)
            # Many PDFs have a run for each word, and only a few styles.
            stored = self.name.value, _size_at(self.text, index), bytes(self.matrix)[:_NO_SHIFT]
            if stored not in self.styles:
                self.styles[stored] = self._style_of(*stored[:2])
            self.styles[run] = self.styles[stored]
        return self.styles[run]

    def _style_of(self, font: bytes, size: float) -> _Style:
        matrix, scale = self.matrix, size * self.turn
        direction = complex(matrix.a, matrix.b) * scale
        return _Style(
            size=round(abs((complex(matrix.c, matrix.d) * scale).imag), 1),
            font=font.decode("latin-1").rpartition("+")[2],
            upright=direction.real > 10 * abs(direction.imag),
        )


def _word(
    stored: str, start: int, end: int, place: tuple[float, float, float], style: _Style
) -> Word:
    text = _HYPHENS.sub("-", stored[start:end].replace(_OVERPRINTED, ""))
    if not text.isprintable() and len(text) > 1:
        text = _GAP.sub(" ", text)
    before = stored[start - 1 : start]
    spaced = bool(_GAP.match(before)) and before not in (_LINE_END_HYPHEN, _OVERPRINTED)
    return Word(text, *place, style.size, style.font, spaced)


def _overlap(words: list[Word]) -> bool:
    """Whether the same text is printed over itself."""
    rows: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words:
        row = int(word.baseline)
        for other in rows[row]:
            shared = min(word.right, other.right) - max(word.left, other.left)
            if shared > 0.3 * word.size and (word.text in other.text or other.text in word.text):
                return True
        for nearby in range(row - 2, row + 3):
            rows[nearby].append(word)
    return False
