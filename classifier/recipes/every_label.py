"""Training the encoder of `best` fold by fold, so that it is graded and yet learns every label."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.encoders.examples import Examples, every_label, of_taught_classes
from classifier.encoders.pace import Pace
from classifier.recipes.base import Workspace
from classifier.recipes.encoding import after, stage
from classifier.recipes.shared import Shared
from classifier.recipes.trained_encoder import TrainedEncoder
from classifier.recipes.unseen_scores import ScoredPart, UnseenScores

LATER_FOLDS = (Fold.VALIDATION, Fold.TEST)
"""After the training houses, the encoder scores each of these folds, and then learns it."""
SCORING_SHARE = 0.1
EPOCHS_PER_READING = 3
"""A later fold is read once for every so many epochs of the training houses, rounded up."""
FEWEST_REMINDERS = 2000


def train_on_every_label(
    plan: Shared, data: Dataset, work: Workspace
) -> tuple[TrainedEncoder, list[dict[str, Any]]]:
    """Return the encoder, and the loss curve of each part of its training."""
    later_examples = list(_later_examples(plan, data))
    reads = np.cumsum([0, plan.reads(data), *map(len, later_examples)])
    first, *later = (stage(work, *ends) for ends in pairwise(reads / reads[-1]))
    encoder, scored = plan.tune(data, first), []
    curves = [encoder.card.curve]
    for fold, examples, part in zip(LATER_FOLDS, later_examples, later, strict=True):
        rows = data.within(fold)
        texts = data.texts.take(np.flatnonzero(rows))
        scored.append(ScoredPart(rows, encoder.predict(texts, stage(part, 0, SCORING_SHARE))))
        if len(examples):
            learning = after(stage(part, SCORING_SHARE, 1), curves)
            encoder = plan.take_in(
                encoder, examples, learning, f"the encoder, after it scored the {fold} houses"
            )
            curves.append(encoder.card.curve)
    taught = {t: np.stack([data.ids, data.targets[t].labels]) for t in encoder.classes}
    return TrainedEncoder(encoder, taught, UnseenScores.of(data, scored)), curves


def seconds_on_every_label(plan: Shared, data: Dataset, pace: Pace) -> float:
    """How long it takes to train on every label, and then to score every fund."""
    trained = sum(map(len, _later_examples(plan, data)))
    later = pace.seconds(trained=trained, scored=int(data.within(*LATER_FOLDS).sum()))
    return plan.seconds(data, pace) + later


def _later_examples(plan: Shared, data: Dataset) -> Iterator[Examples]:
    """Yield each later fold's readings, with earlier examples so that those are not forgotten.

    A class that the training houses could not teach is left to the linear model, since so few
    readings would teach the encoder too little of it.
    """
    taught = every_label(data, data.within(Fold.TRAIN))
    earlier, random = Examples.of(data, taught), np.random.default_rng(plan.seed)
    readings = ceil(plan.epochs / EPOCHS_PER_READING)
    for fold in LATER_FOLDS:
        new = of_taught_classes(data, taught, data.within(fold))
        reminders = readings * max(len(new), FEWEST_REMINDERS) // 2 if len(new) else 0
        repeated = new.take(np.tile(np.arange(len(new)), readings))
        yield repeated + earlier.sample(reminders, random)
        earlier += new
