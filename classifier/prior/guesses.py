"""Probabilities for the classes that no model has learned, from how well funds match them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from classifier.dataset import Indices, Mask, Probabilities
from classifier.prior.matching import Matches

MOST_SURE, MOST_SURE_UNSTATED = 0.88, 0.7
"""The highest confidence of any guess, and of a guess from a text that says almost nothing."""
FAINT_MATCH = 0.05
"""Added to the sum of the matches, so that the best of several poor matches is not confident."""
SHARPNESS = 8
"""The log-odds between a full match and no match, when guesses are mixed with a model."""
DEPENDENT_EVIDENCE = 0.2
"""The most that a dependent taxonomy raises a match.

It is small because the concepts of a sector or a rating already count towards their asset.
"""


@dataclass(frozen=True)
class Guesses:
    probabilities: Probabilities
    by_definition: Mask
    """Which funds have a likeliest class that no model has learned."""


def decided_together(ruling: Matches, dependents: Iterable[tuple[Mask, Matches]]) -> Matches:
    """Return the `ruling` matches, raised where a dependent taxonomy supports them.

    A fund with a clear credit rating, for example, is more likely to be a bond fund. Each of
    `dependents` is a mask of the ruling classes under which that taxonomy applies, and how much
    better each fund matches its classes than a blank text does.
    """
    support = np.zeros_like(ruling)
    for applies, stated in dependents:
        support = np.maximum(support, np.outer(stated.max(axis=1, initial=0) ** 3, applies))
    raised = ruling * (1 + DEPENDENT_EVIDENCE * support)
    return raised / raised.max(axis=1, keepdims=True).clip(min=1)


def guess_alone(matches: Matches, is_silent: Mask) -> Guesses:
    """Return the guesses for a taxonomy that has no trained model."""
    weights = matches.astype(np.float64) ** 2
    shares = weights / (weights.sum(axis=1, keepdims=True) + FAINT_MATCH)
    shares *= np.where(is_silent, MOST_SURE_UNSTATED, MOST_SURE)[:, None]
    # What is left is doubt, which every class shares.
    shares += (1 - shares.sum(axis=1, keepdims=True)) / (matches.shape[1] + 2)
    return Guesses(shares.astype(np.float32), np.ones(len(matches), dtype=bool))


def guess_beside(matches: Matches, sizes: Indices, trained: Probabilities) -> Guesses:
    """Return a trained model's probabilities, mixed with guesses for the classes that it lacks.

    `trained` is zero in those classes. They get the probability that their matches earn, and the
    model divides the rest. `sizes` counts each class's labels, so the more labels the other classes
    have, the better a fund must match an unlearned one.
    """
    guessed = softmax(SHARPNESS * matches + 0.5 * np.log(sizes + 1), axis=1)
    learned = trained.max(axis=0) > 0
    rest = guessed[:, learned].sum(axis=1, keepdims=True)
    shared = np.where(learned, trained * rest, MOST_SURE * guessed)
    return Guesses(shared.astype(np.float32), ~learned[shared.argmax(axis=1)])


def among_heirs(
    guesses: Guesses, matches: Matches, trained: Probabilities, heirs: Mask, share: Probabilities
) -> Guesses:
    """Divide the probability of a class that was split among the classes that replaced it.

    `share` is that probability for each fund, and it is divided by how well the fund matches each
    heir. Once the model has learned every heir, the guesses are returned unchanged.
    """
    if (trained.max(axis=0) > 0)[heirs].all():
        return guesses
    divided = MOST_SURE * softmax(np.where(heirs, SHARPNESS * matches, -np.inf), axis=1)
    shared = share[:, None] * divided + (1 - share[:, None]) * guesses.probabilities
    return Guesses(shared.astype(np.float32), guesses.by_definition | (share > 0.5))
