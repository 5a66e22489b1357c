"""Read any sheet as a table of text."""

import io
from collections.abc import Iterable
from pathlib import Path

import ftfy

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.delimited import read_delimited
from kiidweb.readers.sheets.json_lines import read_json_lines
from kiidweb.readers.sheets.mending import heading_key
from kiidweb.readers.sheets.table import Table
from kiidweb.readers.sheets.workbook import read_workbook

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_NOT_A_SHEET = "The file is not CSV, xlsx or JSON Lines. Save it as one of those, in UTF-8."


def load_table(
    path: Path, *, name: str = "", expected: Iterable[str] = (), sheet: str = ""
) -> Table:
    try:
        limits.check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error
    return read_table(data, name=name or path.name, expected=expected, sheet=sheet)


def read_table(data: bytes, *, name: str, expected: Iterable[str] = (), sheet: str = "") -> Table:
    """No cell is ever taken for a number or a blank.

    `expected` headings help to find the header under a title, the delimiter and the sheet.
    """
    limits.check_size(len(data))
    keys = {heading_key(heading) for heading in expected}
    if data.startswith(_OLD_OFFICE):
        raise Refused(
            "The workbook has a password, or is in the old xls format. "
            "Save it as xlsx, with no password."
        )
    if data.startswith(_ZIP) or name.lower().endswith(".xlsx"):
        table = read_workbook(data, keys, sheet)
    else:
        lines = _lines(data)
        is_json = name.lower().endswith((".jsonl", ".ndjson", ".json")) or lines[0].startswith("{")
        table = read_json_lines(lines) if is_json else read_delimited(lines, keys)
    if not table.rows and not table.rejections:
        raise Refused("The file has a header and no rows below it.")
    return table


def _lines(data: bytes) -> list[str]:
    try:
        encoding = ftfy.guess_bytes(data)[1]
    except UnicodeDecodeError as error:
        raise Refused(_NOT_A_SHEET) from error
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    lines = [line.removeprefix("\ufeff") for line in text] or [""]
    if "\0" in lines[0] or lines[0].startswith("%PDF"):
        raise Refused(_NOT_A_SHEET)
    return lines
