"""The stored PDFs that documents point back to."""

from functools import lru_cache
from typing import NamedTuple

from django.core.files.storage import default_storage

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Document, RecognisedPage
from kiidweb.readers.pdf.files import render_page
from kiidweb.readers.pdf.results import POLICY_PAGES
from kiidweb.readers.pdf.text_layers import Box, PlacedLine, TextLayer, boxes_of, read_layer


def read_original(original: str) -> bytes:
    if not default_storage.exists(original):
        raise Refused("The original PDF is no longer in the data folder.")
    with default_storage.open(original) as file:
        return file.read()


def render_original(original: str, page: int) -> bytes:
    return render_page(read_original(original), page)


@lru_cache(maxsize=64)
def _stored_layer(original: str, page: int) -> TextLayer:
    return read_layer(read_original(original), page)


def text_layer(original: str, page: int) -> TextLayer:
    """The page's lines and their places: those that OCR read, or else those that the PDF stores."""
    if scan := RecognisedPage.objects.filter(pdf=original, number=page).first():
        width, height, turn, lines = scan.layer
        return TextLayer(width, height, turn, [PlacedLine(*line) for line in lines])
    return _stored_layer(original, page)


class MarkedPage(NamedTuple):
    page: int
    layer: TextLayer
    boxes: list[Box]


def marked_page(document: Document, passage: str) -> MarkedPage | None:
    """The first page of the document's PDF that prints any of the passage, with where it does."""
    first = document.page or 1
    for page in range(first, first + POLICY_PAGES) if passage.strip() else ():
        layer = text_layer(document.original, page)
        if boxes := [box for line in passage.splitlines() for box in boxes_of(line, layer)]:
            return MarkedPage(page, layer, boxes)
    return None
