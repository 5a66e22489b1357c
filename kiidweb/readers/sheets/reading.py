"""Read any sheet as a table of text."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.cleaning import heading_key
from kiidweb.readers.sheets.decoding import HAS_STRAY_BYTE, STRAY_BYTE, decode_keeping_strays
from kiidweb.readers.sheets.delimited import names_columns, read_delimited
from kiidweb.readers.sheets.headings import HEADINGS
from kiidweb.readers.sheets.json_lines import read_json_lines
from kiidweb.readers.sheets.labelling_tools import with_annotations_decoded
from kiidweb.readers.sheets.table import TOP_ROWS, Rejection, Table
from kiidweb.readers.sheets.totals import without_totals
from kiidweb.readers.sheets.workbook import SIGNATURES, read_workbook

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", *JSON_SUFFIXES)


def load_bytes(path: Path) -> bytes:
    try:
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from error


def is_hidden(name: str) -> bool:
    """Whether a file is hidden, like the `._` files that macOS adds and Office's lock files."""
    return PurePosixPath(name).name.startswith((".", "~$"))


def zipped_sheets(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the sheets and text files in a zip.

    The PDF reader reports any that are skipped here.
    """
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        room = limits.UNPACKED_BYTES
        for member in archive.infolist():
            # Python cannot bound how much the other methods unpack in one read.
            is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            is_sheet = member.filename.lower().endswith(SUFFIXES) and not is_hidden(member.filename)
            if is_plain and is_sheet and member.file_size <= min(room, limits.FILE_BYTES):
                room -= member.file_size
                try:
                    with archive.open(member) as file:
                        data = file.read(member.file_size)
                except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
                    continue
                yield member.filename, data


def is_plain_text(data: bytes, name: str, expected: Iterable[str], encoding: str = "") -> bool:
    """Whether a .txt file is one fund's text, and not a table under a header."""
    if not name.lower().endswith(".txt") or data.startswith(SIGNATURES):
        return False
    text, _ = decode_keeping_strays(data, encoding)
    lines = _lines(text)[:TOP_ROWS]
    keys = {heading_key(heading) for heading in (*HEADINGS, *expected)}
    return not lines[0].startswith("{") and not names_columns(lines, keys)


def read_funds_table(
    data: bytes, name: str, chosen: Iterable[str] = (), *, sheet: str = "", encoding: str = ""
) -> Table:
    """A table with a row per fund. `chosen` are the headings that the user has named."""
    expected = [*HEADINGS, *chosen]
    table = read_table(data, name=name, expected=expected, sheet=sheet, encoding=encoding)
    return without_totals(with_annotations_decoded(table))


def read_table(
    data: bytes, *, name: str, expected: Iterable[str] = (), sheet: str = "", encoding: str = ""
) -> Table:
    """Read a file as a table of text. No cell is converted to a number or treated as missing.

    `expected` headings help to find the header under a title, the delimiter and the sheet.
    """
    limits.check_size(len(data))
    keys = {heading_key(heading) for heading in expected}
    if data.startswith(SIGNATURES) or name.lower().endswith((".xlsx", ".ods")):
        table = read_workbook(data, keys, sheet)
    else:
        text, code_page = decode_keeping_strays(data, encoding)
        lines = _lines(text)
        is_json = name.lower().endswith(JSON_SUFFIXES) or lines[0].startswith("{")
        table = read_json_lines(lines) if is_json else read_delimited(lines, keys)
        table = replace(table, code_page=code_page)
        if STRAY_BYTE.search(text):
            table = _without_stray_rows(table)
    if not table.rows and not table.rejections:
        raise Refused("The file has a header and no rows below it.")
    return table


def _without_stray_rows(table: Table) -> Table:
    bad = {row.number for row in table.rows if STRAY_BYTE.search("".join(row.cells))}
    rejections = [Rejection(number, f"The row {HAS_STRAY_BYTE}") for number in sorted(bad)]
    rows = [row for row in table.rows if row.number not in bad]
    return replace(table, rows=rows, rejections=[*table.rejections, *rejections])


def _lines(text: str) -> list[str]:
    lines = [line.removeprefix("\ufeff") for line in io.StringIO(text, newline="")] or [""]
    if "\0" in lines[0] or lines[0].startswith("%PDF"):
        raise Refused("The file is not CSV, a workbook or JSON. Save it as one of those, in UTF-8.")
    return lines
