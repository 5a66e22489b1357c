"""Facets, which group concepts by topic (asset, region, sector), and the hierarchy of concepts."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Any

from classifier.reading.gazetteer import Gazetteer
from classifier.reading.stated_ranges import concepts_within

KNOWN: dict[str, Any] = tomllib.loads(Path(__file__).with_name("facets.toml").read_text("utf-8"))
"""The contents of facets.toml, which describes each of its own tables."""
KNOWN["implies"] |= {
    concept: implied["suggests"]
    for implied in KNOWN["ranges_imply"]
    for concept in concepts_within(implied["family"], *implied["within"])
}
NO_ANSWER = ("index", "hint", "cue", "rest")
"""Families whose concepts only hint at other concepts, and so belong to no facet."""
ANY_COUNTRY = "place:country"
"""The concept for any country that has no concept of its own, in whatever region."""


@dataclass(frozen=True)
class Facet:
    """One topic on which funds differ, such as the region. facets.toml explains the fields."""

    name: str
    title: str
    doubt: float = 1.5
    in_name: float = 4
    rank: int = 9
    usual: str | None = None
    is_open: bool = False


def family_of(concept: str) -> str:
    return concept.partition(":")[0]


def answers_a_facet(concept: str) -> bool:
    return family_of(concept) not in NO_ANSWER and concept != ANY_COUNTRY


@cache
def facet_of(concept: str) -> Facet:
    """Return a concept's facet. A family that an expert added becomes a facet of its own."""
    for name, settings in KNOWN["facets"].items():
        if family_of(concept) in settings["families"]:
            return Facet(name, **{k: v for k, v in settings.items() if k != "families"})
    return Facet(family_of(concept), family_of(concept).replace("_", " ").capitalize())


@cache
def broader(concept: str) -> frozenset[str]:
    """Return the concepts of the same facet that contain this one: Asia-Pacific, for Japan."""
    parents = _parents().get(concept, ())
    return frozenset(parents).union(*map(broader, parents))


def narrowest(concepts: set[str]) -> set[str]:
    """Return the concepts that contain none of the others."""
    return concepts.difference(*map(broader, concepts))


@cache
def nearest(concept: str) -> list[str]:
    """Return the concepts to fall back on when no class has this one, the best first."""
    of_ranges = [
        word
        for word, (low, high) in KNOWN["nearest_of_ranges"].get(family_of(concept), {}).items()
        if concept in concepts_within(family_of(concept), low, high)
    ]
    listed = (KNOWN["nearest"].get(each, []) for each in (concept, *sorted(broader(concept))))
    return of_ranges + [other for others in listed for other in others]


@cache
def _parents() -> dict[str, list[str]]:
    """Return each concept's parents: broader concepts that most of its phrases also name."""
    meanings = [set(filter(answers_a_facet, m)) for m in Gazetteer.shipped().phrases.values()]
    alone = Counter(concept for meaning in meanings for concept in meaning)
    together = Counter(pair for meaning in meanings for pair in permutations(meaning, 2))
    parents: dict[str, list[str]] = {}
    for (inner, outer), phrases in sorted(together.items()):
        is_within = phrases > 0.6 * alone[inner] and alone[outer] > alone[inner]
        if is_within and facet_of(inner) == facet_of(outer):
            parents.setdefault(inner, []).append(outer)
    return parents
