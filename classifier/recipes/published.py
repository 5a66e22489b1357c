"""The `roberta` and `longformer` recipes: the protocol of Speranza (2025)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Probabilities, Texts
from classifier.encoders.examples import Examples, TrainingRows, of_taught_classes
from classifier.encoders.hub import LONGFORMER, ROBERTA
from classifier.encoders.pace import measure_pace
from classifier.encoders.schedule import Schedule
from classifier.encoders.tuned import TunedEncoder
from classifier.encoders.tuning import Tuning
from classifier.errors import CannotTrain
from classifier.recipes.base import FitResult, Workspace
from classifier.recipes.encoding import (
    TOO_FEW_LABELS,
    EncoderRecipe,
    Estimate,
    after,
    describe_reading,
    fine_tune,
    predict_rows,
    stage,
    with_folders,
)
from classifier.recipes.protocol import SWEEP, median_balanced, winning_rate


@dataclass(frozen=True)
class SeparateEncoders:
    encoders: Sequence[TunedEncoder]

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return {t: classes for encoder in self.encoders for t, classes in encoder.classes.items()}

    def predict(self, texts: Texts, work: Workspace) -> dict[str, Probabilities]:
        predicted: dict[str, Probabilities] = {}
        count = len(self.encoders)
        for index, encoder in enumerate(self.encoders):
            predicted |= encoder.predict(texts, stage(work, index / count, (index + 1) / count))
        return predicted

    def save(self, folder: Path) -> None:
        for index, encoder in enumerate(self.encoders):
            encoder.save(folder / f"encoder-{index:03}")


@dataclass(frozen=True, kw_only=True)
class Roberta(EncoderRecipe):
    """A RoBERTa per taxonomy, on the first 512 tokens, with classes balanced to the median."""

    name: ClassVar[str] = "roberta"

    encoder: str = ROBERTA
    epochs: int = 15
    window: int = 512
    batch: int = 8
    accumulate: int = 1
    patience: int = 3
    rate: float = 1e-5
    sweep: bool = False
    mixup: bool = False

    def fit(self, data: Dataset, work: Workspace) -> FitResult:
        work, taxonomies = with_folders(work), list(self._choices(data))
        encoders, held_out, rates = [], {}, {}
        curves: list[dict[str, Any]] = []
        for index, taxonomy in enumerate(taxonomies):
            part = stage(work, index / len(taxonomies), (index + 1) / len(taxonomies))
            if self.sweep:
                encoder, held_out[taxonomy], rates[taxonomy] = self._swept(
                    data, taxonomy, part, curves
                )
            else:
                encoder = self._tune(data, taxonomy, stage(part, 0, 0.95), curves, Fold.TRAIN)
                encoder = encoder.calibrated(data, stage(part, 0.95, 0.95))
                unseen = data.within(Fold.VALIDATION, Fold.TEST)
                held_out |= predict_rows(encoder, data, unseen, stage(part, 0.95, 1))
            encoders.append(encoder)
        details = {"encoder": self.encoder, "curves": curves, "sweep": rates}
        return FitResult(
            SeparateEncoders(encoders), held_out, {**details, **describe_reading(encoders[0], data)}
        )

    def load(self, folder: Path, origin: Path) -> SeparateEncoders:
        return SeparateEncoders(
            [TunedEncoder.load(part) for part in sorted(folder.glob("encoder-*"))]
        )

    def estimate(self, data: Dataset, work: Workspace) -> Estimate:
        choices = self._choices(data)
        each = [Examples.of(data, {taxonomy: choice}) for taxonomy, choice in choices.items()]
        pace = measure_pace(self._tuning(), max(each, key=len), work)
        validation = sum(
            np.sum(data.within(Fold.VALIDATION) & data.targets[t].labelled) for t in choices
        )
        fits = len(SWEEP) + 1 if self.sweep else 1
        seconds = pace.seconds(
            trained=fits * self.epochs * sum(map(len, each)),
            scored=fits * self.epochs * int(validation) + len(choices) * len(data),
        )
        plan = f"{fits * len(choices)} × at most {self.epochs} epochs of {self.encoder}"
        return Estimate(seconds, plan, pace.hardware)

    def _choices(self, data: Dataset) -> dict[str, TrainingRows]:
        train = data.within(Fold.TRAIN)
        balanced = {
            t: median_balanced(data, target, train, self.seed) for t, target in data.targets.items()
        }
        choices = {taxonomy: choice for taxonomy, choice in balanced.items() if choice.rows.any()}
        if not choices:
            raise CannotTrain(TOO_FEW_LABELS)
        return choices

    def _swept(
        self, data: Dataset, taxonomy: str, work: Workspace, curves: list[dict[str, Any]]
    ) -> tuple[TunedEncoder, Probabilities, float]:
        """Try every rate, then fit again at the winner with the validation houses taken in."""
        step, validation = 1 / (len(SWEEP) + 1), data.within(Fold.VALIDATION)
        trials = {}
        for index, rate in enumerate(SWEEP):
            part = stage(work, index * step, (index + 1) * step)
            trials[rate] = replace(self, rate=rate)._tune(data, taxonomy, part, curves, Fold.TRAIN)
            if not trials[rate].card.curve["validation"]:
                raise CannotTrain(f"A sweep needs labels of {taxonomy} in the validation houses.")
        rate = winning_rate(
            {rate: trial.card.curve["validation"] for rate, trial in trials.items()}
        )
        for loser in trials.keys() - {rate}:
            trials[loser].discard_weights()
        part = stage(work, 1 - step, 1)
        final = replace(self, rate=rate)._tune(
            data, taxonomy, part, curves, Fold.TRAIN, Fold.VALIDATION
        )

        # The final fit was trained on the validation houses, so their predictions come from the
        # winning trial.
        work = stage(work, 1, 1)
        winner = trials[rate].calibrated(data, work)
        final = final.at({taxonomy: winner.card.heads[taxonomy].temperature})
        held_out = predict_rows(final, data, data.within(Fold.TEST), work)[taxonomy]
        held_out[validation] = predict_rows(winner, data, validation, work)[taxonomy][validation]
        return final, held_out, rate

    def _tune(
        self,
        data: Dataset,
        taxonomy: str,
        work: Workspace,
        curves: list[dict[str, Any]],
        *folds: Fold,
    ) -> TunedEncoder:
        """One fit on `folds`, whose curve is added to `curves`."""
        seen, final = data.within(*folds), Fold.VALIDATION in folds
        choices = {taxonomy: median_balanced(data, data.targets[taxonomy], seen, self.seed)}
        encoder = fine_tune(
            self._tuning(),
            Examples.of(data, choices),
            of_taught_classes(data, choices, data.within(Fold.VALIDATION) & ~seen),
            after(work, curves),
            name=f"{taxonomy}, final fit" if final else f"{taxonomy}, rate {self.rate:g}",
            key=f"fit-{len(curves)}",
        )
        curves.append(encoder.card.curve)
        return encoder

    def _tuning(self) -> Tuning:
        schedule = Schedule(
            epochs=self.epochs,
            rate=self.rate,
            head_rate=self.rate,
            batch=self.batch,
            accumulate=self.accumulate,
            patience=self.patience,
            dropout=True,
            train_embeddings=True,
            mixup=self.mixup,
            seed=self.seed,
        )
        return Tuning(encoder=self.encoder, schedule=schedule, window=self.window, published=True)


@dataclass(frozen=True, kw_only=True)
class Longformer(Roberta):
    """The published protocol with a Longformer per taxonomy, on the first 3,072 tokens."""

    name: ClassVar[str] = "longformer"

    encoder: str = LONGFORMER
    epochs: int = 20
    window: int = 3072
    batch: int = 2
    accumulate: int = 8
