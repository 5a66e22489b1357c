"""Which suggestions are safe to accept unseen, given a promise of how many will be right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, expit, logit
from sklearn.linear_model import LogisticRegression

from classifier.dataset import Indices, Mask

HARDER = 1.9
"""The promise must survive houses on which the model errs this many times as often."""
CERTAINTY = 0.95
LEAST_CHANCE = 0.8
"""However much room easy funds leave in the promise, it is not spent on doubtful ones."""
OWN_SLOPE = 0.3
FEWEST_SUGGESTIONS = 20
FEWEST_HOUSES = 3


@dataclass(frozen=True)
class Thresholds:
    """How sure the model must be of each class, and what that did on the held-out funds."""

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
    probabilities: NDArray[np.floating], truth: Indices, groups: Indices, precision: float
) -> Thresholds:
    """The thresholds that clear the most held-out suggestions and still keep the promise.

    90% sure does not mean the same for every class. So suggestions are ranked by their chance of
    being right, given both their class and their confidence, and that ranking is cut once.
    """
    n_classes = probabilities.shape[1]
    predicted = probabilities.argmax(axis=1)
    right = predicted == truth
    proven = _proven_classes(predicted, groups, n_classes)
    by_class = np.full(n_classes, np.inf)
    if not proven.any():
        return Thresholds(by_class, len(truth), 0, 0)

    confidence = probabilities.max(axis=1).astype(np.float64)
    odds = logit(confidence.clip(1e-6, 1 - 1e-6))
    slopes, offsets = _fit_chances(odds, predicted, right, n_classes)
    chance = slopes[predicted] * odds + offsets[predicted]
    candidates = np.flatnonzero(proven[predicted] & (chance >= logit(LEAST_CHANCE)))
    ranked = candidates[np.argsort(-chance[candidates])]
    # A threshold cannot part two suggestions that are equally sure.
    cuts = np.flatnonzero(np.diff(chance[ranked], append=-np.inf) < 0)
    cuts = cuts[_keeps_promise(np.cumsum(~right[ranked])[cuts], cuts + 1, precision)]
    if len(cuts):
        lowest = chance[ranked[cuts[-1]]] - 1e-9
        by_class[proven] = expit((lowest - offsets[proven]) / slopes[proven])
        # Nothing was seen of how right a class is below its least sure suggestion.
        for category in np.flatnonzero(proven):
            by_class[category] = max(by_class[category], confidence[predicted == category].min())
    cleared = confidence >= by_class[predicted]
    return Thresholds(by_class, len(truth), int(cleared.sum()), int(right[cleared].sum()))


def _proven_classes(predicted: Indices, groups: Indices, n_classes: int) -> Mask:
    suggestions = np.bincount(predicted, minlength=n_classes)
    houses = np.bincount(np.unique([predicted, groups], axis=1)[0], minlength=n_classes)
    return (suggestions >= FEWEST_SUGGESTIONS) & (houses >= FEWEST_HOUSES)


def _fit_chances(
    odds: NDArray[np.float64], predicted: Indices, right: Mask, n_classes: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The log-odds of being right, as a line through the model's own: a slope and offset per class.

    The penalty pulls each class's line towards a common one, which matters for small classes.
    """
    if right.all() or not right.any():
        return np.ones(n_classes), np.zeros(n_classes)
    is_class = np.eye(n_classes)[predicted]
    features = np.column_stack([odds, OWN_SLOPE * odds[:, None] * is_class, is_class])
    fitted = LogisticRegression(max_iter=1000).fit(features, right)
    common, own, offsets = np.split(fitted.coef_[0], [1, 1 + n_classes])
    return (common + OWN_SLOPE * own).clip(min=0.01), offsets + fitted.intercept_[0]


def _keeps_promise(errors: Indices, cleared: Indices, precision: float) -> Mask:
    """On harder houses, and even if few funds were judged and they were lucky."""
    at_worst = betaincinv(errors + 1, cleared - errors, CERTAINTY)
    return np.maximum(HARDER * errors / cleared, at_worst) <= 1 - precision
