"""Write tables in which every text stays text, and reads back as it was."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import IO

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from kiidweb.core.errors import Refused
from kiidweb.core.formulas import shield
from kiidweb.core.storage import new_file

Cell = str | float | bool | None
Rows = Iterable[Sequence[Cell]]

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl; charset=utf-8",
}
SHEET = "Sheet1"
FORMATS = tuple(MEDIA_TYPES)
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767


class Percentage(float):
    """A number that reads as a percentage, in a workbook or as text."""

    number_format = "0.0%"
    """Excel's format for the same digits."""

    def __str__(self) -> str:
        return f"{self:.1%}"


def format_of(path: Path) -> str:
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise Refused(f"Cannot write {path.name}: end its name with .csv, .xlsx or .jsonl.")
    return form


def save_table(
    path: Path, header: Sequence[str], rows: Rows, *, for_excel: bool = False, sheet: str = SHEET
) -> None:
    """Write a table to a file, in the format that its extension names."""
    form = format_of(path)
    with new_file(path) as file:
        write_table(file, form, header, rows, for_excel=for_excel, sheet=sheet)


def write_table(
    file: IO[bytes],
    form: str,
    header: Sequence[str],
    rows: Rows,
    *,
    for_excel: bool = False,
    sheet: str = SHEET,
) -> None:
    """Write a table as CSV, xlsx or JSON Lines.

    `for_excel` gives a CSV a byte-order mark, without which Excel garbles accents.
    """
    if form == "xlsx":
        write_workbook(file, {sheet: (header, rows)})
        return
    text = io.TextIOWrapper(file, "utf-8", newline="")
    if form == "csv":
        text.write("\ufeff" * for_excel)
        csv.writer(text).writerows(map(_csv_row, chain([header], rows)))
    else:
        for row in rows:
            print(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False), file=text)
    text.detach()


def write_workbook(file: IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """One sheet per name, each from a header and its rows."""
    # Build the workbook in memory. A zip on disk that fails halfway prints a second error when it
    # is garbage-collected.
    packed = io.BytesIO()
    try:
        with TemporaryDirectory() as folder:
            _write_sheets(packed, sheets, folder)
    except FileCreateError as error:
        (cause,) = error.args  # The OSError of a temporary file.
        clear_frames(cause.__traceback__)  # Closes XlsxWriter's zip, while `packed` is still open.
        raise cause from None
    file.write(packed.getbuffer())


def _write_sheets(
    file: IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]], folder: str
) -> None:
    options = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": folder}
    with Workbook(file, options) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same table, the same bytes.
        bold = book.add_format({"bold": True})
        for name, (header, rows) in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            sheet.set_column(0, len(header) - 1, 20)
            for down, row in enumerate(chain([header], rows)):
                if down >= EXCEL_ROWS or len(row) > EXCEL_COLUMNS:
                    raise Refused(
                        f"xlsx holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns at most, "
                        "and this table has more. Use csv or jsonl."
                    )
                for across, cell in enumerate(row):
                    if isinstance(cell, str) and len(cell) > EXCEL_CHARACTERS:
                        raise Refused(
                            f"The {header[across]} of {row[0]} has {len(cell):,} characters, and "
                            f"xlsx would cut it at {EXCEL_CHARACTERS:,}. Use csv or jsonl."
                        )
                    write_cell(sheet, down, across, cell)


def write_cell(
    sheet: Worksheet, down: int, across: int, cell: Cell, style: Format | None = None
) -> None:
    """Text is written as text, even where it looks like a formula or a link."""
    if not isinstance(cell, str):
        sheet.write(down, across, cell, style)
    elif cell.startswith("<r>") and cell.endswith("</r>"):
        # XlsxWriter would take the whole for its own markup, and copy it in unescaped.
        sheet.write_rich_string(down, across, cell[0], cell[1], cell[2:], *filter(None, [style]))
    elif cell:
        sheet.write_string(down, across, cell, style)


def _csv_row(row: Sequence[Cell]) -> list[Cell]:
    """Prepare a row for CSV.

    Most cells need no shielding, and skipping the call for those makes exports noticeably faster.
    """
    return [
        cell
        if (type(cell) is str and (cell[:1].isalnum() or not cell)) or type(cell) is float
        else _csv_cell(cell)
        for cell in row
    ]


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return json.dumps(cell)
    return shield(cell) if isinstance(cell, str) else cell
