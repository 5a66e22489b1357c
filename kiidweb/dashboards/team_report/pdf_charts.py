"""The report's charts, as vector drawings."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta

from matplotlib.ticker import MaxNLocator
from reportlab.graphics.charts.axes import YValueAxis
from reportlab.graphics.charts.barcharts import VerticalBarChart
from reportlab.graphics.charts.lineplots import LinePlot
from reportlab.graphics.shapes import Drawing, Rect, String
from reportlab.graphics.widgetbase import Widget
from reportlab.lib.colors import Color, HexColor, white
from reportlab.pdfbase.pdfmetrics import stringWidth

from classifier.scores import Scores
from kiidweb.core.pdf import ACCENT, LINE, SOFT, WIDTH
from kiidweb.dashboards.colours import DECIDER_COLOURS, SCORE_COLOURS
from kiidweb.dashboards.selectors.batch_history import BatchHistory
from kiidweb.dashboards.selectors.deciders import DECIDERS

RIGHT, NEAR, FAR = map(HexColor, SCORE_COLOURS.values())
FONT, FONT_SIZE = "Plain", 7
HEIGHT, LEFT, BOTTOM, LEGEND_HEIGHT = 150, 42, 16, 22


def legend(colours: Mapping[str, Color], height: float = 12) -> Drawing:
    """A drawing with a line of keys along its top. A chart can be added under them."""
    drawing, left, base = Drawing(WIDTH, height), 0.0, height - 9
    for name, colour in colours.items():
        drawing.add(Rect(left, base - 0.5, 6.5, 6.5, fillColor=colour, strokeColor=None))
        drawing.add(
            String(left + 10, base, name, fontName=FONT, fontSize=FONT_SIZE, fillColor=SOFT)
        )
        left += stringWidth(name, FONT, FONT_SIZE) + 24
    return drawing


def score_legend() -> Drawing:
    return legend(dict(zip(SCORE_COLOURS, (RIGHT, NEAR, FAR), strict=True)))


def score_bar(scores: Scores, width: float) -> Drawing:
    drawing, left = Drawing(width, 9), 0.0
    parts = scores.accuracy, scores.near_miss_rate, scores.far_error_rate
    for part, colour in zip(parts, (RIGHT, NEAR, FAR), strict=True):
        drawing.add(
            Rect(left, 0, part * width, 9, fillColor=colour, strokeColor=white, strokeWidth=0.4)
        )
        left += part * width
    return drawing


def progress_chart(history: BatchHistory) -> Drawing:
    first, last = history.span
    lines = {
        "Done": (history.done_by_day, ACCENT),
        "Needed by the due date": (history.needed, SOFT),
    }
    if history.forecast:
        colour = RIGHT if history.tally.on_time else FAR
        lines["At this pace"] = [history.done_by_day[-1], history.forecast], colour

    plot = LinePlot()
    plot.data = [
        [((day - first).days, funds) for day, funds in points] for points, _ in lines.values()
    ]
    for place, (_, colour) in enumerate(lines.values()):
        line = plot.lines[place]
        line.strokeColor, line.strokeWidth = colour, 1 if place else 2
        line.strokeDashArray = (3, 3) if place else None
    across, days = plot.xValueAxis, (last - first).days
    across.valueMin, across.valueMax, across.valueStep = 0, days, 1 + days // 7
    across.labelTextFormat = lambda offset: _short_date(first + timedelta(offset))
    return _framed(
        plot, across, plot.yValueAxis, history.tally.total, {n: c for n, (_, c) in lines.items()}
    )


def deciders_chart(months: Mapping[date, Counter[str]]) -> Drawing:
    bars = VerticalBarChart()
    bars.data = [[counts[source] for counts in months.values()] for source in DECIDERS]
    bars.categoryAxis.style, bars.groupSpacing = "stacked", 8
    bars.categoryAxis.categoryNames = [f"{month:%b %Y}" for month in months]
    colours = {name: HexColor(DECIDER_COLOURS[source]) for source, name in DECIDERS.items()}
    for place, colour in enumerate(colours.values()):
        bars.bars[place].fillColor, bars.bars[place].strokeColor = colour, None
    highest = max(counts.total() for counts in months.values())
    return _framed(bars, bars.categoryAxis, bars.valueAxis, highest, colours)


def _framed(
    chart: Widget, across: Widget, up: YValueAxis, highest: int, colours: Mapping[str, Color]
) -> Drawing:
    """Place a chart under its legend, with light axes and a scale of whole numbers from zero."""
    chart.x, chart.y = LEFT, BOTTOM
    chart.width, chart.height = WIDTH - LEFT - 12, HEIGHT - BOTTOM - LEGEND_HEIGHT
    for axis in (across, up):
        axis.labels.fontName, axis.labels.fontSize, axis.labels.fillColor = FONT, FONT_SIZE, SOFT
        axis.strokeColor, axis.visibleTicks = LINE, False
    up.valueSteps = list(MaxNLocator(5, integer=True, steps=[1, 2, 5]).tick_values(0, highest))
    up.valueMin, up.valueMax, up.labelTextFormat = 0, up.valueSteps[-1], "{:,.0f}".format
    up.visibleAxis, up.visibleGrid, up.gridStrokeColor, up.gridStrokeWidth = False, True, LINE, 0.5
    drawing = legend(colours, HEIGHT)
    drawing.add(chart)
    return drawing


def _short_date(day: date) -> str:
    return f"{day.day} {day:%b}"
