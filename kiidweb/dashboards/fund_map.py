"""A PCA map of the funds, as the active model sees them."""

import numpy as np
from django.urls import reverse
from django.utils.text import Truncator
from numpy.typing import NDArray

from classifier.dataset import Probabilities
from classifier.held_out import HeldOut
from kiidweb.core.charts import Chart, series_colour
from kiidweb.corpus.models import Fund
from kiidweb.taxonomy.rules import Rules

MOST_POINTS = 10_000


def map_chart(held_out: HeldOut, rules: Rules) -> Chart:
    shown = held_out.take(_sample(held_out.truth))
    places = principal_components(shown.probabilities).round(2)
    funds = {pk: rest for pk, *rest in Fund.objects.values_list("pk", "name", "house")}
    # Reversing a path for each fund would take longer than all the rest.
    before, after = reverse("funds:fund", args=[0]).rsplit("0", 1)
    names = [str(rules.resolve(key)) for key in held_out.classes]

    traces = []
    by_size = np.argsort(-np.bincount(shown.truth), kind="stable")
    for rank, index in enumerate(by_size[: len(np.unique(shown.truth))].tolist()):
        rows = shown.truth == index
        ids, guesses = shown.ids[rows].tolist(), shown.predicted[rows].tolist()
        traces.append(
            {
                # WebGL would need `unsafe-eval`, and a graphics card that remote desktops lack.
                "type": "scatter",
                "mode": "markers",
                "name": f"{Truncator(names[index]).chars(40)} ({len(ids):,})",
                "x": places[rows, 0],
                "y": places[rows, 1],
                "marker": {"color": series_colour(rank), "size": 5 if len(shown) > 1000 else 8},
                "hovertext": [
                    "\n".join([*filter(None, funds.get(pk, ())), f"Label: {names[index]}"])
                    + f"\nModel: {names[guess]}" * (guess != index)
                    for pk, guess in zip(ids, guesses, strict=True)
                ],
                "hoverinfo": "text",
                "customdata": [f"{before}{pk}{after}" for pk in ids],
            }
        )
    axis = {"showticklabels": False, "showgrid": False}
    layout = {
        "dragmode": "zoom",
        "showlegend": True,
        "xaxis": axis,
        "yaxis": axis,
        "legend": {
            "orientation": "v",
            "x": 1,
            "y": 0.95,
            "yanchor": "top",
            "itemsizing": "constant",
        },
    }
    count = f"{len(shown):,}" + f" of {len(held_out):,}" * (len(shown) < len(held_out))
    note = "Click a fund to open it. Drag to zoom. Double-click a class to see it alone."
    return Chart(f"{count} labelled funds, coloured by label", traces, layout, 640, note)


def principal_components(probabilities: Probabilities) -> NDArray[np.float64]:
    """Each fund's place on the two directions in which the model's log-odds vary most.

    Two classes give one direction only, and funds are then spread along the other at random.
    """
    learned = probabilities[:, probabilities.any(axis=0)].astype(float)
    # A small class that only some folds learned must not set those folds apart.
    least = learned.min(axis=1, keepdims=True, where=learned > 0, initial=1)
    odds = np.log(np.maximum(learned, least))
    odds -= odds.mean(axis=1, keepdims=True)
    odds -= odds.mean(axis=0)
    _, directions = np.linalg.eigh(odds.T @ odds)
    places = np.random.default_rng(0).normal(size=(len(odds), 2))
    for axis in range(min(2, odds.shape[1] - 1)):
        places[:, axis] = odds @ directions[:, -1 - axis]
    return places


def _sample(truth: NDArray[np.int64]) -> NDArray[np.int64]:
    """At most MOST_POINTS rows. The largest classes are thinned first."""
    shuffled = np.random.default_rng(0).permutation(len(truth))
    turn = np.empty(len(truth), dtype=np.int64)
    for index in np.unique(truth):
        rows = shuffled[truth[shuffled] == index]
        turn[rows] = np.arange(len(rows))
    return np.sort(np.argsort(turn, kind="stable")[:MOST_POINTS])
