"""A class-weighted linear model per taxonomy."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse

from classifier.calibration import Logits, probabilities
from classifier.dataset import Mask, Probabilities, Texts
from classifier.prior.fading import Prior
from classifier.prior.profiles import Profiles
from classifier.reading.cache import cached_counts
from classifier.reading.counts import Vocabulary
from classifier.reading.reader import TextFeaturizer

if TYPE_CHECKING:
    from classifier.recipes.base import Workspace

WEIGHTS_FILE = "linear.safetensors"
CARD_FILE = "linear.json"
READER_FILE = "reader.json"
PRIORS_FILE = "priors.json"
UNSTATED_FOLDER = "unstated"


@dataclass(frozen=True)
class LinearHead:
    """One taxonomy's model. `weights` has a row per feature and a column per class."""

    classes: tuple[str, ...]
    suppressed: tuple[str, ...]
    vocabulary: Vocabulary
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]
    temperature: float = 1.0
    prior: Prior | None = None

    def logits(self, features: sparse.csr_matrix) -> Logits:
        """Return the linear model's logits, without what the prior adds."""
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class LinearModel:
    reader: TextFeaturizer
    heads: Mapping[str, LinearHead]
    unstated_heads: Mapping[str, LinearHead] = field(default_factory=dict)
    """Models that predict "the text does not say", for taxonomies with enough such labels."""

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return {taxonomy: head.classes for taxonomy, head in self.heads.items()}

    def predict(self, texts: Texts, work: "Workspace") -> dict[str, Probabilities]:
        logits = scorer(self.reader, texts, work.cache)
        return {t: probabilities(logits(head), head.temperature) for t, head in self.heads.items()}

    def seems_unstated(self, taxonomy: str, texts: Texts) -> Mask:
        """Return which texts resemble those that were labelled "the text does not say"."""
        logits = scorer(self.reader, texts)(self.unstated_heads[taxonomy])
        return logits.argmax(axis=1) == 1

    def save(self, folder: Path) -> None:
        (folder / READER_FILE).write_text(json.dumps(self.reader.as_json()))
        _save_heads(self.heads, folder)
        if self.unstated_heads:
            (folder / UNSTATED_FOLDER).mkdir(exist_ok=True)
            _save_heads(self.unstated_heads, folder / UNSTATED_FOLDER)

    @classmethod
    def load(cls, folder: Path) -> Self:
        reader = _load_reader((folder / READER_FILE).read_text())
        unstated = folder / UNSTATED_FOLDER
        unstated_heads = _load_heads(unstated, reader) if unstated.exists() else {}
        return cls(reader, _load_heads(folder, reader), unstated_heads)


def scorer(
    reader: TextFeaturizer, texts: Texts, folder: Path | None = None
) -> Callable[[LinearHead], Logits]:
    """Return a function that gives any head's logits for these texts, with what its prior adds.

    The texts are read once for all heads. `folder` holds the cache of counts.
    """
    counts = cache(lambda suppressed: cached_counts(reader, texts.without(suppressed), folder))
    features = cache(lambda suppressed, vocabulary: vocabulary.features(counts(suppressed)))
    profiles = cache(lambda suppressed: Profiles.of(counts(suppressed), reader.gazetteer))

    def logits(head: LinearHead) -> Logits:
        suppressed = head.suppressed
        learned = head.logits(features(suppressed, head.vocabulary))
        if head.prior is None:
            return learned
        return learned + head.prior.logits(profiles(suppressed), texts.without(suppressed))

    return logits


@lru_cache(maxsize=2)
def _load_reader(settings: str) -> TextFeaturizer:
    """Load the text featurizer.

    It is cached, because a refit on the same texts has the same one.
    """
    return TextFeaturizer.from_json(json.loads(settings))


def _save_heads(heads: Mapping[str, LinearHead], folder: Path) -> None:
    """Save the heads. A shared vocabulary is saved once, under the first taxonomy that uses it."""
    arrays: dict[str, NDArray[Any]] = {}
    card, owners = {}, dict[Vocabulary, str]()
    for taxonomy, head in heads.items():
        owner = owners.setdefault(head.vocabulary, taxonomy)
        card[taxonomy] = [head.classes, head.suppressed, head.temperature, owner]
        for name in ("hashes", "idf", "of_one_house"):
            arrays[f"{owner}/{name}"] = getattr(head.vocabulary, name)
        arrays[f"{taxonomy}/weights"], arrays[f"{taxonomy}/bias"] = head.weights, head.bias
    save_file(arrays, folder / WEIGHTS_FILE)
    (folder / CARD_FILE).write_text(json.dumps(card))
    if priors := {t: head.prior.as_json() for t, head in heads.items() if head.prior}:
        (folder / PRIORS_FILE).write_text(json.dumps(priors))


def _load_heads(folder: Path, reader: TextFeaturizer) -> dict[str, LinearHead]:
    arrays, priors_file = load_file(folder / WEIGHTS_FILE), folder / PRIORS_FILE
    priors = json.loads(priors_file.read_text()) if priors_file.exists() else {}

    @cache
    def vocabulary(owner: str) -> Vocabulary:
        hashes, lengths = arrays[f"{owner}/hashes"], np.array(reader.lengths, dtype=np.float32)
        return Vocabulary(hashes, arrays[f"{owner}/idf"], arrays[f"{owner}/of_one_house"], lengths)

    return {
        taxonomy: LinearHead(
            tuple(classes),
            tuple(suppressed),
            vocabulary(owner),
            arrays[f"{taxonomy}/weights"],
            arrays[f"{taxonomy}/bias"],
            temperature,
            Prior.from_json(priors[taxonomy]) if taxonomy in priors else None,
        )
        for taxonomy, (classes, suppressed, temperature, owner) in json.loads(
            (folder / CARD_FILE).read_text()
        ).items()
    }
