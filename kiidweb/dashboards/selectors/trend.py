"""The share of test funds that is right, from run to run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kiidweb.taxonomy.models import Taxonomy

MOST_POINTS = 24
SMALLEST_RANGE = 0.1
"""Of a sparkline, so that a wobble in the third decimal does not look like a cliff."""


class Point(NamedTuple):
    run: int
    recipe: str
    right: float
    macro_f1: float


@dataclass(frozen=True)
class Trend:
    points: list[Point]

    @property
    def change(self) -> float:
        return self.points[-1].right - self.points[0].right

    @property
    def sparkline(self) -> str:
        """The points of an SVG polyline, in a box of 80 by 20."""
        values = np.array([point.right for point in self.points])
        middle, extent = (values.max() + values.min()) / 2, max(np.ptp(values), SMALLEST_RANGE)
        across, down = np.linspace(1, 79, len(values)), 10 - 18 * (values - middle) / extent
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))


def trend_of(taxonomy: Taxonomy) -> Trend | None:
    """The models that have made suggestions, spread evenly from the first to the present one."""
    served = taxonomy.fits.filter(activated_at__isnull=False, trained=True).order_by("activated_at")
    ids = list(served.values_list("pk", flat=True))
    chosen = [ids[int(place)] for place in np.linspace(0, len(ids) - 1, MOST_POINTS)] if ids else []
    rows = served.filter(pk__in=chosen).values_list("run", "run__recipe", "scores__intervals")
    points = [
        Point(run, recipe, found["accuracy"]["value"], found["macro_f1"]["value"])
        for run, recipe, found in rows
        if found
    ]
    return Trend(points) if len(points) > 1 else None
