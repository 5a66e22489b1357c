"""Excel workbooks. calamine reads the values; the XML gives the two things that it does not."""

import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook
from xlsxwriter.utility import xl_cell_to_rowcol

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.mending import trim
from kiidweb.readers.sheets.table import Row, Table, find_header, known_headings, tabulate

_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    RuntimeError,
    ElementTree.ParseError,
    CalamineError,
)
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*? r="([A-Z]+)(\d+)"[^<>]*(?<!/)>')
_STYLED_CELL = re.compile(rb'<c r="([A-Z]+\d+)" s="(\d+)"')


class SeveralSheets(Refused):
    """More than one sheet could be the table."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"Several sheets hold such a table: {', '.join(names)}. "
            "Choose one at a time (--sheet on the command line)."
        )
        self.names = names


def read_workbook(data: bytes, expected: Collection[str], sheet: str = "") -> Table:
    """The named sheet, or else the visible one whose header is likeliest."""
    with _unpack(data) as archive:
        parts = _visible_sheets(archive)
        if sheet and sheet not in parts:
            raise Refused(f"There is no sheet “{sheet}”. The workbook has: {', '.join(parts)}.")
        for name in [sheet] if sheet else parts:
            _check_extent(archive, parts[name])
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        grids = {
            name: rows
            for name in ([sheet] if sheet else parts)
            if (rows := _rows(book, name, _padded_cells(archive, parts[name])))
        }
    if not grids:
        raise Refused("The workbook is empty.")

    headers = {name: find_header(rows, expected) for name, rows in grids.items()}
    known = {name: known_headings(header, expected) for name, header in headers.items()}
    chosen = max(grids, key=lambda name: (known[name], headers[name].filled, len(grids[name])))
    rivals = [name for name in grids if known[name] == known[chosen] > 0 and len(grids[name]) > 1]
    if len(rivals) > 1:
        raise SeveralSheets(rivals)
    chosen = rivals[0] if rivals else chosen

    header = headers[chosen]
    table = tabulate(header, (row for row in grids[chosen] if row.number > header.number))
    table.sheets.extend(dict.fromkeys([chosen, *parts]))
    if others := [name for name in grids if name != chosen]:
        table.notes.append(f"Read the sheet “{chosen}”, and not: {', '.join(others)}.")
    return table


@contextmanager
def _unpack(data: bytes) -> Iterator[ZipFile]:
    try:
        with ZipFile(BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
                raise Refused(
                    f"Unpacked, the workbook is past the limit of "
                    f"{limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB. Split it, or save it as CSV."
                )
            yield archive
    except _DAMAGE as error:
        raise Refused(
            "The file is damaged, or is not an Excel workbook. Save it again as xlsx or CSV."
        ) from error


def _visible_sheets(archive: ZipFile) -> dict[str, str]:
    """Each sheet's name, with the part of the archive that holds it."""
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    parts = {
        relation.attrib["Id"]: "xl/" + relation.attrib["Target"].removeprefix("/xl/")
        for relation in relations
    }
    return {
        sheet.attrib["name"]: parts[value]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        if sheet.get("state", "visible") == "visible"
        for attribute, value in sheet.items()
        if attribute.endswith("}id") and "chartsheet" not in parts[value]
    }


def _search(archive: ZipFile, part: str, tag: re.Pattern[bytes]) -> Iterator[list[list[bytes]]]:
    """The groups of every such tag, a megabyte of XML at a time."""
    with archive.open(part) as xml:
        overlap = b""
        while chunk := xml.read(limits.MEGABYTE):
            if found := tag.findall(overlap + chunk):
                yield found
            overlap = chunk[-200:]


def _check_extent(archive: ZipFile, part: str) -> None:
    """calamine allocates the whole rectangle, so one far cell would take all the memory."""
    rows = columns = 0
    for cells in _search(archive, part, _FILLED_CELL):
        rows = max(rows, *(int(row) for _, row in cells))
        for letters in {letters for letters, _ in cells}:
            columns = max(columns, xl_cell_to_rowcol(f"{letters.decode()}1")[1] + 1)
        limits.check_extent(rows=rows, columns=columns)


def _padded_cells(archive: ZipFile, part: str) -> dict[tuple[int, int], int]:
    """The width of each cell whose format, such as 000000, shows the number 8474 as 008474."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = {
        form.get("numFmtId"): len(code)
        for form in styles.iterfind("{*}numFmts/*")
        if re.fullmatch("00+", code := form.get("formatCode", ""))
    }
    widths = [formats.get(style.get("numFmtId")) for style in styles.iterfind("{*}cellXfs/*")]
    padded = {str(style).encode(): width for style, width in enumerate(widths) if width}
    return {
        xl_cell_to_rowcol(place.decode()): padded[style]
        for cells in (_search(archive, part, _STYLED_CELL) if padded else ())
        for place, style in cells
        if style in padded
    }


def _rows(book: CalamineWorkbook, name: str, padded: dict[tuple[int, int], int]) -> list[Row]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    grid = [
        [_text(value, padded.get((down, across), 0)) for across, value in enumerate(values)]
        for down, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    # A cell merged down several rows, such as their house, speaks for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = grid[top][left]
    return [Row(number, cells) for number, cells in enumerate(grid, 1) if any(cells)]


def _text(value: object, width: int) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return (str(int(value)) if value % 1 == 0 else f"{value:.15g}").zfill(width)
    return trim(str(value))
