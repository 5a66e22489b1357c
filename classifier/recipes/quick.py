"""The `quick` recipe: a linear model that is cheap enough to refit after every few corrections."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from classifier.calibration import fit_temperature, probabilities
from classifier.dataset import Dataset, Fold, Indices, Mask, Probabilities, Target, Texts
from classifier.linear import LinearHead, LinearModel
from classifier.ngrams import Counts
from classifier.recipes.base import Outcome, Recipe, Workspace

PLENTY = 20_000
"""From this many training funds on, they are held out in halves, to keep a refit short."""
HOUSE_DISCOUNT = 0.3
"""A house words its funds of one class alike, so ten of them count as five."""


@dataclass(frozen=True, kw_only=True)
class Quick(Recipe):
    """TF-IDF of name and policy, and a class-weighted linear SVM per taxonomy."""

    name: ClassVar[str] = "quick"
    refits: ClassVar[bool] = True

    c: float = 0.25
    inner_folds: int = 4
    weighted: bool = True
    """Whether a rare class weighs as much as a common one."""

    def fit(self, data: Dataset, work: Workspace) -> Outcome:
        @cache
        def count(suppressed: tuple[str, ...], augmented: str | None) -> Counts:
            augments = (
                data.augment_texts(data.targets[augmented]) if augmented else Texts([], [], [])
            )
            return Counts.of((data.texts + augments).without(suppressed))

        heads, held_out = {}, {}
        for done, (taxonomy, target) in enumerate(data.targets.items()):
            work.progress(done / len(data.targets), "Learning from the labels")
            if not target.learnable(target.labelled).any():
                continue
            counts = count(target.suppressed, taxonomy if target.augments else None)
            if len(counts.hashes):
                heads[taxonomy], held_out[taxonomy] = self._fit_taxonomy(data, target, counts)
        return Outcome(LinearModel(heads), held_out)

    def load(self, folder: Path, origin: Path) -> LinearModel:
        return LinearModel.load(folder)

    def _fit_taxonomy(
        self, data: Dataset, target: Target, counts: Counts
    ) -> tuple[LinearHead, Probabilities]:
        logits = np.full((len(data), len(target.classes)), np.nan, dtype=np.float32)
        test = data.within(Fold.TEST)
        for unseen in self._partition(data):
            seen = target.learnable(~unseen & ~test)
            if seen.any() and unseen.any():
                head = self.fit_head(data, target, counts, seen)
                logits[unseen] = head.logits(counts.take(np.flatnonzero(unseen)))

        scored = ~np.isnan(logits[:, 0])
        calibrating = scored & target.labelled & ~test
        temperature = fit_temperature(logits[calibrating], target.labels[calibrating])
        held_out = np.full_like(logits, np.nan)
        held_out[scored] = probabilities(logits[scored], temperature)
        serving = self.fit_head(data, target, counts, target.learnable(target.labelled))
        return replace(serving, temperature=temperature), held_out

    def fit_head(self, data: Dataset, target: Target, counts: Counts, rows: Mask) -> LinearHead:
        """Fit on `rows` and on their augments, which follow the funds in `counts`."""
        used = np.array(target.augments_within(rows), dtype=np.int64)
        funds, augments = np.flatnonzero(rows), [target.augments[i] for i in used]
        labels = np.array([*target.labels[funds], *(augment.label for augment in augments)])
        groups = data.groups[[*funds, *(augment.sources[0] for augment in augments)]]
        seen = counts.take(np.concatenate([funds, len(rows) + used]))
        importance = self._importance(labels, groups)
        return LinearHead.fit(seen, labels, importance, target, c=self.c, seed=self.seed)

    def _importance(self, labels: Indices, groups: Indices) -> NDArray[np.float64]:
        cells = groups * (labels.max() + 1) + labels
        _, cell, alike = np.unique(cells, return_inverse=True, return_counts=True)
        importance = alike[cell] ** -HOUSE_DISCOUNT
        if self.weighted:
            importance /= np.bincount(labels, importance)[labels]
        return importance / importance.mean()

    def _partition(self, data: Dataset) -> Iterator[Mask]:
        """Every fund is held out once, with its whole group."""
        yield data.within(Fold.TEST)
        yield data.within(Fold.VALIDATION)
        train = np.flatnonzero(data.within(Fold.TRAIN))
        wanted = self.inner_folds if len(train) < PLENTY else 2
        splits = min(wanted, len(np.unique(data.groups[train])))
        if splits > 1:
            for _, unseen in GroupKFold(splits).split(train, groups=data.groups[train]):
                yield np.isin(np.arange(len(data)), train[unseen])
