"""How much each fund's name and policy say of each concept."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Texts
from classifier.prior.facets import KNOWN, answers_a_facet, broader, facet_of, family_of
from classifier.reading.counts import Counts
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.reader import Tally, TextFeaturizer
from classifier.reading.salience import Salience
from classifier.reading.stated_ranges import range_concepts

Amounts = NDArray[np.float32]
"""A row per fund and a column per concept."""

REPEATS = 0.7
"""Mentions are raised to this power, so that repeating a word adds less and less."""
SCATTER = {"place": 1.5, "sector": 1.5}
"""How much a second region or sector in a text counts towards "global" or "all sectors"."""
OVERLAPPING = {
    *("region:global", "region:foreign", "region:emerging", "place:developed", "place:tax_wrapper"),
    "sector:all",
}
"""These do not count as a second region or sector, because they overlap with the others."""


@dataclass(frozen=True)
class Profiles:
    concepts: tuple[str, ...]
    said: Amounts
    """A mention counts only for its narrowest concept: "Japan" adds nothing to Asia-Pacific."""
    excluded: Amounts

    @classmethod
    def read(cls, texts: Texts, gazetteer: Gazetteer) -> Self:
        reader = TextFeaturizer(salience=Salience(), gazetteer=gazetteer)
        return cls.of(reader.count(texts, tallies_only=True), gazetteer)

    @classmethod
    def of(cls, counts: Counts, gazetteer: Gazetteer) -> Self:
        """Build the funds' profiles, including concepts that their mentions only suggest."""
        concepts = all_concepts(gazetteer)
        name, policy, excluded = (counts.columns(tally.hashes(concepts)) for tally in Tally)
        tables = _tables(concepts)
        direct = tables.narrowed(name) * tables.in_name + tables.narrowed(policy) ** REPEATS
        said = direct * tables.weights + direct @ tables.implies + excluded @ tables.not_implies
        _add_blends(said, concepts)
        for facet, weight in SCATTER.items():
            second = np.sort(said @ tables.broadest[facet], axis=1)[:, -2]
            said[:, concepts.index(KNOWN["facets"][facet]["usual"])] += weight * second
        return cls(concepts, said, excluded)

    def __len__(self) -> int:
        return len(self.said)


def all_concepts(gazetteer: Gazetteer) -> tuple[str, ...]:
    shipped = Gazetteer.shipped().concepts
    return tuple(
        dict.fromkeys([*shipped, *gazetteer.concepts, *range_concepts(), *KNOWN["blends"]])
    )


def as_stated(mentioned: Amounts, concepts: tuple[str, ...]) -> Amounts:
    """Return what the mentions state outright, without the concepts that they only imply."""
    tables = _tables(concepts)
    said = tables.narrowed(mentioned) * tables.weights
    _add_blends(said, concepts)
    return said


def _add_blends(said: Amounts, concepts: tuple[str, ...]) -> None:
    for blend, about in KNOWN["blends"].items():
        parts = [concepts.index(part) for part in about["of"]]
        said[:, concepts.index(blend)] += about["weight"] * said[:, parts].min(axis=1)


@dataclass(frozen=True)
class _Tables:
    """The settings of facets.toml, as matrices over a list of concepts."""

    in_name: Amounts
    weights: Amounts
    within: Amounts
    """Whether the row's concept lies directly within the column's."""
    implies: Amounts
    not_implies: Amounts
    broadest: dict[str, Amounts]
    """By facet: whether the row's concept belongs to each of the facet's broadest concepts."""

    def narrowed(self, amounts: Amounts) -> Amounts:
        return (amounts - amounts @ self.within).clip(min=0)


@lru_cache(maxsize=4)
def _tables(concepts: tuple[str, ...]) -> _Tables:
    def matrix(rows: list[list[float]] | list[list[bool]]) -> Amounts:
        return np.array(rows, dtype=np.float32)

    def implied(*keys: str) -> list[float]:
        found = {c: w for key in keys for c, w in KNOWN["implies"].get(key, {}).items()}
        return [found.get(concept, 0) for concept in concepts]

    def parents(concept: str) -> frozenset[str]:
        return broader(concept).difference(*map(broader, broader(concept)))

    def broadest(facet: str) -> Amounts:
        tops = [
            c
            for c in filter(answers_a_facet, concepts)
            if facet_of(c).name == facet and not broader(c) and c not in OVERLAPPING
        ]
        return matrix([[top == c or top in broader(c) for top in tops] for c in concepts])

    weights = [KNOWN["weights"].get(c, 1) * answers_a_facet(c) for c in concepts]
    return _Tables(
        in_name=matrix([[facet_of(concept).in_name for concept in concepts]]),
        weights=matrix([weights]),
        within=matrix([[outer in own for outer in concepts] for own in map(parents, concepts)]),
        implies=matrix([implied(family_of(c), c) for c in concepts]),
        not_implies=matrix([implied(f"not {concept}") for concept in concepts]),
        broadest={facet: broadest(facet) for facet in SCATTER},
    )
