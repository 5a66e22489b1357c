"""The `quick` recipe: a linear model that is cheap enough to refit after every few corrections."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GroupKFold
from sklearn.svm import LinearSVC

from classifier.calibration import Logits, fit_temperature, probabilities
from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Mask, Probabilities, Target
from classifier.features import Features, FeatureStore
from classifier.linear import LinearHead, LinearModel, scorer
from classifier.parallel import forked_map
from classifier.prior.fading import Fading, Prior, understood_among
from classifier.prior.matching import Matches
from classifier.reading.reader import TextFeaturizer
from classifier.recipes.base import FitResult, Recipe, Workspace
from classifier.sampling import training_sample
from classifier.unstated import stated_or_not, with_threshold

PLENTY = 20_000
"""From this many training funds, cross-validation uses only two folds, to keep a refit short."""
HOUSE_DISCOUNT = 0.3
"""A house's funds of one class are worded alike, so ten of them weigh as much as five."""
INVENTED_WEIGHT = 0.03
"""The weight of an invented fund, beside the average real one, if the prior understands its class.

It repeats what the prior knows, so at full weight the same evidence would count twice.
"""
MANY, PASSES = 2000, 3
"""From MANY funds, the solver makes only PASSES passes, and the fits run in parallel."""
BATCH = 5000
"""How many funds outside the training sample are read and predicted at once."""


class HeadTask(NamedTuple):
    """What one head learns: a taxonomy's class, or else whether the text states one at all."""

    taxonomy: str
    is_whether_stated: bool = False


@dataclass(frozen=True)
class CrossFit:
    """One task's heads, and each fund's logits from the head that never saw the fund's part."""

    target: Target
    heads: dict[int | None, LinearHead]
    """By the index of the part that was held out. The head that learned from all is under None."""
    logits: NDArray[np.float32]
    """A row per fund, which is NaN until the fund has been predicted."""

    @classmethod
    def empty(cls, target: Target) -> Self:
        shape = (len(target.labels), len(target.classes))
        return cls(target, {}, np.full(shape, np.nan, dtype=np.float32))


