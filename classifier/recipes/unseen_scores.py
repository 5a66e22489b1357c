"""What an encoder said of each fund before it learned from the fund's house."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file, save_file

from classifier.dataset import Dataset, Indices, Mask, Probabilities, Texts

NEVER_HELD_OUT = -1
PROBABILITIES = "probabilities/"


class ScoredPart(NamedTuple):
    """Whole houses, and their scores from an encoder that had learned none of them."""

    rows: Mask
    probabilities: Mapping[str, Probabilities]


@dataclass(frozen=True)
class UnseenScores:
    """A row for each fund of the run that trained the encoder.

    The serving encoder has learned every label, so only these scores can show how good it is.
    """

    ids: Indices
    checksums: Indices
    """Of each fund's text, so that a score is not used for a text that has since changed."""
    parts: Indices
    """Equal for the funds that were held out together."""
    probabilities: Mapping[str, Probabilities]

    @classmethod
    def of(cls, data: Dataset, scored: Sequence[ScoredPart]) -> Self:
        parts, probabilities = np.full(len(data), NEVER_HELD_OUT), dict[str, Probabilities]()
        for number, part in enumerate(scored):
            parts[part.rows] = number
            for taxonomy, rows in part.probabilities.items():
                blank = np.full((len(data), rows.shape[1]), np.nan, dtype=np.float32)
                probabilities.setdefault(taxonomy, blank)[part.rows] = rows
        return cls(data.ids, _checksums(data.texts), parts, probabilities)

    @classmethod
    def load(cls, file: Path) -> Self:
        arrays = load_file(file)
        ids, checksums, parts = (arrays.pop(name) for name in ("ids", "checksums", "parts"))
        probabilities = {name.removeprefix(PROBABILITIES): rows for name, rows in arrays.items()}
        return cls(ids, checksums, parts, probabilities)

    def save(self, file: Path) -> None:
        arrays = {PROBABILITIES + taxonomy: rows for taxonomy, rows in self.probabilities.items()}
        columns = {"ids": self.ids, "checksums": self.checksums, "parts": self.parts}
        save_file(columns | arrays, file)

    def fill_in(self, data: Dataset, predicted: Mapping[str, Probabilities]) -> None:
        """Write the scores that are still fair into `predicted`, which has a row per fund of today.

        Once two houses of different parts have become one, the encoder had seen some of it.
        """
        _, then, now = np.intersect1d(self.ids, data.ids, return_indices=True)
        groups, n_parts = np.unique(
            np.unique([data.groups[now], self.parts[then]], axis=1)[0], return_counts=True
        )
        fair = np.isin(data.groups[now], groups[n_parts == 1])
        fair &= self.checksums[then] == _checksums(data.texts.take(now))
        for taxonomy in predicted.keys() & self.probabilities.keys():
            predicted[taxonomy][now[fair]] = self.probabilities[taxonomy][then[fair]]


def _checksums(texts: Texts) -> Indices:
    joined = (f"{name}\n{policy}" for name, policy in zip(texts.names, texts.policies, strict=True))
    return np.array([crc32(text.encode(errors="replace")) for text in joined], dtype=np.int64)
