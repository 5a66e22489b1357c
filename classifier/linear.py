"""A class-weighted linear model per taxonomy."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from sklearn.svm import LinearSVC

from classifier.calibration import Logits, probabilities
from classifier.dataset import Indices, Probabilities, Target, Texts
from classifier.ngrams import Counts, Vocabulary

if TYPE_CHECKING:
    from classifier.recipes.base import Workspace

WEIGHTS_FILE = "linear.safetensors"
CARD_FILE = "linear.json"


@dataclass(frozen=True)
class LinearHead:
    """One taxonomy's model. `weights` has a row per n-gram and a column per class."""

    classes: tuple[str, ...]
    suppressed: tuple[str, ...]
    vocabulary: Vocabulary
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    temperature: float = 1.0

    @classmethod
    def fit(
        cls,
        counts: Counts,
        labels: Indices,
        importance: NDArray[np.float64],
        target: Target,
        *,
        c: float,
        seed: int,
    ) -> Self:
        vocabulary = Vocabulary.of(counts)
        svm = LinearSVC(C=c, dual=True, tol=0.1, random_state=seed)
        svm.fit(vocabulary.features(counts), labels, importance)
        # With two classes there is one row of coefficients, which speaks for the second.
        signs = np.array([-1, 1]) if len(svm.classes_) == 2 else 1
        weights = np.zeros((len(vocabulary.hashes), len(target.classes)), dtype=np.float32)
        bias = np.full(len(target.classes), -np.inf, dtype=np.float32)
        weights[:, svm.classes_] = svm.coef_.T * signs
        bias[svm.classes_] = svm.intercept_ * signs
        return cls(target.classes, target.suppressed, vocabulary, weights, bias)

    def logits(self, counts: Counts) -> Logits:
        return self.vocabulary.features(counts) @ self.weights + self.bias


@dataclass(frozen=True)
class LinearModel:
    heads: Mapping[str, LinearHead]

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return {taxonomy: head.classes for taxonomy, head in self.heads.items()}

    def predict(self, texts: Texts, work: "Workspace") -> dict[str, Probabilities]:
        counts = cache(lambda suppressed: Counts.of(texts.without(suppressed)))
        return {
            taxonomy: probabilities(head.logits(counts(head.suppressed)), head.temperature)
            for taxonomy, head in self.heads.items()
        }

    def save(self, folder: Path) -> None:
        arrays: dict[str, NDArray[np.generic]] = {}
        card = {}
        for taxonomy, head in self.heads.items():
            card[taxonomy] = [head.classes, head.suppressed, head.temperature]
            arrays[f"{taxonomy}/hashes"] = head.vocabulary.hashes
            arrays[f"{taxonomy}/idf"] = head.vocabulary.idf
            arrays[f"{taxonomy}/weights"] = head.weights
            arrays[f"{taxonomy}/bias"] = head.bias
        save_file(arrays, folder / WEIGHTS_FILE)
        (folder / CARD_FILE).write_text(json.dumps(card))

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / WEIGHTS_FILE)
        card = json.loads((folder / CARD_FILE).read_text())
        return cls(
            {
                taxonomy: LinearHead(
                    tuple(classes),
                    tuple(suppressed),
                    Vocabulary(arrays[f"{taxonomy}/hashes"], arrays[f"{taxonomy}/idf"]),
                    arrays[f"{taxonomy}/weights"],
                    arrays[f"{taxonomy}/bias"],
                    temperature,
                )
                for taxonomy, (classes, suppressed, temperature) in card.items()
            }
        )