@dataclass(frozen=True, kw_only=True)
class Quick(Recipe):
    """The words and concepts of name and policy, and a class-weighted linear SVM per taxonomy."""

    name: ClassVar[str] = "quick"
    refits: ClassVar[bool] = True

    c: float = 0.25
    inner_folds: int = 3
    weighted: bool = True
    """Whether a rare class weighs as much as a common one."""

    def fit(self, data: Dataset, work: Workspace) -> FitResult:
        work.progress(0, "Reading the texts")
        sample = training_sample(data, self.seed)
        parts = [part for part in self._partition(data) if part.any()]
        reader, fits = self._fit_sample(data, sample, parts, work)
        _predict_outside_sample(data, sample, parts, reader, list(fits.values()), work)

        heads, unstated_heads, held_out = {}, {}, {}
        for task, fit in fits.items():
            head, predicted = _calibrated(fit, data)
            if task.is_whether_stated:
                unstated_heads[task.taxonomy] = with_threshold(head, predicted, fit.target)
            else:
                heads[task.taxonomy], held_out[task.taxonomy] = head, predicted
        return FitResult(LinearModel(reader, heads, unstated_heads), held_out)

    def load(self, folder: Path, origin: Path) -> LinearModel:
        return LinearModel.load(folder)

    def _fit_sample(
        self, data: Dataset, sample: Indices, parts: Sequence[Mask], work: Workspace
    ) -> tuple[TextFeaturizer, dict[HeadTask, CrossFit]]:
        """Fit each task on the sampled rows: once without each part, and once on all of them."""
        store = FeatureStore(data.take(sample), work.cache)
        targets = _targets(store.data)
        tasks = [task for task in targets if store.can_learn(targets[task])]
        # Whether a text states a class matters only in a taxonomy that has a model.
        tasks = [task for task in tasks if HeadTask(task.taxonomy) in tasks]
        # Compute these before forking, so that all processes share them.
        for task in tasks:
            store.prepare(targets[task])
        matches = {task: store.matches(targets[task]) for task in tasks}
        test, is_whole = store.data.within(Fold.TEST), len(sample) == len(data)

        def fit_one(job: tuple[HeadTask, int | None]) -> tuple[LinearHead | None, Logits | None]:
            """Return the head that was fitted without a part, and its logits for that part."""
            task, part = job
            target, match = targets[task], matches[task]
            features = store.features(target, with_test=part is None)
            if part is None:
                return self._fit_with_prior(
                    store.data, target, features, match, target.labelled
                ), None
            unseen = parts[part][sample]
            seen = ~unseen & ~test
            if not target.learnable(seen).any():
                # One house has nearly all the labels, so the test fold is needed to predict its
                # funds.
                seen = ~unseen
            if not target.learnable(seen).any():
                return None, None
            head = self._fit_with_prior(store.data, target, features, match, seen)
            logits = head.logits(features.matrix[np.flatnonzero(unseen)])
            if match is not None and head.prior:
                logits += match[unseen] * head.prior.weights
            # Only funds outside the sample need the head, which is slow to send between processes.
            return None if is_whole else head, logits

        jobs = [(task, part) for task in tasks for part in (*range(len(parts)), None)]
        results = (forked_map if len(sample) >= MANY else map)(fit_one, jobs)
        fits = {task: CrossFit.empty(target) for task, target in _targets(data).items()}
        for done, ((task, part), (head, logits)) in enumerate(zip(jobs, results, strict=True)):
            work.progress(done / len(jobs) * len(sample) / len(data), "Learning from the labels")
            if logits is not None and part is not None:
                fits[task].logits[sample[parts[part][sample]]] = logits
            if head is not None:
                # A head from another process has a copy of the vocabulary, which heads must share.
                vocabulary = store.vocabulary(targets[task], with_test=part is None)
                fits[task].heads[part] = replace(head, vocabulary=vocabulary)
        return store.reader, {task: fits[task] for task in tasks}

    def _fit_with_prior(
        self, data: Dataset, target: Target, features: Features, matches: Matches | None, seen: Mask
    ) -> LinearHead:
        head = self.fit_head(data, target, features, target.learnable(seen))
        if matches is None:
            return head
        return _with_prior(head, data, target, matches, seen & target.labelled)

    def fit_head(self, data: Dataset, target: Target, features: Features, rows: Mask) -> LinearHead:
        """Fit on `rows` and on their augments."""
        used = np.array(target.augments_within(rows), dtype=np.int64)
        funds, augments = np.flatnonzero(rows), [target.augments[i] for i in used]
        labels = np.append(target.labels[funds], [a.label for a in augments]).astype(np.int64)
        sources = np.append(funds, [a.sources[0] for a in augments]).astype(np.int64)
        understood = understood_among(target.classes, target.meanings)
        counts_fully = np.ones(len(labels), dtype=bool)
        counts_fully[len(funds) :] = [not (a.name and understood[a.label]) for a in augments]
        importance = np.full(len(labels), INVENTED_WEIGHT)
        groups = data.groups[sources[counts_fully]]
        importance[counts_fully] = self._importance(labels[counts_fully], groups)
        passes = PASSES if len(labels) >= MANY else 1000
        svm = LinearSVC(C=self.c, dual=True, tol=0.1, max_iter=passes, random_state=self.seed)
        seen = features.matrix[np.concatenate([funds, len(rows) + used])]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(seen, labels, importance)

        # With two classes there is one row of coefficients, which is for the second class.
        signs = np.array([-1, 1]) if len(svm.classes_) == 2 else 1
        weights = np.zeros((seen.shape[1], len(target.classes)), dtype=np.float32)
        bias = np.full(len(target.classes), -np.inf, dtype=np.float32)
        weights[:, svm.classes_] = svm.coef_.T * signs
        bias[svm.classes_] = svm.intercept_ * signs
        return LinearHead(target.classes, target.suppressed, features.vocabulary, weights, bias)

    def _importance(self, labels: Indices, groups: Indices) -> NDArray[np.float64]:
        importance = _discounted_by_house(labels, groups)
        if self.weighted:
            importance /= np.bincount(labels, importance)[labels]
        return np.divide(importance, importance.mean())

    def _partition(self, data: Dataset) -> Iterator[Mask]:
        """Yield masks of funds to hold out. Every fund is in one, together with its whole group."""
        yield data.within(Fold.TEST)
        yield data.within(Fold.VALIDATION)
        train = np.flatnonzero(data.within(Fold.TRAIN))
        wanted = self.inner_folds if len(train) < PLENTY else 2
        splits = min(wanted, len(np.unique(data.groups[train])))
        if splits == 1:
            yield data.within(Fold.TRAIN)
        elif splits > 1:
            for _, unseen in GroupKFold(splits).split(train, groups=data.groups[train]):
                yield np.isin(np.arange(len(data)), train[unseen])


