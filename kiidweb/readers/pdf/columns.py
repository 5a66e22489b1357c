"""Cutting a page into single columns, in the order that they are read."""

from itertools import groupby
from typing import NamedTuple

from kiidweb.readers.pdf.headings import Heading, heading_of
from kiidweb.readers.pdf.pieces import Piece

NARROWEST_COLUMN = 0.2  # of the page's width
TOLERANCE = 2.0  # points by which a line may stray into the next column


class _Columns(NamedTuple):
    """A stretch of a top-to-bottom list of pieces that a gutter divides."""

    rows: int
    start: int
    stop: int
    gutter: float


def blocks(pieces: list[Piece], page_width: float) -> list[list[Piece]]:
    """The pieces come top to bottom, and stay so within each block."""
    columns = _tallest_columns(pieces, page_width)
    if columns is None:
        return [pieces] if pieces else []
    band = pieces[columns.start : columns.stop]
    if cut := _section_break(band, columns.gutter):
        parts = [pieces[: columns.start + cut], pieces[columns.start + cut :]]
    else:
        left, right = _sides(band, columns.gutter)
        parts = [pieces[: columns.start], left, right, pieces[columns.stop :]]
    return [block for part in parts for block in blocks(part, page_width)]


def _sides(pieces: list[Piece], gutter: float) -> tuple[list[Piece], list[Piece]]:
    return [p for p in pieces if p.left < gutter], [p for p in pieces if p.left >= gutter]


def _tallest_columns(pieces: list[Piece], page_width: float) -> _Columns | None:
    narrowest = NARROWEST_COLUMN * page_width
    found = []
    for gutter in {int(piece.left) - 1 for piece in pieces if piece.width > narrowest / 2}:
        crossing = [p.left < gutter < p.right - TOLERANCE for p in pieces]
        start = 0
        for crosses, stretch in groupby(crossing):
            stop = start + len(list(stretch))
            if not crosses:
                left, right = _sides(pieces[start:stop], gutter)
                if _are_columns(left, right, narrowest):
                    found.append(_Columns(len(right), start, stop, gutter))
            start = stop
    return max(found, default=None)


def _are_columns(left: list[Piece], right: list[Piece], narrowest: float) -> bool:
    """Whether both sides are running text. Side headings and tables are read across instead."""
    if len(left) < 2 or len(right) < 2:
        return False
    left_width, right_width = (max(piece.width for piece in side) for side in (left, right))
    is_side_heading = left_width < 0.6 * right_width and len(left) < 0.6 * len(right)
    return min(left_width, right_width) > narrowest and not is_side_heading


def _section_break(band: list[Piece], gutter: float) -> int | None:
    """Where one pair of columns ends and the next begins, with no full-width line between them."""
    prose = [(index, piece) for index, piece in enumerate(band) if not heading_of(piece)]
    for index, piece in enumerate(band):
        if piece.left >= gutter:
            continue
        cut = index
        while cut and band[cut - 1].is_level_with(piece):
            cut -= 1
        left = [other.stored for at, other in prose if at < cut and other.left < gutter]
        right = [other.stored for at, other in prose if at < cut and other.left >= gutter]
        if not right:
            continue
        stored_in_turn = len(right) > 1 and max(left, default=-1) < min(right)
        heading = heading_of(piece)
        if stored_in_turn and max(right) < piece.stored and not heading:
            return cut
        if heading:
            under = next((p for p in band[index + 1 :] if p.left < gutter), piece)
            runs_on = bool(left) and max(left) < piece.stored <= under.stored < min(right)
            stands_alone = not any(
                p.left >= gutter and abs(p.baseline - piece.baseline) < 0.9 * piece.size
                for p in band
            )
            opens = heading in (Heading.POLICY, Heading.WHAT_IS_IT)
            follows = stored_in_turn and max(right) < piece.stored
            if not runs_on and (stands_alone or opens or follows):
                return cut
    return None
