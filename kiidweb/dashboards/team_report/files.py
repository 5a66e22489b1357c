from collections.abc import Sequence
from functools import partial
from typing import IO

from django.utils import timezone

from kiidweb.core.tables import write_workbook
from kiidweb.dashboards.report_files import Writer
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.dashboards.team_report.contents import Section, TeamReport


def team_report_name() -> str:
    return f"report-{timezone.localdate()}"


def team_report_files() -> dict[str, Writer]:
    """By file name, what writes it."""
    report, name = TeamReport(Overview()), team_report_name()
    sections = report.sections()
    return {
        f"{name}.pdf": partial(_write_pdf, report.title, sections),
        f"{name}.xlsx": partial(_write_workbook, sections),
    }


def _write_pdf(title: str, sections: Sequence[Section], file: IO[bytes]) -> None:
    from kiidweb.dashboards.team_report.pdf import write_pdf  # Slow to import.

    write_pdf(file, title, sections)


def _write_workbook(sections: Sequence[Section], file: IO[bytes]) -> None:
    sheets = {s.title: (s.header, [*s.rows, (), (s.meaning,)]) for s in sections}
    write_workbook(file, sheets)
