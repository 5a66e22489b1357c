"""The encoder of a `best` run, as it is saved for the refits that follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from classifier.constants import Fold
from classifier.dataset import Dataset, Indices, Probabilities
from classifier.encoders.tuned import TunedEncoder
from classifier.recipes.base import Workspace
from classifier.recipes.encoding import predict_rows
from classifier.recipes.unseen_scores import UnseenScores

ENCODER_FOLDER = "encoder"
TAUGHT_FILE = "taught.safetensors"
UNSEEN_FILE = "unseen.safetensors"

Taught = Mapping[str, Indices]
"""Per taxonomy, two rows: the ids of the encoder's training funds, and their labels then."""


@dataclass(frozen=True)
class TrainedEncoder:
    """The encoder of a run, with what a refit must know of its training."""

    encoder: TunedEncoder
    taught: Taught
    unseen: UnseenScores | None
    """None for an encoder of format version 1 or 2, which learned only the training houses."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        unseen = folder / UNSEEN_FILE
        return cls(
            TunedEncoder.load(folder / ENCODER_FOLDER),
            load_file(folder / TAUGHT_FILE),
            UnseenScores.load(unseen) if unseen.exists() else None,
        )

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / ENCODER_FOLDER)
        save_file(dict(self.taught), folder / TAUGHT_FILE)
        if self.unseen:
            self.unseen.save(folder / UNSEEN_FILE)

    def held_out(self, data: Dataset, work: Workspace) -> dict[str, Probabilities]:
        """A row per fund, from an encoder that had not learned its house; NaN if there is none."""
        seen = np.isin(data.ids, np.concatenate([ids for ids, _ in self.taught.values()]))
        new = data.within(Fold.VALIDATION, Fold.TEST) & ~np.isin(data.groups, data.groups[seen])
        predicted = predict_rows(self.encoder, data, new, work)
        if self.unseen:
            self.unseen.fill_in(data, predicted)
        return predicted
