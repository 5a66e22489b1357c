"""Combining the prior with a linear model. The prior's weight fades as a class gains labels.

A class's score is a weighted mean of the model's margin and the prior's. So the hand-over has no
step, and a rare class keeps its prior long after the common ones have been learned.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Indices, Mask, Texts
from classifier.prior.matching import Matches, match_classes
from classifier.prior.meanings import Meaning, Meanings
from classifier.prior.profiles import Profiles

HALF_WAY = 8
"""With this many labels of different houses, the model and the prior have equal weight."""
SLOPE, OFFSET = 2.0, -0.65
"""These constants put a match, which lies between 0 and 1, on the scale of an SVM's margin."""
USUAL_MATCH, USUAL_PRECISION = 0.6, 0.5
"""The recall and precision that a prior usually has. One that does worse gets less weight."""
BENEFIT_OF_DOUBT = 3
"""How many labels must disagree with a prior before its weight is lowered."""

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class Prior:
    """What the prior adds to a head's logits. `weights` has an entry for each of its `classes`."""

    meanings: Meanings
    classes: tuple[str, ...]
    weights: tuple[float, ...]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        meanings = {key: Meaning.from_json(each) for key, each in stored["meanings"].items()}
        return cls(meanings, tuple(stored["classes"]), tuple(stored["weights"]))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def logits(self, profiles: Profiles, texts: Texts) -> Matches:
        matches = matches_of(self.classes, self.meanings, profiles, texts)
        return matches * np.array(self.weights, dtype=np.float32)


@dataclass(frozen=True)
class Fading:
    """For each class: the prior's share of the score, and the weight of a match in the result."""

    share: Weights
    match_weights: Weights

    @classmethod
    def of(
        cls, matches: Matches, labels: Indices, amounts: Weights, understood: Mask, learned: Mask
    ) -> Self:
        """Compute each class's fading from the labelled funds.

        `matches`, `labels` and `amounts` have a row per fund, and `amounts` is each label's weight.
        `understood` says which classes have a prior, and `learned` which the model can predict.
        """
        n_classes = matches.shape[1]

        def total(rows: Indices, weights: NDArray[Any] | None = None) -> NDArray[Any]:
            return np.bincount(rows, weights, minlength=n_classes)

        own = total(labels, matches[np.arange(len(labels)), labels])
        recall = (own / USUAL_MATCH + BENEFIT_OF_DOUBT) / (total(labels) + BENEFIT_OF_DOUBT)
        chosen = matches.argmax(axis=1)
        right = total(chosen, chosen == labels)
        precision = (right + BENEFIT_OF_DOUBT) / (total(chosen) + BENEFIT_OF_DOUBT)

        share = HALF_WAY / (HALF_WAY + total(labels, amounts)) * recall.clip(max=1)
        share = (np.where(learned, share, 1) * understood).astype(np.float32)
        trust = (precision / USUAL_PRECISION).clip(max=1)
        return cls(share, (SLOPE * share * trust).astype(np.float32))

    def applied(self, weights: Weights, bias: Weights) -> tuple[Weights, Weights]:
        """Return a model's weights and bias, scaled to its share, with the prior's offset added."""
        bias = np.where(self.share == 1, 0, bias)
        return weights * (1 - self.share), bias * (1 - self.share) + OFFSET * self.share


def matches_of(
    classes: tuple[str, ...], meanings: Meanings, profiles: Profiles, texts: Texts
) -> Matches:
    """Return how well each fund matches each of `classes`.

    Every class in `meanings` competes for the fund, even one that is not in `classes`.
    """
    matches = match_classes(list(meanings.values()), profiles, texts)
    columns = {key: column for column, key in enumerate(meanings)}
    with_blank = np.pad(matches, ((0, 0), (0, 1)))
    return with_blank[:, [columns.get(key, -1) for key in classes]]


def understood_among(classes: tuple[str, ...], meanings: Meanings) -> Mask:
    """Return which classes have a usable prior. A catch-all has none unless other classes do."""
    if not any(meaning.concepts for meaning in meanings.values()):
        return np.zeros(len(classes), dtype=bool)
    return np.array([key in meanings and meanings[key].is_understood for key in classes], bool)
