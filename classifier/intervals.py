"""95% bootstrap intervals. Houses are resampled, as one house's funds tend to fail together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # Loads a part only when it is used.
from numpy.typing import NDArray

from classifier.remembering import remembered
from classifier.scores import (
    Adjacency,
    Classes,
    Floats,
    Members,
    forgive_near_misses,
    macro_average,
    share,
)

RESAMPLES = 1000
AT_ONCE = 250

Measure = Callable[[Floats], dict[str, Floats]]
"""Maps how often each house was drawn (resamples × houses) to each score in each resample."""


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    @property
    def within_noise(self) -> bool:
        """For a difference: whether its interval includes zero, so that it may be chance."""
        return self.low <= 0 <= self.high


@remembered  # Pages ask again after every save, though few saves change a test fund's label.
def intervals(
    truth: Classes,
    predicted: Classes,
    adjacent: Adjacency,
    groups: NDArray,
    members: Members | None = None,
) -> dict[str, Interval]:
    """Intervals of accuracy, soft_accuracy, macro_f1, soft_macro_f1 and far_error_rate."""
    names, house = np.unique(groups, return_inverse=True)
    return _resample(_measure(truth, predicted, adjacent, house, members), len(names), lowest=0.0)


def paired_intervals(
    truth: Classes,
    baseline: Classes,
    candidate: Classes,
    adjacent: Adjacency,
    groups: NDArray,
    members: Members | None = None,
) -> dict[str, Interval]:
    """Intervals of the candidate's scores minus the baseline's, both on the same resamples."""
    names, house = np.unique(groups, return_inverse=True)
    before = _measure(truth, baseline, adjacent, house, members)
    after = _measure(truth, candidate, adjacent, house, members)

    def difference(weights: Floats) -> dict[str, Floats]:
        base = before(weights)
        return {name: values - base[name] for name, values in after(weights).items()}

    return _resample(difference, len(names), lowest=-1.0)


def _measure(
    truth: Classes, predicted: Classes, adjacent: Adjacency, house: Classes, members: Members | None
) -> Measure:
    has = np.eye(len(adjacent), dtype=bool) if members is None else members

    def tally(counted: NDArray[np.bool_]) -> Floats:
        """Sum an array with a row per fund into one with a row per house."""
        table = np.zeros((house.max(initial=-1) + 1, *counted.shape[1:]))
        rows, *columns = np.nonzero(counted)
        np.add.at(table, (house[rows], *columns), 1)
        return table

    forgiven = forgive_near_misses(truth, predicted, adjacent)
    funds, sizes = tally(np.ones(len(truth), dtype=bool)), tally(has[truth])
    tallies = {
        prefix: (tally(guess == truth), tally(has[guess] & has[truth]), tally(has[guess]))
        for prefix, guess in (("", predicted), ("soft_", forgiven))
    }

    def measure(weights: Floats) -> dict[str, Floats]:
        support, scores = weights @ sizes, {}
        for prefix, (right, found, guessed) in tallies.items():
            hits, claimed = weights @ found, weights @ guessed
            scores[f"{prefix}accuracy"] = share(weights @ right, weights @ funds)
            scores[f"{prefix}macro_f1"] = macro_average(share(2 * hits, support + claimed), support)
        return scores | {"far_error_rate": 1 - scores["soft_accuracy"]}

    return measure


def _resample(measure: Measure, houses: int, lowest: float) -> dict[str, Interval]:
    observed = {name: float(values[0]) for name, values in measure(np.ones((1, houses))).items()}
    if houses < 2:
        return {name: Interval(value, lowest, 1.0) for name, value in observed.items()}

    random = np.random.default_rng(0)
    batches = [measure(_draw(random, houses)) for _ in range(RESAMPLES // AT_ONCE)]
    # Percentile intervals are too narrow with few houses, so they are widened by Student's t.
    widening = (
        np.sqrt(houses / (houses - 1))
        * scipy.special.stdtrit(houses - 1, 0.975)
        / scipy.special.ndtri(0.975)
    )
    found = {}
    for name, value in observed.items():
        ends = np.quantile([batch[name] for batch in batches], [0.025, 0.975])
        low, high = np.clip(value + widening * (ends - value), lowest, 1)
        found[name] = Interval(value, min(float(low), value), max(float(high), value))
    return found


def _draw(random: np.random.Generator, houses: int) -> Floats:
    """Return how often each house is drawn, in each of AT_ONCE resamples."""
    drawn = random.integers(houses, size=(AT_ONCE, houses)) + houses * np.arange(AT_ONCE)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
