"""A batch's two maps, drawn from what was stored when it was measured."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.urls import reverse

from kiidweb.augments.models import DRAWN_PER_CLASS, AugmentBatch, SampleStatus, StoredSample
from kiidweb.augments.selectors.samples import current_name
from kiidweb.core.charts import Chart, series_colour

_AXES = {
    "xaxis": {"showticklabels": False, "showgrid": False},
    "yaxis": {"showticklabels": False, "showgrid": False},
    "legend": {"y": 0, "yanchor": "top"},
}
_OUTLINE = {"color": "var(--ink)", "width": 1}
_SYMBOLS: dict[str, str] = {SampleStatus.REJECTED: "triangle-up-open"}


def sample_map(batch: AugmentBatch) -> Chart:
    rules = batch.taxonomy.rules
    samples = defaultdict(list)
    for sample in batch.samples.only("batch", "category", "point", "status", "similarity", "flags"):
        if sample.point:
            samples[current_name(rules, sample.category)].append(sample)

    colours = _colours(batch)
    funds, triangles, centres = [], [], []
    for label, drawn, in_legend in _drawn_classes(batch):
        links = [reverse("funds:fund", args=[fund_id]) for fund_id, *_ in drawn["funds"]]
        dots = {"color": colours[label], "size": 5, "opacity": 0.45}
        funds.append(_trace(label, [f[1:] for f in drawn["funds"]], dots, customdata=links))
        cross = {"color": colours[label], "size": 14, "symbol": "x", "line": _OUTLINE}
        centres.append(_trace(label, [drawn["before"]], cross, showlegend=in_legend))
    for label, own in samples.items():
        symbols = [_SYMBOLS.get(sample.status, "triangle-up") for sample in own]
        marker = {"color": colours.get(label, "var(--ink-soft)"), "size": 9, "symbol": symbols}
        trace = _trace(label, [sample.point for sample in own], marker)
        trace["customdata"] = [sample.get_absolute_url() for sample in own]
        triangles.append(trace | {"hovertext": [f"{label}\n{_describe(s)}" for s in own]})
    return Chart(
        "Where the invented funds lie among the real ones"
        if batch.invents
        else "Good samples lie close to the real funds of their own class",
        [*funds, *triangles, *centres],
        {**_AXES, "dragmode": "lasso"},
        height=540,
        note=(
            f"Circles are real funds (up to {DRAWN_PER_CLASS} per class), triangles are samples "
            "(hollow if rejected), and crosses are class centres. Click a point to open it, or "
            "draw around samples to approve or reject them together."
        ),
    )


def centroid_map(batch: AugmentBatch) -> Chart:
    colours = _colours(batch)
    traces = [
        _trace(
            label,
            [drawn["before"], drawn["after"]],
            {"color": colours[label], "size": [12, 9], "symbol": ["x-open", "circle"]},
            mode="lines+markers",
            line={"color": colours[label]},
            showlegend=in_legend,
        )
        for label, drawn, in_legend in _drawn_classes(batch)
    ]
    title = "How each class's centre moves when the samples are added"
    note = (
        "Each centre moves from the cross to the dot. A short move means that the samples "
        "resemble the real funds."
    )
    return Chart(title, traces, _AXES, height=380, note=note)


def _drawn_classes(batch: AugmentBatch) -> Iterator[tuple[str, dict[str, Any], bool]]:
    """Yield each measured class's name of today, its points, and whether the legend lists it.

    Classes that have been merged since share one name, which the legend lists once.
    """
    listed = set()
    for measured_as, drawn in batch.projection.items():
        label = current_name(batch.taxonomy.rules, measured_as)
        yield label, drawn, label not in listed
        listed.add(label)


def _colours(batch: AugmentBatch) -> dict[str, str]:
    labels = sorted({label for label, _, _ in _drawn_classes(batch)})
    return {label: series_colour(i) for i, label in enumerate(labels)}


def _trace(
    label: str, points: list[list[float]], marker: dict[str, Any], **more: Any
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label,
        "legendgroup": label,
        "showlegend": False,
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "marker": marker,
        "hovertext": label,
        "hoverinfo": "text",
        **more,
    }


def _describe(sample: StoredSample) -> str:
    facts = [sample.get_status_display(), *sample.flags]
    if sample.similarity is not None:
        facts.insert(1, f"{sample.similarity:.0%} similar to its source")
    return f"{sample}: {', '.join(facts)}"
