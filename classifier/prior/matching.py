"""How well each fund fits each class of a taxonomy, going by what the classes mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import Mask, Texts
from classifier.phrases import which_contain
from classifier.prior.facets import Facet, answers_a_facet, broader, facet_of, family_of, nearest
from classifier.prior.meanings import Meaning
from classifier.prior.profiles import Profiles

Matches = NDArray[np.float32]
"""From 0 to 1, with a row per fund and a column per class."""

PHRASE_IN_NAME, PHRASE_IN_POLICY = 0.9, 0.6
OTHER_FACETS = 0.25
"""The weight of a class's other facets beside its worst-matching one. They break ties."""
NEXT_TO_NOTHING = 1.5
EXCLUSION_DOUBT = 0.2
UNKNOWN_SHARE = 0.3
"""The weight of a class with no known concepts in the unmatched rest. The catch-all's is 1."""

Claims = dict[Facet, frozenset[str]]
"""For each facet that a class's meaning uses, all the concepts that count for the class."""


def match_classes(meanings: Sequence[Meaning], profiles: Profiles, texts: Texts) -> Matches:
    """Return how well each fund matches each class.

    A class matches about as well as its worst-matching facet, and gives way to a narrower class
    that also matches. The unmatched rest goes to the catch-all class and to the classes with no
    known concepts.
    """
    plan = _plan(tuple(meanings), profiles.concepts)
    fits = np.zeros((len(profiles), len(meanings)), dtype=np.float32)
    shares = _Shares(profiles, plan.left_to_catch_all)
    for column, (claims, stated) in enumerate(zip(plan.claims, plan.must_exclude, strict=True)):
        needed = [shares.of(facet, concepts) for facet, concepts in claims.items()]
        needed += [shares.of_exclusion(stated)] if stated else []
        if needed:
            weakest, all_told = np.min(needed, axis=0), np.prod(needed, axis=0)
            fits[:, column] = weakest ** (1 - OTHER_FACETS) * all_told**OTHER_FACETS

    matches = fits / plan.twins
    for column, narrower in enumerate(plan.narrower):
        matches[:, column] *= 1 - fits[:, narrower].max(axis=1, initial=0)
    takers = np.array([m.is_catch_all or UNKNOWN_SHARE * (not m.is_understood) for m in meanings])
    if takers.any():
        matches += (1 - matches.sum(axis=1, keepdims=True)).clip(min=0) * takers / takers.sum()
    found = phrases_found(meanings, texts)
    return matches * (1 - found.max(axis=1, keepdims=True)) + found


def say_nothing(meanings: Sequence[Meaning], profiles: Profiles) -> Mask:
    """Return which funds' texts say almost nothing in the facets that these classes use."""
    facets = {facet_of(concept) for meaning in meanings for concept in meaning.concepts}
    columns = [facet_of(concept) in facets for concept in profiles.concepts]
    return profiles.said[:, columns].sum(axis=1) < NEXT_TO_NOTHING


def phrases_found(meanings: Sequence[Meaning], texts: Texts) -> Matches:
    """Return the match that each class gets from its own phrases, in the name or the policy."""
    found = np.zeros((len(texts), len(meanings)), dtype=np.float32)
    for column, meaning in enumerate(meanings):
        if meaning.phrases:
            found[which_contain(meaning.phrases, texts.policies), column] = PHRASE_IN_POLICY
            found[which_contain(meaning.phrases, texts.names), column] = PHRASE_IN_NAME
    return found


def claimed_concepts(meanings: Sequence[Meaning], concepts: tuple[str, ...]) -> list[Claims]:
    return _plan(tuple(meanings), concepts).claims


@lru_cache(maxsize=2048)
def columns_of(wanted: frozenset[str] | Facet, concepts: tuple[str, ...]) -> Mask:
    """Return which of the `concepts` are among the wanted ones, or belong to the wanted facet."""
    if isinstance(wanted, Facet):
        return np.array([facet_of(concept).name == wanted.name for concept in concepts])
    return np.array([concept in wanted for concept in concepts])


