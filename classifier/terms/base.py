"""The interfaces of the recipes and rankers for terms."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from classifier.recipes.base import Workspace
from classifier.terms.concepts import Concept
from classifier.terms.examples import LabelledTerm

Fitness = NDArray[np.floating]
"""A row per term and a column per concept. A higher value is a better fit."""


class Ranker(Protocol):
    def fitness(self, terms: Sequence[str], work: Workspace) -> Fitness:
        """Score each term against each concept, in the order that it was fitted with."""


class TermRecipe(Protocol):
    def fit(
        self, examples: Sequence[LabelledTerm], concepts: Sequence[Concept], work: Workspace
    ) -> Ranker: ...


def concept_columns(examples: Sequence[LabelledTerm], concepts: Sequence[Concept]) -> list[int]:
    column = {concept.name: i for i, concept in enumerate(concepts)}
    return [column[example.concept] for example in examples]
