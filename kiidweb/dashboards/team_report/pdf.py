"""The report as a PDF: a first page that can stand alone, and then the detail."""

from typing import IO

from reportlab.lib.colors import HexColor, white
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, HRFlowable, KeepTogether, PageBreak, Spacer, Table

from kiidweb.core import pdf
from kiidweb.core.pdf import HEADING, NOTE, TEXT, TITLE, WIDTH, text
from kiidweb.dashboards.colours import TONE_COLOURS
from kiidweb.dashboards.selectors.attention import Concern
from kiidweb.dashboards.selectors.headlines import Headline
from kiidweb.dashboards.team_report import pdf_charts
from kiidweb.dashboards.team_report.contents import TeamReport
from kiidweb.dashboards.team_report.sections import Section
from kiidweb.dashboards.wording import counted, long_date

MARKS = {"success": " ✓", "warning": " !", "error": " ✕"}
TILES_ACROSS = 3
CONCERNS_ON_FIRST_PAGE = 5
BYLINE = ParagraphStyle("byline", NOTE, fontSize=9.5, leading=14)
TILE_TITLE = ParagraphStyle("tile", TEXT, fontName="Bold", fontSize=7.5, textColor=pdf.SOFT)
FIGURE = ParagraphStyle("figure", TITLE, fontSize=15, leading=23)


def write_report(file: IO[bytes], report: TeamReport) -> None:
    first = report.concerns[:CONCERNS_ON_FIRST_PAGE]
    others = report.concerns[CONCERNS_ON_FIRST_PAGE:]
    story = [
        text(report.title, TITLE),
        text(report.byline, BYLINE),
        HRFlowable(width="100%", thickness=1.5, color=pdf.ACCENT, spaceBefore=4, spaceAfter=14),
        _tiles(report.headlines),
        *_score_bars(report),
        _first_concerns(first, len(others)),
        PageBreak(),
        *([text("Needs attention, continued", HEADING), _concerns(others)] if others else []),
        *_details(report),
    ]
    footer = f"{report.title} · {report.byline}"
    pdf.write_document(file, story, title=report.title, author=report.author, footer=footer)


def _tiles(headlines: list[Headline]) -> Table:
    tiles = [
        [
            text(headline.title, TILE_TITLE),
            text(headline.text + MARKS.get(headline.tone, ""), _in_tone(FIGURE, headline.tone)),
            text(headline.detail, NOTE),
        ]
        for headline in headlines
    ]
    rows = [tiles[start : start + TILES_ACROSS] for start in range(0, len(tiles), TILES_ACROSS)]
    last_tile = len(rows[-1]) - 1
    return Table(
        [row + [[]] * (TILES_ACROSS - len(row)) for row in rows],
        colWidths=WIDTH / TILES_ACROSS,
        style=[
            ("SPAN", (last_tile, -1), (-1, -1)),
            ("BACKGROUND", (0, 0), (-1, -1), pdf.WASH),
            ("INNERGRID", (0, 0), (-1, -1), 6, white),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            *(
                (f"{side}PADDING", (0, 0), (-1, -1), 11)
                for side in ("LEFT", "RIGHT", "TOP", "BOTTOM")
            ),
        ],
    )


def _score_bars(report: TeamReport) -> list[Flowable]:
    if not report.overview.rows:
        return []
    widths, rows = (0.2, 0.44, 0.12, 0.12, 0.12), []
    for row, (name, right, near, far, *_) in zip(
        report.overview.rows, report.quality.rows, strict=True
    ):
        bar: pdf.PdfCell = "Too few funds to tell" if row.grade else row.why_no_score
        if row.grade and row.grade.is_firm:
            bar = pdf_charts.score_bar(row.grade.scores, widths[1] * WIDTH - 12)
        rows.append((name, bar, right, near, far))
    note = (
        "On funds that the model never learned from. A near miss is a neighbouring class, and a "
        "far error is any other wrong class. Where no classes have been linked as neighbours, "
        "every mistake counts as a far error."
    )
    return [
        text("How often the model's suggestions are right", HEADING),
        text(note, NOTE),
        pdf_charts.score_legend(),
        pdf.table(("Taxonomy", "", "Right", "Near misses", "Far errors"), rows, widths),
    ]


def _first_concerns(concerns: list[Concern], more: int) -> Flowable:
    title = "Needs attention"
    if more:
        title += f" ({more:,} more on the next page)"
    listed = _concerns(concerns) if concerns else text("Nothing needs attention.")
    return KeepTogether([text(title, HEADING), listed])


def _concerns(concerns: list[Concern]) -> Table:
    rows = [
        (text(concern.label, _in_tone(TILE_TITLE, concern.tone)), text(concern.text))
        for concern in concerns
    ]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (0, -1), 0)]
    return Table(rows, colWidths=(52, WIDTH - 52), style=style)


def _details(report: TeamReport) -> list[Flowable]:
    story, months = [], report.overview.totals.decisions_by_month
    if history := report.overview.batch_history:
        tally = history.tally
        funds = counted(tally.total, "fund")
        done = f"The batch “{tally.batch}” has {funds}, and {counted(tally.done, 'is,are')} done."
        progress = Section(
            "Progress to the due date", f"{done} The due date is {long_date(tally.batch.due)}."
        )
        story.append(_section(progress, pdf_charts.progress_chart(history)))
    story.append(_section(report.deciders, pdf_charts.deciders_chart(months) if months else None))
    return story + [
        _section(each) for each in (report.coverage, report.quality, *report.further_sections)
    ]


def _section(section: Section, chart: Flowable | None = None) -> Flowable:
    parts = [text(section.title, HEADING), text(section.explanation, NOTE)]
    if chart:
        parts += [chart, Spacer(0, 4)]
    if section.rows:
        parts.append(pdf.table(section.header, section.rows, section.widths))
    return KeepTogether(parts)


def _in_tone(style: ParagraphStyle, tone: str) -> ParagraphStyle:
    return ParagraphStyle(tone, style, textColor=HexColor(TONE_COLOURS[tone])) if tone else style
