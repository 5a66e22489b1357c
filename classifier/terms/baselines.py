"""The published baselines: four classifiers, each on TF-IDF and on embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from classifier.encoders.embedding import embed
from classifier.recipes.base import Workspace
from classifier.terms.base import Fitness, concept_columns
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm

CLASSIFIERS = {
    "logistic regression": LogisticRegression,
    "linear SVM": LinearSVC,
    "random forest": RandomForestClassifier,
    "decision tree": DecisionTreeClassifier,
}


@dataclass(frozen=True)
class Baseline:
    """A classifier with its library's default settings, on TF-IDF unless it has an encoder."""

    classifier: str
    encoder: str | None = None
    seed: int = 0

    def fit(
        self, examples: Sequence[LabelledTerm], concepts: Sequence[Concept], work: Workspace
    ) -> "BaselineRanker":
        terms = [example.term for example in examples]
        tfidf = TfidfVectorizer().fit(terms)

        def features(terms: Sequence[str]) -> Any:
            if self.encoder:
                return embed(terms, self.encoder, work.cache)
            return tfidf.transform(terms)

        classifier = CLASSIFIERS[self.classifier](random_state=self.seed)
        classifier.fit(features(terms), concept_columns(examples, concepts))
        return BaselineRanker(features, classifier, len(concepts))


@dataclass(frozen=True)
class BaselineRanker:
    features: Callable[[Sequence[str]], Any]
    classifier: Any
    n_concepts: int

    def fitness(self, terms: Sequence[str], work: Workspace) -> Fitness:
        judge = getattr(self.classifier, "predict_proba", None) or self.classifier.decision_function
        judged = judge(self.features(terms))
        fitness = np.full((len(terms), self.n_concepts), -np.inf)
        # With two concepts an SVM gives one margin, which is for the second concept.
        fitness[:, self.classifier.classes_] = (
            np.c_[-judged, judged] if judged.ndim == 1 else judged
        )
        return fitness
