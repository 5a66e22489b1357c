"""The default ranker: a linear model on a term's wording and embedding, plus cosine similarity.

Each concept's name and definition count as examples of it. So a concept can be ranked as soon as it
is added, and even an empty glossary gives answers.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.svm import LinearSVC

from classifier.encoders.embedding import embed
from classifier.encoders.hub import MPNET
from classifier.recipes.base import Workspace
from classifier.terms.base import Fitness, concept_columns
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm
from classifier.terms.features import WordingFeatures

WEIGHTS_FILE = "blend.safetensors"
WORDING_FILE = "wording.json"


@dataclass(frozen=True, kw_only=True)
class BlendRecipe:
    encoder: str = MPNET
    c: float = 1.0
    concept_weight: float = 2.0
    """The sample weight of a concept's name and of its definition. A term's is 1."""
    cosine_weight: float = 1.0
    temperature: float = 0.29
    """The softmax temperature for the confidence, fitted on held-out FinSim terms."""
    seed: int = 0

    def fit(
        self, examples: Sequence[LabelledTerm], concepts: Sequence[Concept], work: Workspace
    ) -> "BlendRanker":
        described = [concept.described for concept in concepts]
        texts = [e.term for e in examples] + [concept.name for concept in concepts] + described
        labels = concept_columns(examples, concepts) + 2 * list(range(len(concepts)))
        importance = [1.0] * len(examples) + [self.concept_weight] * 2 * len(concepts)

        wording = WordingFeatures.of(texts)
        embeddings = embed(
            texts, self.encoder, work.cache, lambda share: work.progress(share, "Reading the terms")
        )
        svm = LinearSVC(C=self.c, dual=True, tol=0.01, random_state=self.seed)
        svm.fit(sparse.hstack([wording.features(texts), embeddings]), labels, importance)

        # With two concepts there is one row of coefficients, which is for the second concept.
        signs = np.array([-1, 1]) if len(concepts) == 2 else 1
        weights = svm.coef_.T * signs
        # A cosine is linear in the term's embedding too, so it folds into the same weights.
        weights[-embeddings.shape[1] :] += self.cosine_weight * embeddings[-len(concepts) :].T
        return BlendRanker(self.encoder, wording, weights, svm.intercept_ * signs)

    def load(self, folder: Path, concepts: Sequence[Concept]) -> "BlendRanker":
        arrays = load_file(folder / WEIGHTS_FILE)
        wording = WordingFeatures(json.loads((folder / WORDING_FILE).read_text()))
        return BlendRanker(self.encoder, wording, arrays["weights"], arrays["bias"])


@dataclass(frozen=True)
class BlendRanker:
    encoder: str
    wording: WordingFeatures
    weights: NDArray[np.floating]
    bias: NDArray[np.floating]

    def fitness(self, terms: Sequence[str], work: Workspace) -> Fitness:
        embeddings = embed(terms, self.encoder, work.cache)
        return sparse.hstack([self.wording.features(terms), embeddings]) @ self.weights + self.bias

    def save(self, folder: Path) -> None:
        arrays = {"weights": np.ascontiguousarray(self.weights), "bias": self.bias}
        save_file(arrays, folder / WEIGHTS_FILE)
        (folder / WORDING_FILE).write_text(json.dumps(self.wording.idf))
