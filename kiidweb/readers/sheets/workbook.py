"""Workbooks: xlsx, ods and xls. calamine reads the values, and `markup` what it does not give."""

import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.cleaning import trim
from kiidweb.readers.sheets.markup import Markup, ods_markup, xlsx_markup
from kiidweb.readers.sheets.table import SheetRow, Table, find_header, known_headings, tabulate

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
SIGNATURES = (_ZIP, _OLD_OFFICE)
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, ValueError),
    *(ElementTree.ParseError, CalamineError),
)


class SeveralSheets(Refused):
    """More than one sheet could be the table."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"Several sheets could be the table to read: {', '.join(names)}. "
            "Choose one at a time (--sheet on the command line)."
        )
        self.names = names


def read_workbook(data: bytes, expected: Collection[str], sheet: str = "") -> Table:
    """The named sheet, or else the visible one whose header is likeliest."""
    visible, grids = _grids(data, sheet)
    headers = {name: find_header(rows, expected) for name, rows in grids.items()}
    known = {name: known_headings(header, expected) for name, header in headers.items()}
    chosen = max(grids, key=lambda name: (known[name], headers[name].filled, len(grids[name])))
    rivals = [name for name in grids if known[name] == known[chosen] > 0 and len(grids[name]) > 1]
    if len(rivals) > 1:
        raise SeveralSheets(rivals)
    chosen = rivals[0] if rivals else chosen

    header = headers[chosen]
    table = tabulate(header, (row for row in grids[chosen] if row.number > header.number))
    table.sheets.extend(dict.fromkeys([chosen, *visible]))
    if others := [name for name in grids if name != chosen]:
        table.notes.append(
            f"Read the sheet “{chosen}”. Sheets that were not read: {', '.join(others)}."
        )
    return table


def read_sheets(data: bytes, expected: Collection[str]) -> dict[str, Table | None]:
    """Every visible sheet that is not empty. One with no expected heading is None."""
    tables: dict[str, Table | None] = {}
    _, grids = _grids(data)
    for name, rows in grids.items():
        header = find_header(rows, expected)
        body = (row for row in rows if row.number > header.number)
        tables[name] = tabulate(header, body) if known_headings(header, expected) else None
    return tables


def _grids(data: bytes, sheet: str = "") -> tuple[list[str], dict[str, list[SheetRow]]]:
    """The names of the visible sheets, and the rows of the named one or of all that have any."""
    with _refusing_damage():
        markups = {} if data.startswith(_OLD_OFFICE) else _markups(data, sheet)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        visible = [
            each.name
            for each in book.sheets_metadata
            if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
        ]
        if sheet and sheet not in visible:
            raise Refused(
                f"There is no sheet “{sheet}”. The workbook's sheets are: {', '.join(visible)}."
            )
        grids = {
            name: rows
            for name in ([sheet] if sheet else visible)
            if (rows := _rows(book, name, markups.get(name, Markup())))
        }
    if not grids:
        raise Refused("The workbook is empty.")
    return visible, grids


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Refused(
            "The file is damaged, has a password, or is not a workbook. "
            "Save it again as xlsx or CSV, with no password."
        ) from error


def _markups(data: bytes, sheet: str) -> dict[str, Markup]:
    with ZipFile(BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.UNPACKED_BYTES:
            raise Refused(
                f"Unpacked, the workbook is past the limit of "
                f"{limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB. Split it, or save it as CSV."
            )
        is_ods = "content.xml" in archive.namelist()
        return ods_markup(archive) if is_ods else xlsx_markup(archive, sheet)


def _rows(book: CalamineWorkbook, name: str, markup: Markup) -> list[SheetRow]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=markup.merged is None)
    grid = [
        [
            _text(value, markup.formats.get((down, across), ""))
            for across, value in enumerate(values)
        ]
        for down, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    merged = sheet.merged_cell_ranges if markup.merged is None else markup.merged
    # A cell that is merged down several rows, such as their house, applies to each of them.
    for (top, left), (bottom, _) in merged or ():
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = grid[top][left]
    return [SheetRow(number, cells) for number, cells in enumerate(grid, 1) if any(cells)]


def _text(value: object, form: str) -> str:
    """A number as a format such as 000000 or 0.00% shows it, but never rounded."""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return trim(str(value))
    percent = "%" * form.endswith("%")
    number = value * 100 if percent else value
    text = str(int(number)) if number % 1 == 0 else f"{number:.15g}"
    if not form or "e" in text:
        return text + percent
    whole, _, decimals = text.partition(".")
    width, _, places = form.rstrip("%").partition(".")
    decimals = decimals.ljust(len(places), "0")
    return whole.zfill(len(width)) + ("." + decimals if decimals else "") + percent
