"""A page's characters, joined into unbroken pieces of text with their place on the page."""

import ctypes
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import ftfy.fixes
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kiidweb.core.errors import Refused

BULLET = "•"
MAX_CHARACTERS = 40_000
MAX_PIECES = 3000

# Distances, as shares of the font size.
WORD_GAP = 0.2
PIECE_GAP = 0.8
SAME_LINE = 0.5
OVERPRINT = 0.12

_BULLET_SHAPE = re.compile("[•·∙‣⁃■-◿✓-❿➔-➾\ue000-\uf8ff]")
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


class Page(NamedTuple):
    width: float
    height: float
    pieces: list[Piece]


class _Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str
    spaced: bool
    run: bytes
    """The address of the text object that prints it."""


def read_page(page: pdfium.PdfPage) -> Page:
    groups: list[list[_Glyph]] = []
    for glyph in _without_overprint(_glyphs(page)):
        if groups and _continues(groups[-1][-1], glyph):
            groups[-1].append(glyph)
        else:
            groups.append([glyph])
    if len(groups) > MAX_PIECES:
        raise Refused(
            f"A page of this PDF is in more than {MAX_PIECES:,} scraps of text, too many to put in "
            "order. Import its policy from a spreadsheet instead."
        )
    alphabets = Counter(font for font, _ in {(g.font, g.text) for group in groups for g in group})
    width, height = page.get_size()
    pieces = [
        _piece(group, stored, bulleted=_is_bullet(group[0], alphabets[group[0].font]))
        for stored, group in enumerate(groups)
        if group[-1].right > 0 and group[0].left < width and 0 < group[0].baseline < height
    ]
    return Page(width, height, pieces)


def _glyphs(page: pdfium.PdfPage) -> Iterator[_Glyph]:
    """The upright characters. Text that runs up the margin is a print code, not content."""
    textpage = page.get_textpage()
    text = textpage.raw
    # Points are complex numbers, so that undoing the page's rotation is one multiplication.
    turn = (-1j) ** (page.get_rotation() // 90)
    left, bottom, right, top = page.get_bbox()
    corners = complex(left, bottom) * turn, complex(right, top) * turn
    corner = complex(min(c.real for c in corners), max(c.imag for c in corners))

    x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    name = ctypes.create_string_buffer(256)
    run, size, font, upright, spaced = b"", 0.0, "", False, False
    for index in range(min(textpage.count_chars(), MAX_CHARACTERS)):
        character = chr(raw.FPDFText_GetUnicode(text, index))
        if not character.isprintable() and not _BULLET_SHAPE.match(character):
            hyphen = character == "\N{SOFT HYPHEN}" or raw.FPDFText_IsHyphen(text, index)
            character = "-" if hyphen else " "
        if character == " ":
            spaced = True
            continue
        address = bytes(raw.FPDFText_GetTextObject(text, index))
        if address != run:
            run = address
            raw.FPDFText_GetMatrix(text, index, matrix)
            raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
            scale = raw.FPDFText_GetFontSize(text, index) * turn
            direction = complex(matrix.a, matrix.b) * scale
            upright = direction.real > 10 * abs(direction.imag)
            size = round(abs((complex(matrix.c, matrix.d) * scale).imag), 1)
            font = name.value.decode("latin-1").rpartition("+")[2]
        if upright and size > 1:
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            raw.FPDFText_GetLooseCharBox(text, index, box)
            origin = complex(x.value, y.value) * turn - corner
            ends = complex(box.left, box.bottom) * turn, complex(box.right, box.top) * turn
            end = max(ends[0].real, ends[1].real) - corner.real
            yield _Glyph(character, origin.real, end, -origin.imag, size, font, spaced, run)
            spaced = False


def _without_overprint(glyphs: Iterator[_Glyph]) -> Iterator[_Glyph]:
    """Some issuers make bold by printing the same text again, a hair to one side."""
    printed: defaultdict[tuple[str, int], list[tuple[float, bytes]]] = defaultdict(list)
    for glyph in glyphs:
        text, left, _, baseline, size, _, _, run = glyph
        near, row = OVERPRINT * size, int(baseline)
        for other_left, other_run in printed[text, row]:
            if -near < other_left - left < near and other_run != run:
                break
        else:
            for nearby in (row - 1, row, row + 1):
                printed[text, nearby].append((left, run))
            yield glyph


def _continues(last: _Glyph, glyph: _Glyph) -> bool:
    size = max(last.size, glyph.size)
    return (
        abs(glyph.baseline - last.baseline) < SAME_LINE * size
        and last.left - WORD_GAP * size < glyph.left < last.right + PIECE_GAP * size
    )


def _piece(glyphs: list[_Glyph], stored: int, *, bulleted: bool) -> Piece:
    words = glyphs[1:] if bulleted else glyphs
    first = words[0] if words else glyphs[0]
    text, lead = "", ""
    for last, glyph in zip([first, *words], words, strict=False):
        if not lead and (glyph.font, glyph.size) != (first.font, first.size):
            lead = text
        if glyph.spaced or glyph.left - last.right > WORD_GAP * glyph.size:
            text += " "
        text += " " if _BULLET_SHAPE.match(glyph.text) else glyph.text
    text, lead = _plain(text), _plain(lead)
    return Piece(
        text=f"{BULLET} {text}".strip() if bulleted else text,
        left=glyphs[0].left,
        right=glyphs[-1].right,
        baseline=first.baseline,
        size=first.size,
        font=first.font,
        lead=lead or text,
        stored=stored,
    )


def _plain(text: str) -> str:
    """Without ligatures, separate accents or typographers' hyphens."""
    text = unicodedata.normalize("NFC", ftfy.fixes.fix_latin_ligatures(text))
    return " ".join(re.sub("[‐‑]", "-", text).split())


def _is_bullet(glyph: _Glyph, alphabet: int) -> bool:
    """`alphabet` counts the different characters that the page prints in the glyph's font."""
    if _SYMBOL_FONT.search(glyph.font):
        return glyph.text not in "€≥≤<±"
    return bool(_BULLET_SHAPE.match(glyph.text)) or (alphabet <= 2 and glyph.text in _BULLET_CODES)
