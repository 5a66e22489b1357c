"""The ISINs in a client's list, as people paste or save it: with a title, headings or notes."""

import csv
import re
from collections.abc import Sequence

from stdnum import isin

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets.decoding import decode
from kiidweb.readers.sheets.reading import read_table
from kiidweb.readers.sheets.workbook import SIGNATURES

NEARLY_AN_ISIN = re.compile(r"[A-Z]{2}(?=.*\d)[0-9A-Z]{9,11}")
"""Matches a mistyped ISIN, which must be reported and not skipped as if it were a title."""
LIKE_AN_ID = re.compile(r"[A-Z]{2}\w*\d\w*", re.I)
HEADING = re.compile(r"(?:(?:code|codice|fund)\W*)?isins?(?:\W*code)?", re.I)

Rows = Sequence[Sequence[str]]


def isins_in_file(content: bytes, name: str) -> list[str]:
    if content.startswith(SIGNATURES):
        table = read_table(content, name=name, expected=["isin"])
        return _isins_in([table.header, *(row.cells for row in table.rows)])
    return isins_in_text(decode(content)[0])


def isins_in_text(text: str) -> list[str]:
    lines = text.removeprefix("\ufeff").splitlines(keepends=True)
    first = next((line for line in lines if _candidates(line)), "")
    delimiter = next((each for each in "\t;" if each in first), ",")
    try:
        return _isins_in(list(csv.reader(lines, delimiter=delimiter, strict=True)))
    except csv.Error:
        # A stray quotation mark, or one line too long for a cell.
        return _isins_in([line.split(delimiter) for line in lines])


def _isins_in(rows: Rows) -> list[str]:
    """Return every word of a plain list, or the ISIN column of a table.

    The caller validates them.
    """
    rows = [row for row in rows if any(map(str.strip, row))]
    start = next((n for n, row in enumerate(rows) if any(map(_candidates, row))), None)
    if start is None:
        if rows:
            raise Refused(f"The list has no ISIN. It begins with “{' '.join(rows[0])[:40]}”.")
        return []
    heading = next((n for n in reversed(range(start)) if _headed_column(rows[n]) is not None), None)
    header, body = ([], rows[start:]) if heading is None else (rows[heading], rows[heading + 1 :])
    if len(list(filter(None, header))) < 2 and _is_plain_list(body):
        return [word for row in body for word in _words(" ".join(row))]
    column = _headed_column(header)
    if column is None:
        column = next(n for n, cell in enumerate(body[0]) if _candidates(cell))
    cells = (row[column].strip() for row in body if column < len(row))
    filled = (cell for cell in cells if cell and not HEADING.fullmatch(cell))
    return [found for cell in filled for found in _candidates(cell) or [cell]]


def _headed_column(row: Sequence[str]) -> int | None:
    return next((n for n, cell in enumerate(row) if HEADING.fullmatch(cell.strip())), None)


def _is_plain_list(rows: Rows) -> bool:
    """Whether a row has several ISINs and nothing else. In a table it would have other cells."""
    lines = (_words(" ".join(row)) for row in rows)
    return any(len(words) > 1 and all(map(LIKE_AN_ID.fullmatch, words)) for words in lines)


def _candidates(cell: str) -> list[str]:
    if isin.is_valid(cell):
        return [cell]
    return [word for word in _words(cell) if isin.is_valid(word) or NEARLY_AN_ISIN.fullmatch(word)]


def _words(text: str) -> list[str]:
    return re.findall(r'[^\s,;"]+', text)
