"""The `shared` recipe: one encoder with a head per taxonomy, trained on every label."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Texts
from classifier.encoders.examples import Examples, every_label, of_taught_classes
from classifier.encoders.hub import MINILM
from classifier.encoders.pace import Pace, measure_pace
from classifier.encoders.schedule import Schedule
from classifier.encoders.tuned import TunedEncoder
from classifier.encoders.tuning import Tuning
from classifier.errors import CannotTrain
from classifier.linear import LinearModel
from classifier.recipes.base import FitResult, Workspace
from classifier.recipes.encoding import (
    TOO_FEW_LABELS,
    EncoderRecipe,
    Estimate,
    checkpoints,
    describe_reading,
    fine_tune,
    predict_rows,
    reporter,
    stage,
    with_folders,
)
from classifier.recipes.quick import Quick
from classifier.sentence_selection import SentenceSelector

BALANCE = 0.5
WORDS_PER_BATCH = 6000
"""Long documents come in smaller batches, or an epoch would have only a handful of steps."""
MOST_TO_PRETRAIN = 20_000
CARRYING_ON_PEAK = 0.5
"""The share of its learning rate at which a trained encoder takes in more houses."""
SCORING_COST = 0.3
"""The cost of scoring a text, as a share of the cost of training on it."""


@dataclass(frozen=True)
class Workload:
    """The numbers of texts from which the time of a fit follows."""

    training: int
    validation: int
    pretraining: int
    funds: int

    @classmethod
    def of(cls, data: Dataset, training: Examples) -> Self:
        pretraining = min(int(np.sum(~data.within(Fold.TEST))), MOST_TO_PRETRAIN)
        return cls(len(training), int(data.within(Fold.VALIDATION).sum()), pretraining, len(data))

    def reads(self, epochs: int, pretrain: int) -> int:
        """How many times the encoder learns from a text."""
        return epochs * self.training + pretrain * self.pretraining

    def seconds(self, epochs: int, pretrain: int, pace: Pace) -> float:
        """How long it takes to train, and then to score every fund."""
        scored = epochs * self.validation + self.funds
        return pace.seconds(trained=self.reads(epochs, pretrain), scored=scored)


@dataclass(frozen=True, kw_only=True)
class Shared(EncoderRecipe):
    """One encoder scores every taxonomy in one pass over a text."""

    name: ClassVar[str] = "shared"

    encoder: str = MINILM
    epochs: int = 5
    window: int | None = None
    batch: int = 16
    rate: float | None = None
    head_rate: float = 2e-3
    drop_tokens: float = 0.1
    drop_names: float = 0.1
    from_names: bool = True
    """Whether each class starts from the meaning of its name."""
    mixup: bool = False
    words: int | None = None
    """Of a longer policy, the encoder reads at most this many words, in chosen sentences."""
    pretrain: int = 0
    """The epochs of masked-language pretraining on the funds' own texts."""

    def fit(self, data: Dataset, work: Workspace) -> FitResult:
        work = with_folders(work)
        encoder = self.tune(data, stage(work, 0, share := self.training_share(data)))
        unseen = data.within(Fold.VALIDATION, Fold.TEST)
        held_out = predict_rows(encoder, data, unseen, stage(work, share, 1))
        return FitResult(encoder, held_out, self.details(encoder, data))

    def load(self, folder: Path, origin: Path) -> TunedEncoder:
        return TunedEncoder.load(folder)

    def estimate(self, data: Dataset, work: Workspace) -> Estimate:
        pace, workload = self.pace(data, work), Workload.of(data, self.examples(data)[0])
        seconds = workload.seconds(self.epochs, self.pretrain, pace)
        return Estimate(seconds, self.summary, pace.hardware)

    @property
    def summary(self) -> str:
        pretraining = f", after {self.pretrain} of pretraining" * bool(self.pretrain)
        return f"{self.epochs} epoch{'s' * (self.epochs > 1)} of {self.encoder}{pretraining}"

    def tune(self, data: Dataset, work: Workspace, name: str = "the encoder") -> TunedEncoder:
        """Train on the training houses, and calibrate on the validation houses."""
        training, validation = self.examples(data)
        tuning = replace(self._tuning(training), selector=self._selector(data, stage(work, 0, 0)))
        workload = Workload.of(data, training)
        share = self.pretrain * workload.pretraining / workload.reads(self.epochs, self.pretrain)
        if self.pretrain:
            tuning = tuning.pretrained(
                self._pretraining_texts(data),
                self.pretrain,
                folder=checkpoints(work) / "pretrained",
                report=reporter(stage(work, 0, share), "Pretraining on the texts", self.pretrain),
            )
        rest = stage(work, share, 1)
        encoder = fine_tune(tuning, training, validation, rest, name=name, key=name)
        return encoder.calibrated(data, stage(work, 1, 1))

    def take_in(
        self, encoder: TunedEncoder, examples: Examples, work: Workspace, name: str
    ) -> TunedEncoder:
        """Train a fine-tuned encoder further, for one epoch of `examples`."""
        tuning = self._tuning(examples)
        schedule = replace(tuning.schedule, epochs=1, peak=CARRYING_ON_PEAK)
        tuning = replace(tuning, schedule=schedule, earlier=encoder, selector=encoder.selector)
        return fine_tune(tuning, examples, examples.take(np.arange(0)), work, name=name, key=name)

    def details(self, encoder: TunedEncoder, data: Dataset) -> dict[str, Any]:
        settings = {"encoder": self.encoder, "epochs": self.epochs, "pretrain": self.pretrain}
        return {**settings, "curves": [encoder.card.curve], **describe_reading(encoder, data)}

    def pace(self, data: Dataset, work: Workspace) -> Pace:
        training, _ = self.examples(data)
        # A policy's opening takes as long to read as its chosen sentences.
        openings = [" ".join(policy.split()[: self.words]) for policy in training.texts.policies]
        training = replace(training, texts=replace(training.texts, policies=openings))
        return measure_pace(self._tuning(training), training, work)

    def training_share(self, data: Dataset) -> float:
        """Return the share of a fit's time that is spent training.

        The rest scores the test funds.
        """
        trained = self.epochs * data.within(Fold.TRAIN).sum()
        return float(trained / (trained + SCORING_COST * data.within(Fold.TEST).sum() + 1))

    @staticmethod
    def examples(data: Dataset) -> tuple[Examples, Examples]:
        choices = every_label(data, data.within(Fold.TRAIN))
        if not choices:
            raise CannotTrain(TOO_FEW_LABELS)
        return Examples.of(data, choices), of_taught_classes(
            data, choices, data.within(Fold.VALIDATION)
        )

    def _selector(self, data: Dataset, work: Workspace) -> SentenceSelector | None:
        """Fit the linear model that chooses sentences, on the training houses' labels alone."""
        if not self.words or all(len(p.split()) <= self.words for p in data.texts.policies):
            return None
        model = Quick(seed=self.seed).fit(data.labelled_only(data.within(Fold.TRAIN)), work).model
        assert isinstance(model, LinearModel)
        return SentenceSelector(model, self.words)

    def _pretraining_texts(self, data: Dataset) -> Texts:
        """Texts outside the test fold, with labels or without."""
        rows = np.random.default_rng(self.seed).permutation(np.flatnonzero(~data.within(Fold.TEST)))
        return data.texts.take(rows[:MOST_TO_PRETRAIN])

    def _tuning(self, training: Examples) -> Tuning:
        words = np.mean([len(policy.split()[: self.words]) for policy in training.texts.policies])
        schedule = Schedule(
            epochs=self.epochs,
            rate=self.rate,
            head_rate=self.head_rate,
            batch=min(self.batch, max(2, int(WORDS_PER_BATCH / (words + 1)))),
            drop_tokens=self.drop_tokens,
            drop_names=self.drop_names,
            balance=BALANCE,
            mixup=self.mixup,
            seed=self.seed,
        )
        return Tuning(
            encoder=self.encoder, schedule=schedule, window=self.window, from_names=self.from_names
        )
