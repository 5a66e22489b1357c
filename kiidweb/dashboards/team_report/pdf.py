from collections.abc import Sequence
from pathlib import Path
from typing import IO
from xml.sax.saxutils import escape

import matplotlib
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, KeepTogether, Paragraph, SimpleDocTemplate, Table

from kiidweb.core.formats import MISSING
from kiidweb.dashboards.team_report.contents import Cell, Section

# The fonts that every PDF reader has lack most of Europe's accents.
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
registerFont(TTFont("Plain", FONTS / "DejaVuSans.ttf"))
registerFont(TTFont("Bold", FONTS / "DejaVuSans-Bold.ttf"))

MARGIN = 48
WIDTH = A4[0] - 2 * MARGIN - 12
INK, SOFT, LINE = HexColor("#1a2130"), HexColor("#566074"), HexColor("#dde1e8")
TEXT = ParagraphStyle("text", fontName="Plain", fontSize=8.5, leading=12, textColor=INK)
NOTE = ParagraphStyle("note", TEXT, textColor=SOFT, spaceAfter=4)
TITLE = ParagraphStyle("title", TEXT, fontName="Bold", fontSize=17, leading=22)
HEADING = ParagraphStyle("heading", TITLE, fontSize=11.5, leading=15, spaceBefore=18, spaceAfter=3)


def write_pdf(file: IO[bytes], title: str, sections: Sequence[Section]) -> None:
    story: list[Flowable] = [Paragraph(escape(title), TITLE)]
    for section in sections:
        parts: list[Flowable] = [
            Paragraph(escape(section.title), HEADING),
            Paragraph(escape(section.meaning), NOTE),
        ]
        story.append(KeepTogether([*parts, _table(section)] if section.rows else parts))
    margins = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    SimpleDocTemplate(file, pagesize=A4, title=title, **margins).build(story)


def _table(section: Section) -> Table:
    if section.header[-1] == "Meaning":
        shares, to_the_right = [0.28, 0.14, 0.58], [False, True, False]
    else:
        others = len(section.header) - 1
        shares, to_the_right = [0.2, *[0.8 / others] * others], [False, *[True] * others]

    def line(cells: Sequence[Cell], style: ParagraphStyle) -> list[Paragraph]:
        right = ParagraphStyle("right", style, alignment=2)
        pairs = zip(cells, to_the_right, strict=True)
        return [Paragraph(escape(_text(cell)), right if flush else style) for cell, flush in pairs]

    return Table(
        [line(section.header, NOTE), *(line(row, TEXT) for row in section.rows)],
        colWidths=[share * WIDTH for share in shares],
        repeatRows=1,
        style=[
            ("LINEBELOW", (0, 0), (-1, -1), 0.5, LINE),
            ("VALIGN", (0, 1), (-1, -1), "TOP"),
            ("LEFTPADDING", (0, 0), (0, -1), 0),
        ],
    )


def _text(cell: Cell) -> str:
    return MISSING if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell)