class _Shares:
    def __init__(self, profiles: Profiles, left_to_catch_all: frozenset[Facet]) -> None:
        self.profiles, self.left_to_catch_all = profiles, left_to_catch_all
        self._totals: dict[Facet, NDArray[np.float32]] = {}

    def of(self, facet: Facet, concepts: frozenset[str]) -> NDArray[np.float32]:
        """Return, for each fund, these concepts' share of all that it says in the facet."""
        said = self.profiles.said[:, self._columns(concepts)].sum(axis=1)
        if facet.usual is None:
            return said / (said + facet.doubt)
        if facet not in self._totals:
            self._totals[facet] = self.profiles.said[:, self._columns(facet)].sum(axis=1)
        silence = facet.doubt * (facet.usual in concepts and facet not in self.left_to_catch_all)
        return (said + silence) / (self._totals[facet] + facet.doubt)

    def of_exclusion(self, concepts: frozenset[str]) -> NDArray[np.float32]:
        said = self.profiles.excluded[:, self._columns(concepts)].sum(axis=1)
        return said / (said + EXCLUSION_DOUBT)

    def _columns(self, wanted: frozenset[str] | Facet) -> Mask:
        return columns_of(wanted, self.profiles.concepts)


@dataclass(frozen=True)
class _Plan:
    """The part of matching that does not depend on the funds. Each list has an entry per class."""

    claims: list[Claims]
    must_exclude: list[frozenset[str]]
    """The exclusions that a fund must state: "ex Japan", if there is also a plain "Asia" class."""
    narrower: list[list[int]]
    twins: NDArray[np.float32]
    """How many classes have this meaning, this one included."""
    left_to_catch_all: frozenset[Facet]
    """The facets in which a silent text goes to the catch-all class, and not to the default."""


@lru_cache(maxsize=128)
def _plan(meanings: tuple[Meaning, ...], concepts: tuple[str, ...]) -> _Plan:
    known = list(filter(answers_a_facet, concepts))

    def within(wanted: Sequence[str]) -> set[str]:
        named = {c for c in known if f"{family_of(c)}:any" in wanted and c != facet_of(c).usual}
        return named | {c for c in known if c in wanted or not broader(c).isdisjoint(wanted)}

    own = [within(m.concepts) - within(m.excluded) for m in meanings]
    claimed = set().union(*own)
    stand_ins = {
        concept: next((other for other in nearest(concept) if other in claimed), None)
        for concept in set(known) - claimed
    }
    claims = []
    for meaning, has in zip(meanings, own, strict=True):
        has |= {concept for concept, other in stand_ins.items() if other in has}
        has -= within(meaning.excluded)
        facets = dict.fromkeys(map(facet_of, meaning.concepts))
        claims.append({f: frozenset(c for c in has if facet_of(c) == f) for f in facets})

    plain = {meaning.concepts for meaning in meanings if not meaning.excluded}
    same = Counter((meaning.concepts, meaning.excluded) for meaning in meanings)
    return _Plan(
        claims,
        [frozenset(m.excluded if m.concepts in plain else ()) for m in meanings],
        [[i for i, other in enumerate(claims) if _is_narrower(other, own)] for own in claims],
        np.array([same[m.concepts, m.excluded] for m in meanings], dtype=np.float32),
        frozenset(
            facet
            for meaning, its_claims in zip(meanings, claims, strict=True)
            if meaning.takes_silence
            for each in ([its_claims] if its_claims else claims)
            for facet in each
        ),
    )


def _is_narrower(first: Claims, second: Claims) -> bool:
    """Return whether a fund that matches both classes belongs in the first."""
    if not first or first == second or any(first[f] - second[f] for f in first if f in second):
        return False
    return _rank(first, second) > _rank(second, first) or second.keys() <= first.keys()


def _rank(claims: Claims, other: Claims) -> int:
    """Return the rank of the most specific facet that only this class uses, ignoring defaults."""
    own = (f.rank * (f.usual not in claims[f]) for f in claims if f not in other)
    return max(own, default=-1)
