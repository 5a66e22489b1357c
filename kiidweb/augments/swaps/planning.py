"""Working out, from what the classes mean, how a fund of one class becomes a fund of another."""

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from augment.swap.changes import FacetChange, MarkedText, Swap
from classifier.prior.facets import (
    ANY_COUNTRY,
    Facet,
    answers_a_facet,
    facet_of,
    family_of,
    narrowest,
)
from classifier.prior.matching import Claims, claimed_concepts
from classifier.prior.meanings import Meanings
from classifier.prior.profiles import all_concepts
from classifier.prior.understanding import INCIDENTAL
from classifier.reading.gazetteer import Gazetteer
from classifier.reading.stated_ranges import YEARS
from kiidweb.augments.swaps.marking import mark

KINDS = tomllib.loads(Path(__file__).with_name("kinds_of_fund.toml").read_text("utf-8"))
ANY_SECTOR = "sector:all"


@dataclass(frozen=True)
class SwapPlanner:
    meanings: Meanings
    """By class name."""
    gazetteer: Gazetteer
    added_phrases: Sequence[str] = ()
    """The phrases that experts added, as they typed them."""

    def swaps_into(self, label: str, sources: Collection[str]) -> dict[str, Swap]:
        """Return a swap for each class among `sources` that is a good starting point."""
        return {source: self._swap(source, label) for source in self._starts(label, sources)}

    def can_make(self, label: str, sources: Collection[str], languages: Collection[str]) -> bool:
        swaps = (self._swap(source, label) for source in self._starts(label, sources)[:1])
        return any(swap.can_be_written_in(language) for swap in swaps for language in languages)

    def _starts(self, label: str, sources: Collection[str]) -> list[str]:
        """Return the nearest classes that need the fewest changes."""
        if not self._claims.get(label):
            return []
        changes = {s: len(self._unmet(s, label)) for s in sources if s in self.meanings}
        nearest = self._nearest(label, [source for source in changes if changes[source]])
        fewest = min((changes[source] for source in nearest), default=0)
        return [source for source in nearest if changes[source] == fewest]

    def _unmet(self, source: str, label: str) -> list[Facet]:
        """Return the facets in which a fund of `source` does not already fit `label`."""
        has, wants = self._claims[source], self._claims[label]
        return [facet for facet in wants if not (has.get(facet) and has[facet] <= wants[facet])]

    def _nearest(self, label: str, sources: Collection[str]) -> list[str]:
        """Prefer the usual starting point, then classes that answer the same question."""
        facets, concepts = self._claims[label].keys(), self.meanings[label].concepts
        usual = {other for c in concepts for other in KINDS["made_from"].get(c, ())}
        return (
            [s for s in sources if len(facets) == 1 and self._means_only(s, usual)]
            or [s for s in sources if self._claims[s] and self._claims[s].keys() <= facets]
            or [s for s in sources if self._claims[s].keys() & facets]
            or [s for s in sources if self.meanings[s].is_catch_all]
            or list(sources)
        )

    def _means_only(self, label: str, concepts: set[str]) -> bool:
        own = self.meanings[label].concepts
        return bool(own) and concepts.issuperset(own)

    def _swap(self, source: str, label: str) -> Swap:
        has, wants = self._claims[source], self._claims[label]
        changes = [self._change(source, label, facet) for facet in self._unmet(source, label)]
        changes = self._with_theme_for_sector(changes)
        keys = [key for change in changes for key in (change.facet, *change.concepts)]
        clashes = self._named(entry for key in keys for entry in KINDS["clashes"].get(key, ()))
        # "Small European companies" must lose its size to become a fund of the class "Japan".
        left_behind = [has[facet] for facet in has if facet not in wants and facet.name != "asset"]
        clashes = clashes.union(*left_behind).difference(*wants.values())
        return Swap(label, tuple(changes), clashes, self.meanings[label].excluded, self._phrases)

    def _change(self, source: str, label: str, facet: Facet) -> FacetChange:
        meant, accepted = self.meanings[label].concepts, self._claims[label][facet]
        concepts = [concept for concept in meant if facet_of(concept) == facet]
        if facet.name != "place":
            concepts = sorted(narrowest(set(concepts)))
        varieties = KINDS["varieties"].get(" ".join(sorted(meant, reverse=True)), ())
        concepts += [concept for concept in varieties if concept in accepted]
        if facet.usual:
            rivals = {c for c in self._concepts if answers_a_facet(c) or c == ANY_COUNTRY}
        else:  # A fund can have several themes or strategies, so only other classes' are rivals.
            rivals = {c for claims in self._claims.values() for c in claims.get(facet, ())}
        return FacetChange(
            facet.name,
            tuple(concepts),
            accepted,
            frozenset(c for c in rivals - accepted - INCIDENTAL if facet_of(c) == facet),
            frozenset(KINDS["qualifies"].get(facet.name, ())),
            self._own_words(label, accepted),
            self._sector_of(source) if facet.name == "sector" else (),
        )

    def _sector_of(self, label: str) -> tuple[str, ...]:
        own = (c for c in self.meanings[label].concepts if family_of(c) == "sector")
        return tuple(sorted(narrowest(set(own)) - {ANY_SECTOR}))

    def _own_words(self, label: str, concepts: frozenset[str]) -> tuple[str, ...]:
        """Return the words of a class's name, if its concepts alone would not tell it apart."""
        meaning, name = self.meanings[label], self._names[label]
        twins = [other for other in self.meanings.values() if other.concepts == meaning.concepts]
        has_twin = sum(twin.excluded == meaning.excluded for twin in twins) > 1
        return tuple(
            name.text[mention.start : mention.end]
            for mention in name.mentions
            if mention.concepts & concepts and (has_twin or ANY_COUNTRY in mention.concepts)
        )

    def _with_theme_for_sector(self, changes: list[FacetChange]) -> list[FacetChange]:
        """ "Water" names both a theme and the sector of ecology, so it is all that is written."""
        by_facet = {change.facet: change for change in changes}
        if (sector := by_facet.get("sector")) and (theme := by_facet.get("theme")):
            phrases = self.gazetteer.phrases.values()
            if any({theme.concepts[0], sector.concepts[0]} <= set(named) for named in phrases):
                rivals = sector.rivals | theme.rivals | set(sector.concepts)
                both = replace(theme, rivals=rivals)
                return [both, *(change for change in changes if change not in (sector, theme))]
        return changes

    def _named(self, entries: Iterable[str]) -> frozenset[str]:
        wanted = set(entries)
        return frozenset(c for c in self._concepts if c in wanted or family_of(c) in wanted)

    @cached_property
    def _concepts(self) -> tuple[str, ...]:
        return all_concepts(self.gazetteer)

    @cached_property
    def _claims(self) -> dict[str, Claims]:
        claims = claimed_concepts(list(self.meanings.values()), self._concepts)
        return dict(zip(self.meanings, claims, strict=True))

    @cached_property
    def _names(self) -> dict[str, MarkedText]:
        marked = mark(list(self.meanings), self.gazetteer, are_names=True)
        return dict(zip(self.meanings, marked, strict=True))

    @cached_property
    def _phrases(self) -> Mapping[str, list[str]]:
        """The words for each concept in the experts' phrases and in the names of the classes."""
        phrases: dict[str, list[str]] = {}
        for passage in [*mark(self.added_phrases, self.gazetteer), *self._names.values()]:
            for mention in passage.mentions:
                # No policy says that it invests in "Multi-sector companies".
                for concept in mention.concepts - {ANY_SECTOR}:
                    words = passage.text[mention.start : mention.end]
                    phrases.setdefault(concept, []).append(words)
        for label, meaning in self.meanings.items():
            if all(family_of(concept) == YEARS for concept in meaning.concepts):
                phrases |= {concept: [label] for concept in meaning.concepts}
        return phrases
