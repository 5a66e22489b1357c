"""A PDF's pages, each read from its text layer or, where that is absent or broken, its picture."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from kiidweb.readers.pdf.pieces import Piece, composed, pieces_of
from kiidweb.readers.pdf.sentences import Fact, sentence_around
from kiidweb.readers.pdf.wordings import folded, letters
from kiidweb.readers.pdf.words import (
    Word,
    frame_of,
    plain_text,
    quarter_turns,
    stored_text,
    words_of,
)

FEWEST_LETTERS = 100
SPARSE = 800  # letters; a full page has thousands
MANY_SHAPES = 150  # text that was turned into outlines takes a shape for each letter or line
DPI = 250
MOST_PIXELS = 4000
OPENING_LETTERS = 40  # enough to tell which page prints a sentence

# A font with no map to Unicode gives its glyphs' numbers: "national sur" reads "QDWLRQDO\x03VXU".
_GARBLE = re.compile(r"[A-Z](?:[\x03-\x08\x0b\x0c\x0e-\x1f]+[A-Z]|[A-Z¶]{25})")
_CONTROLS = re.compile(r"[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\ufffd\ue000-\uf8ff]")
_MOST_GARBLES = 1
_BROKEN_WORD = re.compile(r"-\n(?=[a-zà-ÿ])")


class Box(NamedTuple):
    """In points, from the page's top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class Page:
    """Its parts are worked out when first asked for, while the document is open."""

    def __init__(self, document: pdfium.PdfDocument, number: int) -> None:
        self._document, self.number = document, number
        self._loaded: tuple[pdfium.PdfPage, pdfium.PdfTextPage] | None = None
        self._recognised: list[Word] | None = None
        self._rotation: int | None = None
        page, textpage = self._load()
        self.turn = 0.0
        """Degrees clockwise that put the upright text back onto the page as a viewer shows it."""
        turns, shown = quarter_turns(textpage), page.get_rotation()
        if turns is not None and 90 * turns != shown:
            self.release()
            self._rotation, self.turn = 90 * turns, shown - 90 * turns
            page, textpage = self._load()
        self.width, self.height = page.get_size()
        self._stored = stored_text(textpage)
        self.text = composed(plain_text(self._stored))

    @property
    def is_recognised(self) -> bool:
        return self._recognised is not None

    @cached_property
    def letters(self) -> str:
        return letters(self.text)

    @cached_property
    def prose(self) -> str:
        """The text on one line, with the words that were broken at a line's end made whole."""
        return " ".join(_BROKEN_WORD.sub("", self.text).split())

    @cached_property
    def folded(self) -> str:
        return folded(self.prose)

    @cached_property
    def words(self) -> list[Word]:
        if self._recognised is not None:
            return self._recognised
        return words_of(*self._load(), self._stored)

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces_of(self.words, self.width, self.height)

    def states(self, value: Any, match: re.Match[str]) -> Fact:
        """The value, with the sentence in which the `folded` text has this match."""
        start, end = sentence_around(self.prose, *match.span())
        return Fact(value, self.prose[start:end].strip(), self.number)

    def drawings(self) -> tuple[list[Box], list[Box]]:
        """Where the page's shapes are, and where its pictures are."""
        page = self._load()[0]
        turn, corner = frame_of(page)
        found: dict[int, list[Box]] = {raw.FPDF_PAGEOBJ_PATH: [], raw.FPDF_PAGEOBJ_IMAGE: []}
        for each in page.get_objects(filter=list(found), max_depth=1):
            left, bottom, right, top = each.get_bounds()
            corners = [complex(*point) * turn - corner for point in ((left, top), (right, bottom))]
            across, down = sorted(c.real for c in corners), sorted(-c.imag for c in corners)
            found[each.type].append(Box(across[0], down[0], across[1], down[1]))
        return found[raw.FPDF_PAGEOBJ_PATH], found[raw.FPDF_PAGEOBJ_IMAGE]

    def needs_recognition(self) -> bool:
        return self._is_garbled() or (len(self.letters) < SPARSE and self._shows_more())

    def picture(self, pixels_a_point: float = DPI / 72) -> Image:
        scale = min(pixels_a_point, MOST_PIXELS / max(self.width, self.height))
        picture: Image = self._load()[0].render(scale=scale, grayscale=True).to_pil()
        return picture.convert("L")

    def recognise_as(self, words: list[Word], turn: float) -> None:
        """Let these words stand for the text layer. `turn` is the anticlockwise one they needed."""
        self._recognised, self.turn = words, self.turn + turn
        for name in ("letters", "prose", "folded", "words", "pieces"):
            vars(self).pop(name, None)
        self.text = "\n".join(piece.text for piece in self.pieces)

    def release(self) -> None:
        """Free PDFium's copy, which takes megabytes. It is loaded again if it is needed."""
        vars(self).pop("words", None)
        if self._loaded:
            self._loaded[0].close()
            self._loaded = None

    def _load(self) -> tuple[pdfium.PdfPage, pdfium.PdfTextPage]:
        if self._loaded is None:
            page = self._document[self.number - 1]
            if self._rotation is not None:
                page.set_rotation(self._rotation)
            self._loaded = page, page.get_textpage()
        return self._loaded

    def _is_garbled(self) -> bool:
        garbles, controls = _GARBLE.findall(self._stored), _CONTROLS.findall(self._stored)
        return len(garbles) > _MOST_GARBLES or len(controls) > len(self._stored) / 4

    def _shows_more(self) -> bool:
        """Whether the page prints much that its text layer lacks."""
        objects = list(self._load()[0].get_objects())
        pictured = 0.0
        for image in (each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE):
            left, bottom, right, top = image.get_bounds()
            pictured += (right - left) * (top - bottom)
        is_wordless = len(self.letters) < FEWEST_LETTERS
        return (
            pictured > self.width * self.height / 3
            or len(objects) > MANY_SHAPES + len(self.letters) / 4
            or (is_wordless and any(each.type != raw.FPDF_PAGEOBJ_TEXT for each in objects))
        )


def page_with(text: str, pages: list[Page]) -> int:
    """The number of the first of these pages that prints the text, or else of the first."""
    key = letters(text)[:OPENING_LETTERS]
    if not any(map(str.isdigit, text[:OPENING_LETTERS])) or len(key) == OPENING_LETTERS:
        return next((page for page in pages if key in page.letters), pages[0]).number
    return next((page for page in pages if folded(text) in page.folded), pages[0]).number


def matches_in(pages: list[Page], pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Page]]:
    """Yield each match in the pages' `folded` text, with its page."""
    return ((match, page) for page in pages for match in pattern.finditer(page.folded))
