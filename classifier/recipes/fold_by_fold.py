"""Training the encoder of `best` fold by fold, so that it is graded and yet learns every label."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any, Self

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.encoders.examples import Examples, every_label, of_taught_classes
from classifier.encoders.pace import Pace
from classifier.recipes.base import Workspace
from classifier.recipes.encoding import after, stage
from classifier.recipes.shared import Shared, Workload
from classifier.recipes.trained_encoder import TrainedEncoder
from classifier.recipes.unseen_scores import ScoredPart, UnseenScores

LATER_FOLDS = (Fold.VALIDATION, Fold.TEST)
"""After the training houses, the encoder scores each of these folds, and then learns it."""
SCORING_SHARE = 0.1
EPOCHS_PER_READING = 3
"""A later fold is read once for every so many epochs of the training houses, rounded up."""
FEWEST_REMINDERS = 2000


@dataclass(frozen=True)
class LaterFold:
    """A fold that the encoder learns after it has scored it.

    Its examples are mixed with earlier ones, so that those are not forgotten.
    """

    fold: Fold
    new: Examples
    earlier: Examples

    def reads(self, epochs: int) -> int:
        return _readings(epochs) * len(self.new) + self._reminders(epochs)

    def examples(self, epochs: int, random: np.random.Generator) -> Examples:
        repeated = self.new.take(np.tile(np.arange(len(self.new)), _readings(epochs)))
        return repeated + self.earlier.sample(self._reminders(epochs), random)

    def _reminders(self, epochs: int) -> int:
        wanted = _readings(epochs) * max(len(self.new), FEWEST_REMINDERS) // 2
        return min(wanted, len(self.earlier)) if len(self.new) else 0


@dataclass(frozen=True)
class FoldByFold:
    """The training houses, and then each later fold."""

    data: Dataset
    first: Workload
    later: Sequence[LaterFold]

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """A class that the training houses could not teach is left to the linear model.

        The few readings of a later fold would teach the encoder too little of it.
        """
        taught = every_label(data, data.within(Fold.TRAIN))
        earlier, _ = Shared.examples(data)
        first, later = Workload.of(data, earlier), []
        for fold in LATER_FOLDS:
            new = of_taught_classes(data, taught, data.within(fold))
            later.append(LaterFold(fold, new, earlier))
            earlier += new
        return cls(data, first, later)

    def seconds(self, epochs: int, pretrain: int, pace: Pace) -> float:
        """How long it takes to train on every label, and then to score every fund."""
        trained = sum(later.reads(epochs) for later in self.later)
        rest = pace.seconds(trained=trained, scored=int(self.data.within(*LATER_FOLDS).sum()))
        return self.first.seconds(epochs, pretrain, pace) + rest

    def train(self, plan: Shared, work: Workspace) -> tuple[TrainedEncoder, list[dict[str, Any]]]:
        """Return the encoder, and the loss curve of each part of its training."""
        data, random = self.data, np.random.default_rng(plan.seed)
        later_reads = (later.reads(plan.epochs) for later in self.later)
        reads = np.cumsum([0, self.first.reads(plan.epochs, plan.pretrain), *later_reads])
        first, *parts = (stage(work, *ends) for ends in pairwise(reads / reads[-1]))
        encoder, scored = plan.tune(data, first), []
        curves = [encoder.card.curve]
        for later, part in zip(self.later, parts, strict=True):
            rows = data.within(later.fold)
            texts = data.texts.take(np.flatnonzero(rows))
            scored.append(ScoredPart(rows, encoder.predict(texts, stage(part, 0, SCORING_SHARE))))
            if len(later.new):
                learning = after(stage(part, SCORING_SHARE, 1), curves)
                name = f"the encoder, after it scored the {later.fold} houses"
                encoder = plan.take_in(encoder, later.examples(plan.epochs, random), learning, name)
                curves.append(encoder.card.curve)
        taught = {t: np.stack([data.ids, data.targets[t].labels]) for t in encoder.classes}
        return TrainedEncoder(encoder, taught, UnseenScores.of(data, scored)), curves


def _readings(epochs: int) -> int:
    return ceil(epochs / EPOCHS_PER_READING)
