"""Where a page's lines are, so that a person can select them and a passage can be marked."""

from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.readers.pdf.files import opened
from kiidweb.readers.pdf.layout import lines_of
from kiidweb.readers.pdf.pages import Page


class PlacedLine(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float

    @property
    def width(self) -> float:
        return round(self.right - self.left, 1)


class TextLayer(NamedTuple):
    """Distances are in points. A scan's lines are as they lie once it is straightened."""

    width: float
    height: float
    turn: float
    """Degrees clockwise, about the middle, that put the lines back onto the page's picture."""
    lines: list[PlacedLine]

    @property
    def shown_size(self) -> tuple[float, float]:
        """That of the page's picture, which may lie on its side."""
        is_on_its_side = round(self.turn / 90) % 2
        return (self.height, self.width) if is_on_its_side else (self.width, self.height)

    @property
    def transform(self) -> str:
        """The SVG transform from the lines' coordinates to the picture's."""
        across, down = self.shown_size
        back = f"translate({-self.width / 2} {-self.height / 2})"
        return f"translate({across / 2} {down / 2}) rotate({self.turn}) {back}"


def layer_of(page: Page) -> TextLayer:
    try:
        lines = lines_of(page, [], keep_top=True)
    except Refused:
        lines = []
    placed = [
        PlacedLine(x.text, round(x.left, 1), round(x.right, 1), round(x.baseline, 1), x.size)
        for x in lines
    ]
    return TextLayer(page.width, page.height, page.turn, placed)


def read_layer(content: bytes, number: int) -> TextLayer:
    """Return the text that the PDF stores for a page. It is empty if there is no such page."""
    with opened(content) as document:
        has_page = 1 <= number <= len(document)
        return layer_of(Page(document, number)) if has_page else TextLayer(1, 1, 0, [])
