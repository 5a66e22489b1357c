"""How often two people who label the same funds give the same class."""

from dataclasses import dataclass

import numpy as np

from classifier.dataset import Indices, Mask


@dataclass(frozen=True)
class Agreement:
    pairs: int
    hard: float
    soft: float
    """The share of funds on which they agree, counting a near miss as agreement."""
    kappa: float | None
    """Cohen's kappa. It is undefined (None) if both only ever gave the same single class."""


def agreement(first: Indices, second: Indices, adjacent: Mask) -> Agreement | None:
    if not len(first):
        return None
    same = first == second
    shares = [np.bincount(given, minlength=len(adjacent)) / len(given) for given in (first, second)]
    by_chance = float(shares[0] @ shares[1])
    hard = float(same.mean())
    return Agreement(
        pairs=len(first),
        hard=hard,
        soft=float((same | adjacent[first, second]).mean()),
        kappa=(hard - by_chance) / (1 - by_chance) if by_chance < 1 else None,
    )
