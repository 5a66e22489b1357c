"""How the share of test funds that are right has changed from one model to the next."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from kiidweb.taxonomy.models import Taxonomy

MOST_POINTS = 24
SMALLEST_RANGE = 0.1
"""The least height that a sparkline spans, so that a tiny change does not look like a large one."""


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
        """The difference between the two shares as they are shown, to a tenth of a point."""
        return round(self.points[-1].right, 3) - round(self.points[0].right, 3)

    def ending_at(self, right: float) -> "Trend":
        """Return the trend with today's score for the active model, not its score at training."""
        return Trend([*self.points[:-1], self.points[-1]._replace(right=right)])

    @property
    def is_back_at_first(self) -> bool:
        return self.points[-1].run == self.points[0].run

    @property
    def sparkline(self) -> str:
        """The points of an SVG polyline, in a box of 80 by 20."""
        values = np.array([point.right for point in self.points])
        middle, extent = (values.max() + values.min()) / 2, max(np.ptp(values), SMALLEST_RANGE)
        across, down = np.linspace(1, 79, len(values)), 10 - 18 * (values - middle) / extent
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))


def trend_of(taxonomy: Taxonomy) -> Trend | None:
    """Return the trend over the models that have been active, thinned to an even spread.

    They are ordered by run, because `activated_at` changes when a model is activated again.
    """
    served = taxonomy.fits.filter(activated_at__isnull=False, trained=True, scores__has_key="test")
    ids = list(served.order_by("run_id").values_list("pk", flat=True))
    if len(ids) < 2:
        return None
    chosen = [ids[int(place)] for place in np.linspace(0, len(ids) - 1, MOST_POINTS)]
    rows = served.filter(Q(pk__in=chosen) | Q(is_active=True)).order_by("run_id")
    points, active = [], None
    for run, recipe, is_active, scores in rows.values_list(
        "run", "run__recipe", "is_active", "scores__intervals"
    ):
        points.append(Point(run, recipe, scores["accuracy"]["value"], scores["macro_f1"]["value"]))
        active = points[-1] if is_active else active
    # After going back to an older model, the line ends with that model again.
    return Trend([*points, active] if active and active != points[-1] else points)
