"""The management and other operating costs in a document's table of costs."""

import re
from collections.abc import Iterator

from kiidweb.readers.pdf.pages import Page
from kiidweb.readers.pdf.wordings import Wording, folded

HIGHEST = 15  # percent
_PERCENT = r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,4})?) ?%"
# The first percentage in the row, which ends where the next row's label begins.
_ROW_OF_KID = rf"<<management_costs>>(?:(?!<<transaction_costs>>|%).){{0,420}}?{_PERCENT}"
_ROW_OF_KIID = rf"<<ongoing_charges>>[ :*()]{{0,6}}{_PERCENT}"


def ongoing_costs(pages: list[Page], wording: Wording, *, is_kid: bool) -> list[tuple[float, int]]:
    """Each percentage that is stated as such, with its page."""
    row = wording.pattern(_ROW_OF_KID if is_kid else _ROW_OF_KIID)
    stated = [(match[1], page.number) for page in pages for match in row.finditer(page.folded)]
    if not stated:
        label = "<<management_costs>>" if is_kid else "<<ongoing_charges>>"
        stated = [each for page in pages for each in _beside(label, page, wording)]
    percents = ((float(text.replace(",", ".")), number) for text, number in stated)
    return [(percent, number) for percent, number in percents if percent <= HIGHEST]


def _beside(label: str, page: Page, wording: Wording) -> Iterator[tuple[str, int]]:
    """A table may be stored column by column. Then only its place tells a cell's row."""
    if not wording.pattern(label).search(page.folded):
        return
    for piece in page.pieces:
        if wording.pattern(label).match(folded(piece.text)):
            for cell in page.pieces:
                is_level = -0.7 < (cell.baseline - piece.baseline) / piece.size < 0.7
                if (
                    is_level
                    and cell.left > piece.right
                    and (found := re.match(_PERCENT, cell.text))
                ):
                    yield found[1], page.number
