"""How a fit goes: its settings, the order of its batches, its learning rate, and its losses."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import cos, pi

import numpy as np

from classifier.dataset import Indices
from classifier.encoders.windows import TokenizedText

WARM_UP = 0.1
SORTED_TOGETHER = 32
"""Batches are sorted by length in shuffled runs of this many, so each epoch has other batches."""
MOST_WINDOWS = 24
"""A step learns from this many of a text's windows, drawn afresh. Scoring reads them all."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int
    rate: float | None
    """The encoder's peak learning rate. None chooses a rate from the encoder's size."""
    head_rate: float
    batch: int
    accumulate: int = 1
    """The number of batches in one optimiser step."""
    peak: float = 1.0
    """The share of both rates that the warm-up reaches. A fit that carries on needs less."""
    patience: int | None = None
    """Stop after this many epochs with no lower loss, and go back to the lowest."""
    dropout: bool = False
    train_embeddings: bool = False
    drop_tokens: float = 0.0
    drop_names: float = 0.0
    balance: float = 0.0
    """The exponent of the logit adjustment by class size, which favours rare classes."""
    mixup: bool = False
    seed: int = 0

    def rate_factor(self, done: float) -> float:
        """Linear warm-up, then cosine decay, by the share of all steps that is done."""
        if done < WARM_UP:
            return self.peak * done / WARM_UP
        return self.peak * (1 + cos(pi * (done - WARM_UP) / (1 - WARM_UP))) / 2

    def steps(
        self, tokenized_texts: Sequence[TokenizedText], random: np.random.Generator
    ) -> list[Indices]:
        """Return the rows of each step of one epoch, grouping texts of similar length."""
        size = self.batch * self.accumulate
        order, steps = random.permutation(len(tokenized_texts)), []
        for start in range(0, len(order), size * SORTED_TOGETHER):
            run = sorted(
                order[start : start + size * SORTED_TOGETHER],
                key=lambda i: tokenized_texts[i].width,
            )
            steps += [np.array(run[i : i + size]) for i in range(0, len(run), size)]
        return [steps[i] for i in random.permutation(len(steps))]

    def vary(self, tokenized: TokenizedText, random: np.random.Generator) -> TokenizedText:
        """Leave out parts of a text at random. Unlike dropout, this makes a step cheaper."""
        drawn = random.permutation(len(tokenized.pieces))[:MOST_WINDOWS]
        kept = round(len(tokenized.pieces[0]) * (1 - self.drop_tokens))
        pieces = [
            piece[np.sort(random.permutation(len(piece))[:kept])]
            for piece in (tokenized.pieces[i] for i in sorted(drawn))
        ]
        name = tokenized.name[:0] if random.random() < self.drop_names else tokenized.name
        return replace(tokenized, name=name, pieces=pieces)


@dataclass
class Curve:
    """Mean loss per label: after each epoch, and at `steps`, which are pairs of epoch and loss."""

    name: str
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    steps: list[tuple[float, float]] = field(default_factory=list)

    @property
    def watched(self) -> list[float]:
        """The losses that early stopping watches: validation if there are any, or else training."""
        return self.validation or self.training

    @property
    def epochs_since_lowest(self) -> int:
        return len(self.watched) - 1 - int(np.argmin(self.watched)) if self.watched else 0


def suitable_rate(hidden: int) -> float:
    """Return a learning rate: 1.5e-4 for MiniLM, 4e-5 for a base model, 2e-5 for a large one."""
    return 1.5e-4 * min(1, 384 / hidden) ** 2
