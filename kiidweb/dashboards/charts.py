"""The charts of the home page, of the overview and of a taxonomy's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from urllib.parse import quote

from django.utils import timezone
from django.utils.text import Truncator

from classifier.scores import reliability
from kiidweb.core.charts import Chart
from kiidweb.core.links import link
from kiidweb.dashboards.colours import DECIDER_COLOURS
from kiidweb.dashboards.selectors.activity import THROUGHPUT_DAYS, OverrulingRate, Throughput
from kiidweb.dashboards.selectors.attention import SMALL_CLASS
from kiidweb.dashboards.selectors.batch_history import BatchHistory
from kiidweb.dashboards.selectors.coverage import Coverage
from kiidweb.dashboards.selectors.deciders import DECIDERS
from kiidweb.dashboards.selectors.trend import Trend
from kiidweb.dashboards.wording import counted
from kiidweb.runs.selectors.grades import Grade

ACCENT, SOFT = {"color": "var(--accent)"}, {"color": "var(--ink-soft)"}
DAYS = {"type": "date", "tickformat": "%e %b", "showgrid": False}
SHARES = {"tickformat": ".0%", "rangemode": "tozero"}
HOVER = "%{hovertext}<extra></extra>"


def progress_chart(progress: BatchHistory) -> Chart:
    tally, (today, done) = progress.tally, progress.done_by_day[-1]
    first_day, last_day = progress.span
    hover = {"hovertemplate": "%{x|%e %b %Y}: %{y:,.0f} funds<extra></extra>"}

    def line(name: str, points: Sequence[tuple[date, float]], **style: object) -> dict[str, object]:
        days, funds = zip(*points, strict=True)
        return {"name": name, "x": [day.isoformat() for day in days], "y": funds, **hover, **style}

    on_schedule = line(
        "Needed to be on time",
        progress.needed,
        mode="lines",
        line={**SOFT, "dash": "dot", "width": 1.5},
    )
    so_far = line(
        "Done",
        progress.done_by_day,
        mode="lines+markers" if len(progress.done_by_day) < 3 else "lines",
        line={**ACCENT, "width": 2.5},
        fill="tozeroy",
        fillcolor="var(--accent-wash)",
        cliponaxis=False,
    )
    traces = [so_far, on_schedule]
    if progress.forecast:
        dashed = {"color": "var(--right)" if tally.on_time else "var(--far)", "dash": "dash"}
        traces.append(
            line("At this pace", [(today, done), progress.forecast], mode="lines", line=dashed)
        )
    due = {"x0": tally.batch.due.isoformat(), "x1": tally.batch.due.isoformat(), "y0": 0, "y1": 1}
    layout = {
        "xaxis": {**DAYS, "range": [first_day.isoformat(), last_day.isoformat()], "nticks": 6},
        "yaxis": {"range": [0, 1.05 * tally.total], "tickformat": ",d", "nticks": 5},
        "shapes": [{"type": "line", "yref": "paper", **due, "line": {**SOFT, "width": 1}}],
        "annotations": [
            {"x": due["x0"], "y": 0, "text": "Due ", "showarrow": False}
            | {"xanchor": "right", "yanchor": "bottom"}
        ],
    }
    note = f"{tally.done:,} of {counted(tally.total, 'fund')} done."
    return Chart(f"{tally.batch}: progress to the due date", traces, layout, 230, note)


def deciders_chart(months: Mapping[date, Counter[str]], language: str) -> Chart:
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": [f"{month:%b %Y}" for month in months],
            "y": [counts[source] for counts in months.values()],
            "customdata": [
                link("dashboards:answers", month=f"{month:%Y-%m}", source=source, language=language)
                for month in months
            ],
            "marker": {
                "color": DECIDER_COLOURS[source],
                "line": {"color": "var(--surface)", "width": 1},
            },
            "hovertemplate": f"%{{x}}<br>{name}: %{{y:,}} answers<extra></extra>",
        }
        for source, name in DECIDERS.items()
        if any(counts[source] for counts in months.values())
    ]
    layout = {
        "barmode": "stack",
        "bargap": 0.4,
        "showlegend": True,
        "legend": {"traceorder": "normal"},
        "xaxis": {"type": "category"},
        "yaxis": {"tickformat": ",d", "nticks": 5},
    }
    note = (
        "Each fund’s current answer in each taxonomy, counted in the month when it was given. "
        "“Not applicable” from a condition is not counted."
    )
    return Chart("Who decided, month by month", bars, layout, 320, note)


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
    note = "A fund is finished when an analyst gives its last missing answer."
    return Chart("Funds finished each day", [bars], {"xaxis": DAYS}, 320, note)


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
    note = f"Labels from people and files. A class with under {SMALL_CLASS} funds is hard to learn."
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
    note = (
        "Below the dotted line, the model is surer than it should be. On average, its confidence "
        f"is off by {gap} percentage points."
    )
    return Chart("Can the confidence shown be trusted?", [ideal, curve], layout, 260, note)


def overruling_chart(days: Sequence[OverrulingRate], coverage: Coverage) -> Chart:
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
    note = "Analysts see the hardest funds first, so this is higher than the model's error rate."
    return Chart("How often analysts overrule the model", [line], layout, 260, note)


def trend_chart(trend: Trend) -> Chart:
    line = {
        "x": list(range(len(trend.points))),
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
    ticks = range(0, len(trend.points), 1 + len(trend.points) // 6)
    names = [f"Run {trend.points[place].run}" for place in ticks]
    layout = {
        "xaxis": {"showgrid": False, "tickvals": ticks, "ticktext": names},
        "yaxis": {"tickformat": ".1%"},
    }
    note = "Each was scored when it was trained, on the test funds of that day, in all languages."
    return Chart("How often each active model was right", [line], layout, 260, note)
