"""The first of two steps on a long policy: choosing the sentences that the encoder then reads."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Probabilities, Texts
from classifier.linear import LinearModel
from classifier.reading.sentences import sentences
from classifier.recipes.base import Workspace

SETTINGS_FILE = "selector.json"
FEWEST_SENTENCES = 2
UNLIKELY_DISCOUNT = 0.25
"""The power of a class's probability, going by the whole policy, that its sentences count for."""
POLICIES_AT_ONCE = 256
"""Bounds the memory that scoring sentences takes."""


@dataclass(frozen=True)
class SentenceSelector:
    """Shortens each policy to at most `words`, by what a linear model makes of its sentences.

    The model is saved with the encoder and never refitted, so that the encoder is always given the
    kind of sentences that it was trained on.
    """

    model: LinearModel
    words: int

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(LinearModel.load(folder), **json.loads((folder / SETTINGS_FILE).read_text()))

    def save(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.model.save(folder)
        (folder / SETTINGS_FILE).write_text(json.dumps({"words": self.words}))

    def is_long(self, policy: str) -> bool:
        return len(policy.split()) > self.words

    def shorten(self, policies: Sequence[str]) -> list[str]:
        """Return each policy's chosen sentences, in reading order. A short policy stays whole."""
        long = list(dict.fromkeys(filter(self.is_long, policies)))
        shortened: dict[str, str] = {}
        for start in range(0, len(long), POLICIES_AT_ONCE):
            batch = long[start : start + POLICIES_AT_ONCE]
            split = [list(dict.fromkeys(sentences(policy))) for policy in batch]
            relevance = self._relevance(batch, split)
            for policy, own, scores in zip(batch, split, relevance, strict=True):
                shortened[policy] = " ".join(own[place] for place in self._chosen(own, scores))
        return [shortened.get(policy, policy) for policy in policies]

    def _relevance(
        self, policies: Sequence[str], split: Sequence[Sequence[str]]
    ) -> list[NDArray[np.float32]]:
        """For each policy, a row per sentence and a column per taxonomy.

        A sentence bears on a taxonomy by how much more it favours some class than a blank text
        does. A class counts less when the whole policy makes it unlikely.
        """
        lengths = [len(own) for own in split]
        of_policies = self._predict(policies)
        of_sentences = self._predict(["", *(sentence for own in split for sentence in own)])
        columns = []
        for taxonomy, predicted in of_sentences.items():
            learned = predicted[0] > 0
            logs = np.log(predicted[:, learned].clip(min=np.finfo(np.float32).tiny))
            gains = logs[1:] - logs[0]
            likely = of_policies[taxonomy][:, learned]
            likely = np.repeat(likely / likely.max(axis=1, keepdims=True), lengths, axis=0)
            gains = (gains - gains.mean(axis=1, keepdims=True)) * likely**UNLIKELY_DISCOUNT
            columns.append(gains.max(axis=1))
        return np.split(np.column_stack(columns), np.cumsum(lengths)[:-1])

    def _predict(self, passages: Sequence[str]) -> dict[str, Probabilities]:
        blank = [""] * len(passages)
        return self.model.predict(Texts(blank, list(passages), blank), Workspace())

    def _chosen(self, own: Sequence[str], relevance: NDArray[np.float32]) -> list[int]:
        """Take the opening sentence, and then each taxonomy's best, its second best, and so on.

        The choice ends at the first sentence that does not fit.
        """
        ranks = (-relevance).argsort(axis=0).argsort(axis=0).min(axis=1)
        ranks[0] = -1
        order = np.lexsort([-relevance.max(axis=1), ranks])
        words = np.cumsum([len(own[place].split()) for place in order])
        return sorted(order[: max(FEWEST_SENTENCES, np.sum(words <= self.words))].tolist())