def _targets(data: Dataset) -> dict[HeadTask, Target]:
    classes = {HeadTask(taxonomy): target for taxonomy, target in data.targets.items()}
    stated = {
        HeadTask(taxonomy, is_whether_stated=True): stated_or_not(target)
        for taxonomy, target in data.targets.items()
        if target.unstated
    }
    return classes | stated


def _predict_outside_sample(
    data: Dataset,
    sample: Indices,
    parts: Sequence[Mask],
    reader: TextFeaturizer,
    fits: Sequence[CrossFit],
    work: Workspace,
) -> None:
    """Fill in the held-out logits of the labelled funds that were not sampled, in batches."""
    wanted = np.zeros(len(data), dtype=bool)
    for fit in fits:
        wanted |= fit.target.labelled
    wanted[sample] = False
    batches = []
    for part, members in enumerate(parts):
        rows = np.flatnonzero(wanted & members)
        batches += [(part, rows[at : at + BATCH]) for at in range(0, len(rows), BATCH)]

    def predict(batch: tuple[int, Indices]) -> list[Logits | float]:
        part, rows = batch
        logits = scorer(reader, data.texts.take(rows))
        return [logits(fit.heads[part]) if part in fit.heads else np.nan for fit in fits]

    done = len(data) - int(wanted.sum())
    for (_, rows), predicted in zip(batches, forked_map(predict, batches), strict=True):
        work.progress(done / len(data), "Predicting the other labelled funds")
        done += len(rows)
        for fit, logits in zip(fits, predicted, strict=True):
            fit.logits[rows] = logits


def _calibrated(fit: CrossFit, data: Dataset) -> tuple[LinearHead, Probabilities]:
    """Return the serving head with its temperature, and the held-out probabilities.

    The probabilities are written over the logits, to save memory.
    """
    logits, scored = fit.logits, ~np.isnan(fit.logits[:, 0])
    calibrating = scored & fit.target.labelled & ~data.within(Fold.TEST)
    temperature = fit_temperature(logits[calibrating], fit.target.labels[calibrating])
    logits[scored] = probabilities(logits[scored], temperature)
    return replace(fit.heads[None], temperature=temperature), logits


def _discounted_by_house(labels: Indices, groups: Indices) -> NDArray[np.float64]:
    cells = groups * (labels.max() + 1) + labels
    _, cell, alike = np.unique(cells, return_inverse=True, return_counts=True)
    return np.power(alike[cell], -HOUSE_DISCOUNT, dtype=np.float64)


def _with_prior(
    head: LinearHead, data: Dataset, target: Target, matches: Matches, rows: Mask
) -> LinearHead:
    """Add the prior from each class's meaning. Its weight fades as the class gains labels."""
    labels = target.labels[rows]
    fading = Fading.of(
        matches[rows],
        labels,
        _discounted_by_house(labels, data.groups[rows]).astype(np.float32),
        understood_among(target.classes, target.meanings),
        learned=np.isfinite(head.bias),
    )
    weights, bias = fading.applied(head.weights, head.bias)
    prior = Prior(target.meanings, target.classes, tuple(fading.match_weights.tolist()))
    return replace(head, weights=weights, bias=bias, prior=prior)
