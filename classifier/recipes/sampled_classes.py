"""Keeping the help of its meaning for a class that an encoder learned mostly from invented funds.

The encoder alone does about as well on such a class as the meaning does alone, but the two make
different errors. The meaning comes from the linear model that is stored beside every encoder, whose
prior fades only with real labels, and counts for less where those labels contradict it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Mask, Probabilities, Texts
from classifier.linear import LinearModel
from classifier.recipes.base import Model, Workspace

FILE = "sampled-classes.json"

Predicted = Mapping[str, Probabilities]


@dataclass(frozen=True)
class SampledClasses:
    """By taxonomy, whether each class has more invented funds than real training funds."""

    masks: Mapping[str, Sequence[bool]]

    @classmethod
    def of(cls, data: Dataset) -> Self:
        training = data.within(Fold.TRAIN)
        masks = {
            taxonomy: target.sizes_with_invented(training) > 2 * target.sizes(training)
            for taxonomy, target in data.targets.items()
            if not target.multiple
        }
        return cls({taxonomy: mask.tolist() for taxonomy, mask in masks.items() if mask.any()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / FILE).read_text()) if (folder / FILE).exists() else {})

    def save(self, folder: Path) -> None:
        if self.masks:
            (folder / FILE).write_text(json.dumps(self.masks))

    def blend(self, encoded: Predicted, linear: Predicted) -> dict[str, Probabilities]:
        """Return an encoder's predictions, with the linear model's say on the sampled classes."""
        blended = dict(encoded)
        for taxonomy in self.masks.keys() & encoded.keys() & linear.keys():
            is_sampled = np.array(self.masks[taxonomy])
            blended[taxonomy] = _blend(encoded[taxonomy], linear[taxonomy], is_sampled)
        return blended


@dataclass(frozen=True)
class WithSampledClasses:
    encoder: Model
    linear: LinearModel
    sampled: SampledClasses

    @property
    def classes(self) -> Mapping[str, tuple[str, ...]]:
        return self.encoder.classes

    def predict(self, texts: Texts, work: Workspace) -> dict[str, Probabilities]:
        encoded = self.encoder.predict(texts, work)
        return self.sampled.blend(encoded, self.linear.predict(texts, work))

    def save(self, folder: Path) -> None:
        for part in (self.encoder, self.linear, self.sampled):
            part.save(folder)


def with_sampled_classes(model: Model, folder: Path) -> Model:
    """Return a model that was loaded from `folder`, as it serves."""
    sampled = SampledClasses.load(folder)
    return WithSampledClasses(model, LinearModel.load(folder), sampled) if sampled.masks else model


def _blend(encoded: Probabilities, linear: Probabilities, is_sampled: Mask) -> Probabilities:
    """Return the geometric mean of the encoder's probabilities and a second opinion.

    In that opinion, the linear model gives each sampled class its share, and the encoder divides
    the rest. So the odds among the other classes do not change. A row that either lacks is NaN.
    """
    rest = linear[:, ~is_sampled].sum(axis=1, keepdims=True)
    second = np.where(is_sampled, linear, rest * _normalised(encoded * ~is_sampled))
    return _normalised(np.sqrt(encoded) * np.sqrt(second))


def _normalised(weights: Probabilities) -> Probabilities:
    return (weights / weights.sum(axis=1, keepdims=True).clip(min=1e-30)).astype(np.float32)
