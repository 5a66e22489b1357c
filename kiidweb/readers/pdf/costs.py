"""The management and other operating costs in a document's table of costs."""

import re
from collections.abc import Iterator

from kiidweb.readers.pdf.pages import Page, matches_in
from kiidweb.readers.pdf.pieces import Piece
from kiidweb.readers.pdf.sentences import Fact, agreed
from kiidweb.readers.pdf.wordings import Wording, folded

HIGHEST = 15  # percent
_PERCENT = r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,4})?) ?%"
_CLASS = r"(?:<<share_class>>:? )?[a-z]\d?(?:, [a-z]\d?)*\b"
# The first percentage in the row, which ends where the next row's label begins.
_ROW_OF_KID = rf"<<management_costs>>(?:(?!<<transaction_costs>>|%).){{0,420}}?{_PERCENT}"
# A KIID that stands for several share classes has a percentage for each.
_ROW_OF_KIID = (
    rf"<<ongoing_charges>>(?: ?\([^()%]{{1,40}}\)|\d\))?"
    rf"((?:[ :;,/*()–-]{{0,6}}(?:{_CLASS}[ :–-]{{1,3}})?{_PERCENT}"
    r"(?: <<share_class>> \w\d?\b(?![:–-]))?)+)"
)


def ongoing_costs(pages: list[Page], wording: Wording, *, is_kid: bool) -> list[Fact]:
    """Each percentage that is stated as such."""
    row = wording.pattern(_ROW_OF_KID if is_kid else _ROW_OF_KIID)
    stated = [
        Fact(_number(percent), page.prose[match.start() : match.end()], page.number)
        for match, page in matches_in(pages, row)
        for percent in ([match[1]] if is_kid else re.findall(_PERCENT, match[1]))
    ]
    if not stated or not (is_kid or agreed(stated)):
        # Figures that follow in the file may be those of a chart. The row's own cells are surer.
        label = "<<management_costs>>" if is_kid else "<<ongoing_charges>>"
        cells = [fact for page in pages for fact, _ in _cells(label, page, wording)]
        stated = cells if len(cells) > 1 or not _names_classes(stated, wording) else stated
    return [fact for fact in stated if fact.value <= HIGHEST]


def costs_of_class(designation: str, pages: list[Page], wording: Wording) -> Fact | None:
    """Read the ongoing costs from a KIID's table that has a column for each share class."""
    head = wording.pattern(rf"(?:<<share_class>>:? )?{re.escape(folded(designation))}")
    return agreed(
        fact
        for page in pages
        for fact, cell in _cells("<<ongoing_charges>>", page, wording)
        for piece in page.pieces
        if piece.baseline < cell.baseline
        and piece.left < cell.right
        and cell.left < piece.right
        and head.fullmatch(folded(piece.text))
    )


def _names_classes(stated: list[Fact], wording: Wording) -> bool:
    """Whether the rows themselves say that their figures are of different share classes."""
    rows = {fact.sentence for fact in stated}
    labelled = wording.pattern(rf"\b{_CLASS}[ :–-]{{1,3}}\d")
    return len(rows) > 1 or any(labelled.search(folded(row)) for row in rows)


def _cells(label: str, page: Page, wording: Wording) -> Iterator[tuple[Fact, Piece]]:
    """A table may be stored column by column. Then only its place tells a cell's row."""
    if not wording.pattern(label).search(page.folded):
        return
    for piece in page.pieces:
        if not wording.pattern(label).match(folded(piece.text)):
            continue
        level = (p for p in page.pieces if abs(p.baseline - piece.baseline) < 0.7 * piece.size)
        row = sorted((p for p in level if p.left > piece.right), key=lambda p: p.left)
        for place, cell in enumerate(row):
            if re.match(_PERCENT, cell.text):
                for percent in re.findall(_PERCENT, cell.text):
                    yield Fact(_number(percent), f"{piece.text} {cell.text}", page.number), cell
            elif place and len(cell.text) > len("0.00%") * 4:
                break  # The text beside the table has begun.


def _number(text: str) -> float:
    return float(text.replace(",", "."))
