"""The report as a workbook: a sheet for each table, set up to print on the width of a page."""

from collections.abc import Iterable, Sequence
from math import ceil
from textwrap import wrap
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from kiidweb.core.tables import Percentage, write_cell
from kiidweb.dashboards.colours import DECIDER_COLOURS, SCORE_COLOURS
from kiidweb.dashboards.team_report.contents import TeamReport
from kiidweb.dashboards.team_report.sections import Cell, Section

HEADER_ROW = 4
SHEET_WIDTH = 120
"""The total width of a sheet's columns, in characters."""
INDENT = 2
LINE_HEIGHT = 15
A4 = 9
TITLE = {"bold": True, "font_size": 16}
NOTE = {"font_color": "#566074", "valign": "top"}
HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": "#2457c5"}
GRIDLINES = {"visible": True, "line": {"color": "#dde1e8"}}
BODY = {"bottom": 1, "bottom_color": "#dde1e8", "text_wrap": True, "valign": "top"}


def write_report(file: IO[bytes], report: TeamReport) -> None:
    with Workbook(file) as book:
        book.set_properties({"title": report.title, "author": report.author})
        _add_sheet(book, report, _summary(report))
        sheet = _add_sheet(book, report, report.quality)
        if taxonomies := len(report.quality.rows):
            chart = _add_chart(
                book, sheet, taxonomies, SCORE_COLOURS.values(), "bar", "percent_stacked"
            )
            chart.set_y_axis({"reverse": True})
            chart.set_x_axis({"major_gridlines": GRIDLINES})
        _add_sheet(book, report, report.coverage)
        sheet = _add_sheet(book, report, report.deciders)
        if report.deciders.rows:
            months = len(report.deciders.rows) - 1  # The last row is the total.
            chart = _add_chart(book, sheet, months, DECIDER_COLOURS.values(), "column", "stacked")
            chart.set_y_axis({"major_gridlines": GRIDLINES, "num_format": "#,##0"})
        for section in report.further_sections:
            _add_sheet(book, report, section)


def _summary(report: TeamReport) -> Section:
    rows: list[Sequence[Cell]] = [
        (each.title, each.value, each.detail) for each in report.headlines
    ]
    rows += [("Needs attention", each.label, each.text) for each in report.concerns]
    explanation = "The main figures. The other sheets have the detail."
    return Section("Summary", explanation, ("What", "Figure", "Meaning"), rows, (1.7, 1, 5))


def _add_sheet(book: Workbook, report: TeamReport, section: Section) -> Worksheet:
    sheet = book.add_worksheet(section.title)
    proportions = section.widths or [1.6, *[1] * (max(len(section.header), 2) - 1)]
    widths = [SHEET_WIDTH * part / sum(proportions) for part in proportions]
    for column, width in enumerate(widths):
        sheet.set_column(column, column, width)

    write_cell(sheet, 0, 0, f"{report.title}: {section.title}", book.add_format(TITLE))
    write_cell(sheet, 1, 0, report.byline, book.add_format(NOTE))
    wrapped = book.add_format(NOTE | {"text_wrap": True})
    sheet.merge_range(2, 0, 2, len(widths) - 1, "", wrapped)
    write_cell(sheet, 2, 0, section.explanation, wrapped)
    # Excel does not fit a row's height to a merged cell.
    sheet.set_row(2, LINE_HEIGHT * ceil(len(section.explanation) / SHEET_WIDTH))

    for column, (heading, *cells) in enumerate(zip(section.header, *section.rows, strict=True)):
        is_numeric = any(isinstance(cell, int | float | None) for cell in cells)
        aligned = {"align": "right" if is_numeric else "left", "indent": 1}
        write_cell(sheet, HEADER_ROW, column, heading, book.add_format(HEADER | aligned))
        for row, cell in enumerate(cells, HEADER_ROW + 1):
            number_format = cell.number_format if isinstance(cell, Percentage) else "#,##0"
            style = book.add_format(BODY | aligned | {"num_format": number_format})
            write_cell(sheet, row, column, cell, style)

    # Nor does every spreadsheet program fit a row's height to its wrapped cells.
    for row, values in enumerate(section.rows, HEADER_ROW + 1):
        sheet.set_row(row, LINE_HEIGHT * max(map(_lines_needed, values, widths)))

    sheet.hide_gridlines(2)
    sheet.freeze_panes(HEADER_ROW + 1, 0)
    sheet.set_paper(A4)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(HEADER_ROW)
    sheet.set_footer("&L&A&RPage &P of &N")
    return sheet


def _lines_needed(cell: Cell, width: float) -> int:
    return max(1, len(wrap(cell, int(width) - INDENT))) if isinstance(cell, str) else 1


def _add_chart(
    book: Workbook, sheet: Worksheet, rows: int, colours: Iterable[str], kind: str, subtype: str
) -> Any:
    """Draw the first `rows` of a sheet's table under it, with a series for each of `colours`."""
    chart = book.add_chart({"type": kind, "subtype": subtype})
    first, last = HEADER_ROW + 1, HEADER_ROW + rows
    for column, colour in enumerate(colours, 1):
        chart.add_series(
            {
                "name": [sheet.name, HEADER_ROW, column],
                "categories": [sheet.name, first, 0, last, 0],
                "values": [sheet.name, first, column, last, column],
                "fill": {"color": colour},
                "gap": 60,
            }
        )
    chart.set_legend({"position": "bottom"})
    chart.set_chartarea({"border": {"none": True}})
    chart.set_size({"width": 840, "height": 320})
    sheet.insert_chart(last + 3, 0, chart)
    return chart
