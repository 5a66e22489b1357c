"""Measuring whether a batch of augments helps, by fitting `quick` with and without it.

Every fit uses the same funds and seeds, learns from the training fold and is scored on the
validation fold. The test fold is never read, so trying batch after batch cannot inflate a run's
final figures.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Texts
from classifier.errors import CannotTrain
from classifier.features import FeatureStore
from classifier.intervals import Interval, paired_intervals
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from classifier.sampling import training_sample
from classifier.scores import score

SEEDS = (0, 1, 2)
FEWEST_FUNDS = 10
"""A change that was measured on fewer validation funds than this supports no conclusion."""


@dataclass(frozen=True)
class ScoreShift:
    before: float
    after: float
    difference: Interval
    funds: int

    @property
    def has_enough_funds(self) -> bool:
        return self.funds >= FEWEST_FUNDS


@dataclass(frozen=True)
class AugmentTrial:
    """The results of a trial. Each shift is in macro-F1, except those in `recall`."""

    houses: int
    samples: int
    batch: ScoreShift
    """From class weights alone to weights and the batch, which is what switching it on does."""
    batch_alone: ScoreShift
    weights_alone: ScoreShift
    batch_over_weights: ScoreShift
    """From class weights alone to the batch alone."""
    recall: dict[str, ScoreShift | None]
    """The change in recall of each augmented class, or None if it has no validation fund."""

    @property
    def funds_of_augmented_classes(self) -> int:
        return sum(change.funds for change in self.recall.values() if change)

    @property
    def verdict(self) -> Literal["gain", "no gain", "loss", "too few funds"]:
        """The conclusion. A gain or loss needs enough funds, and an interval that excludes zero."""
        if self.funds_of_augmented_classes < FEWEST_FUNDS:
            return "too few funds"
        if self.batch.difference.within_noise:
            return "no gain"
        return "gain" if self.batch.difference.value > 0 else "loss"


def run_trial(
    data: Dataset, taxonomy: str, progress: Callable[[float], None] = lambda share: None
) -> AugmentTrial:
    data = data.take(np.flatnonzero(~data.within(Fold.TEST)))
    target = data.targets[taxonomy]
    train = target.learnable(data.within(Fold.TRAIN))
    rows = np.flatnonzero(data.within(Fold.VALIDATION) & target.learnable(target.labelled))
    used = target.augments_within(train)
    if not used:
        raise CannotTrain("None of the samples can be trained on. Approve some first.")
    if not len(rows):
        raise CannotTrain("No validation house has a label yet. Label funds of more houses.")
    without = replace(target, augments=())
    if not without.learnable(data.within(Fold.TRAIN)).any():
        raise CannotTrain("No model can be trained without the samples, so none can be compared.")

    arms = [(augmented, weighted) for augmented in (False, True) for weighted in (False, True)]
    predicted = {}
    with TemporaryDirectory() as folder:
        work = Workspace(cache=Path(folder))  # All the fits share one reading of the texts.
        for done, (augmented, weighted) in enumerate(arms):
            progress(done / len(arms))
            arm = replace(data, targets={taxonomy: target if augmented else without})
            recipes = (Quick(seed=seed, weighted=weighted, inner_folds=0) for seed in SEEDS)
            guesses = [recipe.fit(arm, work).held_out[taxonomy][rows] for recipe in recipes]
            predicted[augmented, weighted] = np.concatenate(guesses).argmax(axis=1)

    # The predictions of all seeds are pooled. Resampling a house takes its rows from every seed.
    truth, groups = np.tile(target.labels[rows], len(SEEDS)), np.tile(data.groups[rows], len(SEEDS))

    def change(before: Indices, after: Indices, label: int | None = None) -> ScoreShift:
        """Return the change in macro-F1 or, given a `label`, in that class's recall."""
        among = np.ones(len(truth), dtype=bool) if label is None else truth == label
        measure = "macro_f1" if label is None else "accuracy"
        actual, first, second = truth[among], before[among], after[among]
        gap = paired_intervals(actual, first, second, target.adjacent, groups[among])[measure]
        start = getattr(score(actual, first, target.adjacent), measure)
        return ScoreShift(start, start + gap.value, gap, len(actual) // len(SEEDS))

    plain, weights, batch, both = (predicted[arm] for arm in arms)
    return AugmentTrial(
        houses=len(np.unique(groups)),
        samples=len(used),
        batch=change(weights, both),
        batch_alone=change(plain, batch),
        weights_alone=change(plain, weights),
        batch_over_weights=change(weights, batch),
        recall={
            target.classes[label]: change(weights, both, label) if label in truth else None
            for label in sorted({target.augments[i].label for i in used})
        },
    )


def read_policies(data: Dataset, taxonomy: str, policies: list[str]) -> list[str]:
    """Return the class that `quick`, fitted on the training fold, gives each policy alone."""
    data = data.take(training_sample(data, seed=0))
    target = replace(data.targets[taxonomy], augments=())
    store = FeatureStore(replace(data, texts=replace(data.texts, names=[""] * len(data))))
    train = target.learnable(data.within(Fold.TRAIN))
    head = Quick().fit_head(data, target, store.features(target), train)
    blank = [""] * len(policies)
    counts = store.reader.count(Texts(blank, policies, blank).without(target.suppressed))
    logits = head.logits(head.vocabulary.features(counts))
    return [target.classes[label] for label in logits.argmax(axis=1)]
