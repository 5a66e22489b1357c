"""A PDF's pages, each read from its text layer or, where that is absent or broken, its picture."""

import re
from functools import cached_property

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL.Image import Image

from kiidweb.readers.pdf.pieces import Piece, composed, pieces_of
from kiidweb.readers.pdf.wordings import folded, letters
from kiidweb.readers.pdf.words import Word, plain_text, stored_text, words_of

FEWEST_LETTERS = 100
SPARSE = 800  # letters; a full page has thousands
MANY_SHAPES = 150  # text that was turned into outlines takes a shape for each letter or line
DPI = 250
MOST_PIXELS = 4000

# A font with no map to Unicode gives its glyphs' numbers: "national sur" reads "QDWLRQDO\x03VXU".
_GARBLE = re.compile(r"[A-Z](?:[\x03-\x08\x0b\x0c\x0e-\x1f]+[A-Z]|[A-Z¶]{25})")
_CONTROLS = re.compile(r"[\x00\x01\x03-\x08\x0b\x0c\x0e-\x1f\ufffd\ue000-\uf8ff]")
_MOST_GARBLES = 1
_BROKEN_WORD = re.compile(r"-\n(?=[a-zà-ÿ])")


class Page:
    """Its parts are worked out when first asked for, while the document is open."""

    def __init__(self, document: pdfium.PdfDocument, number: int) -> None:
        self._document, self.number = document, number
        self._loaded: tuple[pdfium.PdfPage, pdfium.PdfTextPage] | None = None
        self._recognised: list[Word] | None = None
        self.turn = 0.0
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

    def needs_recognition(self) -> bool:
        return self._is_garbled() or (len(self.letters) < SPARSE and self._shows_more())

    def picture(self, pixels_a_point: float = DPI / 72) -> Image:
        scale = min(pixels_a_point, MOST_PIXELS / max(self.width, self.height))
        picture: Image = self._load()[0].render(scale=scale, grayscale=True).to_pil()
        return picture.convert("L")

    def recognise_as(self, words: list[Word], turn: float) -> None:
        """Let these words stand for the text layer. `turn` is the anticlockwise one they needed."""
        self._recognised, self.turn = words, turn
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
    key = folded(text)
    return next((page for page in pages if key in page.folded), pages[0]).number
