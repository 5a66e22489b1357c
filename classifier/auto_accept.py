"""Choosing the suggestions that are safe to accept without review, for a target precision."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit, logit
from sklearn.linear_model import LogisticRegression

from classifier.dataset import Indices, Mask
from classifier.remembering import remembered

ERROR_SAFETY_FACTOR = 1.25
"""The target must still be met on funds where the model makes this many times as many errors."""
CERTAINTIES = {0.98: 0.8, 0.99: 0.9}
"""For each target precision, the confidence level of the upper bound on the error rate."""
LEAST_CHANCE = 0.8
"""A suggestion that is less likely than this to be right is never accepted, whatever the target."""
OWN_SLOPE = 0.3
FEWEST_SUGGESTIONS = 10
FEWEST_HOUSES = 3
FULL_VOTE = 15
"""Houses with this many decisions weigh the same. A house with fewer weighs less."""
MOST_CUTS = 1000

Counted = NDArray[np.number]


@dataclass(frozen=True)
class Thresholds:
    """The confidence needed to accept each class, and the result on the held-out funds.

    Of the `judged` funds, `cleared` reached their threshold, and `right` of those were correct.
    """

    by_class: NDArray[np.float64]
    """Infinite for a class that is never accepted."""
    judged: int
    cleared: int
    right: int

    @property
    def share(self) -> float:
        return self.cleared / max(self.judged, 1)

    @property
    def precision(self) -> float | None:
        return self.right / self.cleared if self.cleared else None

    def clears(self, predicted: Indices, confidence: NDArray[np.floating]) -> Mask:
        return confidence >= self.by_class[predicted]


def fit_thresholds(
    probabilities: NDArray[np.floating],
    truth: Indices,
    houses: Indices,
    precision: float,
    *,
    without_any_class: bool = True,
    wrongly_ruled: Mask | None = None,
) -> Thresholds:
    """Return the thresholds that accept the most held-out suggestions at the target precision.

    A confidence of 90% does not mean the same for every class. So suggestions are ranked by their
    chance of being right, given both their class and their confidence, and that ranking is cut at
    one point.

    Each row is a fund that has a real label. It is `wrongly_ruled` if an accepted answer in another
    taxonomy says that this one does not apply, which is an error whatever the thresholds are. With
    `without_any_class`, the target must still be met when any one class is left out.
    """
    n_classes, predicted = probabilities.shape[1], probabilities.argmax(axis=1)
    confidence = probabilities[np.arange(len(truth)), predicted].astype(np.float64)
    offered = np.ones(len(truth), dtype=bool) if wrongly_ruled is None else ~wrongly_ruled
    arrays = (predicted, confidence, truth, houses, offered)
    return _fit(*arrays, n_classes, precision, without_any_class)


@remembered  # Pages ask for the same thresholds often, and a large fit takes seconds.
def _fit(
    predicted: Indices,
    confidence: NDArray[np.float64],
    truth: Indices,
    houses: Indices,
    offered: Mask,
    n_classes: int,
    precision: float,
    without_any_class: bool,
) -> Thresholds:
    forced = int(np.sum(~offered))
    right = (predicted == truth) & offered
    proven = _proven_classes(predicted[offered], houses[offered], n_classes)
    best = Thresholds(np.full(n_classes, np.inf), len(truth), 0, 0)
    if not proven.any():
        return best

    odds = logit(confidence.clip(1e-6, 1 - 1e-6))
    slopes, offsets = _fit_chances(odds[offered], predicted[offered], right[offered], n_classes)
    chance = slopes[predicted] * odds + offsets[predicted]
    # Accept nothing below a class's least sure held-out suggestion, since that was never tested.
    least_sure = np.full(n_classes, np.inf)
    np.minimum.at(least_sure, predicted, confidence)
    record = _HeldOutSuggestions(
        truth, predicted, right, 1 / np.bincount(houses).clip(min=FULL_VOTE)[houses]
    )

    # If all classes together miss the target, the commonest class alone may still meet it.
    commonest = np.arange(n_classes) == np.bincount(predicted).argmax()
    for classes in (proven, proven & commonest):
        candidates = np.flatnonzero(offered & classes[predicted] & (chance >= logit(LEAST_CHANCE)))
        ranked = candidates[np.argsort(-chance[candidates])]
        # A threshold cannot separate two suggestions that are equally sure.
        cuts = np.flatnonzero(np.diff(chance[ranked], append=-np.inf) < 0)
        cuts = cuts[:: -1 - len(cuts) // MOST_CUTS]
        cuts = cuts[record.keeps(precision, ranked, cuts, without_any_class)]
        # Prefer cuts that meet the target even counting the wrongly ruled funds. If there is none,
        # accepting the safe suggestions is still better than accepting nothing.
        absorbs = (~right[ranked]).cumsum()[cuts] + forced <= (1 - precision) * (cuts + 1 + forced)
        cuts = cuts[absorbs] if absorbs.any() else cuts
        if len(cuts) and cuts[0] + 1 + forced > best.cleared:
            cleared = ranked[: cuts[0] + 1]
            thresholds = expit((chance[cleared[-1]] - 1e-9 - offsets) / slopes).clip(min=least_sure)
            by_class = np.where(classes, thresholds, np.inf)
            best = Thresholds(
                by_class, len(truth), len(cleared) + forced, int(right[cleared].sum())
            )
    return best


@dataclass(frozen=True)
class _HeldOutSuggestions:
    """Held-out suggestions with their labels. The `weights` of one house add up to 1 at most."""

    truth: Indices
    predicted: Indices
    right: Mask
    weights: NDArray[np.float64]

    def keeps(self, precision: float, rows: Indices, cuts: Indices, without_any: bool) -> Mask:
        """Return, for each cut, whether accepting `rows` up to it meets the target precision."""
        wrong, allowed = ~self.right[rows], 1 - precision
        upper_bound = partial(clopper_pearson_upper, certainty=certainty_for(precision))

        def totals(weights: NDArray[np.floating] | Mask) -> tuple[Counted, Counted]:
            return (wrong * weights).cumsum()[cuts], weights.cumsum()[cuts]

        errors, cleared = totals(np.ones(len(rows)))
        kept = np.maximum(ERROR_SAFETY_FACTOR * errors / cleared, upper_bound(errors, cleared))
        errors, cleared = totals(self.weights[rows])
        keeps = np.maximum(kept, errors / cleared) <= allowed
        for left_out in np.unique(self.predicted[rows]) if without_any else ():
            for classes in (self.truth, self.predicted):
                errors, cleared = totals(classes[rows] != left_out)
                # Fewer rows give a looser bound, so it may be twice the allowed error rate. The
                # bound is only there to reject a handful of rows that were right by luck.
                proven = (errors <= allowed * cleared) & (
                    upper_bound(errors, cleared) <= 2 * allowed
                )
                keeps &= proven | (cleared == 0)
        return keeps


def _proven_classes(predicted: Indices, houses: Indices, n_classes: int) -> Mask:
    """Return which classes have been suggested often enough, in enough houses, to be accepted."""
    suggestions = np.bincount(predicted, minlength=n_classes)
    pairs = np.flatnonzero(np.bincount(houses * n_classes + predicted))
    among = np.bincount(pairs % n_classes, minlength=n_classes)
    return (suggestions >= FEWEST_SUGGESTIONS) & (among >= FEWEST_HOUSES)


def _fit_chances(
    odds: NDArray[np.float64], predicted: Indices, right: Mask, n_classes: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Fit the log-odds of being right as a line in the model's log-odds, for each class.

    Returns the slopes and offsets. Regularisation pulls each class's line towards a common one,
    which matters for small classes.
    """
    if right.all() or not right.any():
        return np.ones(n_classes), np.zeros(n_classes)
    is_class = np.eye(n_classes)[predicted]
    features = np.column_stack([odds, OWN_SLOPE * odds[:, None] * is_class, is_class])
    fitted = LogisticRegression(max_iter=1000).fit(features, right)
    common, own, offsets = np.split(fitted.coef_[0], [1, 1 + n_classes])
    return (common + OWN_SLOPE * own).clip(min=0.01), offsets + fitted.intercept_[0]


def certainty_for(precision: float) -> float:
    return float(np.interp(precision, list(CERTAINTIES), list(CERTAINTIES.values())))


def clopper_pearson_upper(errors: Counted, cleared: Counted, certainty: float) -> Counted:
    """Return the one-sided Clopper-Pearson upper bound of the error rate."""
    return np.where(errors < cleared, betaincinv(errors + 1, cleared - errors, certainty), 1)
