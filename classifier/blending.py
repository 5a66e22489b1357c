"""Blending an encoder's probabilities with a linear model's, for one taxonomy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from classifier.calibration import Logits, fit_temperature, probabilities
from classifier.dataset import Indices, Mask, Probabilities, Target, Texts
from classifier.languages import covered_languages
from classifier.scores import score

FLOOR = 1e-6
EVEN_PULL = 2.0
"""The strength of the penalty that pulls the encoder's share towards a half."""
LARGEST_SHARE = 0.8
"""The encoder's largest share. The linear model must keep some, as only it learns corrections."""
SHARE_STEP = 0.1
"""A share that costs right answers is lowered by this much at a time."""
FEWEST_TO_PROVE = 100
"""On fewer validation funds than this, a gain from the encoder could be luck."""


def successors(classes: Sequence[str], labels: Indices, target: Target, now: Indices) -> list[int]:
    """Map each of an encoder's `classes` to its column in `target`, or to -1 if it was dropped.

    `labels` are those that the encoder learned, and `now` are the same funds' labels today.
    """

    def successor(label: int, name: str) -> int:
        if name in target.classes:
            return target.classes.index(name)
        return int(np.bincount(now[labels == label] + 1, minlength=1).argmax()) - 1

    return [successor(label, name) for label, name in enumerate(classes)]


@dataclass(frozen=True)
class Blend:
    """A weighted geometric mean of an encoder's and a linear model's probabilities.

    `successors` gives each encoder class its column in the result. The encoder is used only for
    texts of the languages and lengths on which it was seen to help.
    """

    successors: Sequence[int]
    share: float = 0.5
    temperature: float = 1.0
    languages: Sequence[str] = ()
    """The languages in which the encoder is used. If empty, it is used in all."""
    most_words: int | None = None

    def proven(
        self, encoder: Probabilities, linear: Probabilities, truth: Indices, texts: Texts
    ) -> Self:
        """Return a blend that loses neither accuracy nor macro-F1 on these funds.

        The encoder gets its fitted share if that holds there, or else the largest smaller share for
        which it does, which may be none.
        """
        alone = replace(self, share=0.0)
        if len(truth) < FEWEST_TO_PROVE:
            return alone
        no_links = np.zeros((linear.shape[1],) * 2, bool)
        before = score(truth, linear.argmax(axis=1), no_links)
        fitted = self.fitted_share(encoder, linear, truth)
        for share in np.arange(fitted, SHARE_STEP, -SHARE_STEP).tolist():
            logits = replace(self, share=share).logits(encoder, linear)
            after = score(truth, logits.argmax(axis=1), no_links)
            if after.accuracy >= before.accuracy and after.macro_f1 >= before.macro_f1:
                return replace(
                    self,
                    share=share,
                    temperature=fit_temperature(logits, truth),
                    languages=covered_languages(texts.languages),
                    most_words=2 * int(np.quantile(_words(texts), 0.95)),
                )
        return alone

    def covers(self, texts: Texts) -> Mask:
        covered = _words(texts) <= (np.inf if self.most_words is None else self.most_words)
        if self.languages:
            covered &= np.isin(np.array(texts.languages, dtype=str), ["", *self.languages])
        return covered & (self.share > 0)

    def fitted_share(self, encoder: Probabilities, linear: Probabilities, truth: Indices) -> float:
        """Return the encoder's share with the lowest loss, on funds that neither model has seen."""
        learned = linear[np.arange(len(truth)), truth] > 0
        if not learned.any():
            return self.share
        rows, known = np.flatnonzero(learned), truth[learned]
        # Small classes count for more, as they do in macro-F1.
        weights = np.bincount(known)[known] ** -0.5
        weights /= weights.mean()

        def loss(share: float) -> float:
            logs = log_softmax(replace(self, share=share).logits(encoder, linear), axis=1)
            return EVEN_PULL * (share - 0.5) ** 2 - float(weights @ logs[rows, known])

        return float(minimize_scalar(loss, bounds=(0, LARGEST_SHARE), method="bounded").x)

    def predict(self, encoder: Probabilities, linear: Probabilities) -> Probabilities:
        return probabilities(self.logits(encoder, linear), self.temperature)

    def logits(self, encoder: Probabilities, linear: Probabilities) -> Logits:
        becomes = np.equal.outer(self.successors, np.arange(linear.shape[1]))
        opinion = encoder @ becomes
        opinion /= opinion.sum(axis=1, keepdims=True).clip(min=FLOOR)
        # For a class that the encoder never learned, use the linear model's probability.
        new = linear * (opinion == 0)
        opinion = opinion * (1 - new.sum(axis=1, keepdims=True)) + new
        mean = self.share * np.log(opinion.clip(min=FLOOR)) + (1 - self.share) * np.log(
            linear.clip(min=FLOOR)
        )
        return np.where(linear > 0, mean, -np.inf)


def _words(texts: Texts) -> Indices:
    return np.array([len(policy.split()) for policy in texts.policies], dtype=np.int64)
