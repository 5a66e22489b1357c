from collections.abc import Mapping, Sequence
from typing import Any

from kiidweb.core.charts import Chart, series_colour

STYLES = {"training": ("solid", "circle"), "validation": ("dot", "circle-open")}


def loss_chart(curves: Sequence[Mapping[str, Any]], title: str = "Loss by epoch") -> Chart:
    """Return a chart of the loss `curves` in a run's details, which may still be growing."""
    traces = []
    for index, curve in enumerate(curves):
        colour = series_colour(index)
        family = {"type": "scatter", "name": curve["name"], "legendgroup": curve["name"]}
        if steps := curve.get("steps"):
            epochs, losses = zip(*steps, strict=True)
            faint = {"line": {"color": colour, "width": 1}, "opacity": 0.4, "mode": "lines"}
            shown = {"showlegend": False, "hoverinfo": "skip"}
            traces.append({**family, **faint, **shown, "x": epochs, "y": losses})
        for fold, (dash, symbol) in STYLES.items():
            traces.append(
                {
                    **family,
                    "x": range(1, len(curve[fold]) + 1),
                    "y": curve[fold],
                    "mode": "lines+markers",
                    "line": {"color": colour, "dash": dash},
                    "marker": {"symbol": symbol},
                    "showlegend": fold == "training" and len(curves) > 1,
                    "hovertemplate": f"Epoch %{{x}}: {fold} loss %{{y:.3f}}",
                }
            )
    layout = {
        "xaxis": {"title": {"text": "Epoch"}, "rangemode": "tozero"},
        "yaxis": {"title": {"text": "Loss"}, "rangemode": "tozero"},
    }
    return Chart(
        title,
        traces,
        layout,
        note=(
            "Loss measures the model's errors, so lower is better. Filled dots are the loss on the "
            "training funds after each epoch, and open dots that on the validation funds. The "
            "faint line shows the training loss within each epoch."
        ),
    )
