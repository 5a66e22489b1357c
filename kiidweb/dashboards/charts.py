"""The charts of the overview and of a taxonomy's page."""

from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import quote

from django.utils import timezone
from django.utils.text import Truncator

from classifier.scores import reliability
from kiidweb.core.charts import Chart
from kiidweb.core.links import link
from kiidweb.dashboards.selectors.activity import THROUGHPUT_DAYS, Overruling, Throughput
from kiidweb.dashboards.selectors.attention import SMALL_CLASS
from kiidweb.dashboards.selectors.coverage import Coverage
from kiidweb.dashboards.selectors.trend import Trend
from kiidweb.runs.selectors.grades import Grade

ACCENT, SOFT = {"color": "var(--accent)"}, {"color": "var(--ink-soft)"}
DAYS = {"type": "date", "tickformat": "%e %b", "showgrid": False}
SHARES = {"tickformat": ".0%", "rangemode": "tozero"}
HOVER = "%{hovertext}<extra></extra>"


def throughput_chart(throughput: Throughput, language: str) -> Chart:
    days = [timezone.localdate() - timedelta(ago) for ago in range(THROUGHPUT_DAYS + 1)]
    bars = {
        "type": "bar",
        "x": [day.isoformat() for day in days],
        "y": [throughput.by_day.get(day, 0) for day in days],
        "customdata": [link("dashboards:decisions", day=day, language=language) for day in days],
        "marker": ACCENT,
        "hovertemplate": "%{x}: %{y:,} funds<extra></extra>",
    }
    return Chart("Funds finished each day", [bars], {"xaxis": DAYS}, height=200)


def class_sizes_chart(coverage: Coverage) -> Chart:
    rules = coverage.taxonomy.rules
    given = (c for c in rules.classes if coverage.sizes[c.key] or c in rules.to_learn)
    classes = sorted(given, key=lambda c: coverage.sizes[c.key])
    sizes, places = [coverage.sizes[c.key] for c in classes], range(len(classes))
    trusted = f"{coverage.url}&source=trusted"
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": sizes,
        "y": places,
        "text": [f"{size:,}" for size in sizes],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [f"{c.name}: {size:,}" for c, size in zip(classes, sizes, strict=True)],
        "hovertemplate": HOVER,
        "customdata": [f"{trusted}&label={quote(c.key, safe='')}" for c in classes],
        "marker": ACCENT,
    }
    names = [Truncator(c.name).chars(28) + " " for c in classes]
    layout = {
        "xaxis": {"visible": False},
        "yaxis": {"tickvals": places, "ticktext": names, "showgrid": False},
        "margin": {"r": 40},
        # A click anywhere along a row then opens its class, however short the bar.
        "hovermode": "y",
    }
    note = f"Labels from people and imports. A class is hard to learn from under {SMALL_CLASS}."
    return Chart("Funds in each class", [bars], layout, 40 + 27 * len(classes), note)


def reliability_chart(grade: Grade) -> Chart:
    bins = reliability(grade.test.confidence, grade.test.correct)
    dotted = {**SOFT, "dash": "dot", "width": 1}
    ideal = {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": dotted, "hoverinfo": "skip"}
    curve = {
        "x": [b.confidence for b in bins],
        "y": [b.accuracy for b in bins],
        "mode": "lines+markers",
        "line": ACCENT,
        "marker": {"size": [6 + 14 * (b.count / grade.funds) ** 0.5 for b in bins], "opacity": 1},
        "cliponaxis": False,
        "hovertext": [
            f"{b.count:,} funds\n{b.confidence:.0%} sure, {b.accuracy:.0%} right" for b in bins
        ],
        "hovertemplate": HOVER,
        "customdata": [
            grade.url_of(above=round(100 * b.low), up_to=round(100 * b.high)) for b in bins
        ],
    }
    layout = {
        "showlegend": False,
        "xaxis": {**SHARES, "range": [0, 1.02], "title": {"text": "How sure"}},
        "yaxis": {**SHARES, "range": [0, 1.02], "title": {"text": "Right"}},
    }
    gap = f"{100 * grade.calibration_error:.1f}"
    note = f"Below the dotted line it is too sure. The mean gap is {gap} points."
    return Chart("Is the model as right as it is sure?", [ideal, curve], layout, 260, note)


def overruling_chart(days: Sequence[Overruling], coverage: Coverage) -> Chart:
    scope = {"taxonomy": coverage.taxonomy.pk, "language": coverage.language, "overruled": "on"}
    line = {
        "x": [d.day.isoformat() for d in days],
        "y": [d.overruled / d.shown for d in days],
        "mode": "lines+markers",
        "line": ACCENT,
        "cliponaxis": False,
        "hovertext": [f"{d.day:%d %b}: {d.overruled:,} of {d.shown:,} suggestions" for d in days],
        "hovertemplate": HOVER,
        "customdata": [link("dashboards:decisions", day=d.day, **scope) for d in days],
    }
    span = [days[0].day - timedelta(4), days[-1].day + timedelta(1)]
    layout = {"xaxis": {**DAYS, "range": [day.isoformat() for day in span]}, "yaxis": SHARES}
    note = "The least sure funds are reviewed first, so this runs above the error rate."
    return Chart("How often analysts overrule the model", [line], layout, 260, note)


def trend_chart(trend: Trend) -> Chart:
    line = {
        "x": [f"Run {point.run}" for point in trend.points],
        "y": [point.right for point in trend.points],
        "mode": "lines+markers",
        "line": ACCENT,
        "hovertext": [
            f"Run {p.run} ({p.recipe})\n{p.right:.1%} right, macro-F1 {p.macro_f1:.3f}"
            for p in trend.points
        ],
        "hovertemplate": HOVER,
        "customdata": [link("dashboards:run", point.run) for point in trend.points],
    }
    layout = {"xaxis": {"showgrid": False, "nticks": 6}, "yaxis": {"tickformat": ".1%"}}
    note = "Each on the test funds and classes of its day, in all languages."
    return Chart("How often each active model was right", [line], layout, 260, note)
