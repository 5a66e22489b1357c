"""The report's files. Their libraries are slow to import, so each is loaded when it is needed."""

from functools import cache
from typing import IO, TYPE_CHECKING

from django.utils import timezone

from kiidweb.dashboards.report_files import Writer
from kiidweb.dashboards.selectors.overview import Overview

if TYPE_CHECKING:
    from kiidweb.dashboards.team_report.contents import TeamReport


def team_report_name() -> str:
    return f"report-{timezone.localdate()}"


def team_report_files(author: str) -> dict[str, Writer]:
    """Return the function that writes each of the report's files, by file name."""

    @cache
    def report() -> "TeamReport":
        from kiidweb.dashboards.team_report.contents import TeamReport

        return TeamReport(Overview(), author)

    def write_pdf(file: IO[bytes]) -> None:
        from kiidweb.dashboards.team_report import pdf

        pdf.write_report(file, report())

    def write_workbook(file: IO[bytes]) -> None:
        from kiidweb.dashboards.team_report import workbook

        workbook.write_report(file, report())

    name = team_report_name()
    return {f"{name}.pdf": write_pdf, f"{name}.xlsx": write_workbook}
