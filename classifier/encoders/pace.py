"""How fast this machine trains and scores, from a trial of a few steps on the corpus's texts."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from classifier.encoders.examples import Examples
from classifier.encoders.tuning import Tuning

if TYPE_CHECKING:
    from classifier.recipes.base import Workspace

SAMPLE = 256
TRIAL_STEPS = 5
TRIAL_TOKENS = 2560
"""A step of the trial stops taking texts at this many tokens, or it could last minutes."""


@dataclass(frozen=True)
class Pace:
    """Seconds per text."""

    training: float
    scoring: float
    hardware: str

    def seconds(self, *, trained: float, scored: float) -> float:
        return trained * self.training + scored * self.scoring

    def times(self, cost: float) -> "Pace":
        """Return the pace of an encoder that costs so many times as much."""
        return Pace(self.training * cost, self.scoring * cost, self.hardware)


def measure_pace(tuning: Tuning, examples: Examples, work: "Workspace") -> Pace:
    from classifier.encoders.hardware import describe
    from classifier.encoders.training import TrainingSet

    random = np.random.default_rng(0)
    rows = random.permutation(len(examples))[:SAMPLE]
    trainer = tuning.trainer(examples)
    sample = trainer.read(examples.take(rows))
    varied = [tuning.schedule.vary(tokenized, random) for tokenized in sample.tokenized_texts]
    steps = tuning.schedule.steps(varied, random)

    training, scoring = [], []
    for index in range(TRIAL_STEPS):
        work.progress(index / TRIAL_STEPS, "Timing a few steps")
        rows = steps[index % len(steps)]
        tokens = np.cumsum([varied[row].size for row in rows])
        rows = rows[: 1 + np.searchsorted(tokens[:-1], TRIAL_TOKENS)]
        batch = TrainingSet([varied[row] for row in rows], sample.labels[rows])
        start = time.perf_counter()
        trainer.step(batch, 0.0, random)
        trained = time.perf_counter()
        trainer.network.score(trainer.tokenizer, batch.tokenized_texts, lambda _: None).cpu()
        training.append((trained - start) / tokens[len(rows) - 1])
        scoring.append((time.perf_counter() - trained) / tokens[len(rows) - 1])
    return Pace(
        training=float(np.median(training) * np.mean([tokenized.size for tokenized in varied])),
        scoring=float(
            np.median(scoring) * np.mean([tokenized.size for tokenized in sample.tokenized_texts])
        ),
        hardware=describe(),
    )
