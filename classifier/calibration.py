"""Turning a model's scores into calibrated probabilities."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from classifier.dataset import Indices, Probabilities

Logits = NDArray[np.floating]
"""A row per fund and a column per class; minus infinity for a class that was not learned."""


def probabilities(logits: Logits, temperature: float) -> Probabilities:
    return softmax(logits / temperature, axis=1).astype(np.float32)


def fit_temperature(logits: Logits, truth: Indices) -> float:
    """Return the temperature at which the top probability best predicts being right.

    The logits must be held out. As in Platt scaling, the targets are smoothed according to the
    number of rows, so that a handful of right answers cannot make a model certain.
    """
    if not len(truth):
        return 1.0
    doubt = 1 / (len(truth) + 2)
    right = np.where(logits.argmax(axis=1) == truth, 1 - doubt, doubt)
    gaps = logits - logits.max(axis=1, keepdims=True)

    def loss(log_temperature: float) -> float:
        sure = (1 / np.exp(gaps / np.exp(log_temperature)).sum(axis=1)).clip(max=1 - 1e-6)
        return -float(np.mean(right * np.log(sure) + (1 - right) * np.log1p(-sure)))

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 4), method="bounded").x))
