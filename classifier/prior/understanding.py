"""Reading what each class of a taxonomy means from its name, translations and definition."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from classifier.prior.facets import KNOWN, answers_a_facet, facet_of, family_of, narrowest
from classifier.prior.meanings import Meaning
from classifier.reading.concepts import Named
from classifier.reading.gazetteer import Gazetteer, read_phrases
from classifier.reading.ranges import find_ranges
from classifier.reading.roles import MentionRole
from classifier.reading.sentences import sentences
from classifier.reading.stated_ranges import EQUITY_PERCENT, YEARS, concepts_within
from classifier.reading.tokens import Tokens

PROSE_WORDS = (Path(__file__).with_name("definition_words.toml"),)
NAME_WORDS = (*PROSE_WORDS, Path(__file__).with_name("class_words.toml"))
REST, UNSTATED, AMBIGUOUS = "rest:other", "rest:unstated", "any:of"
NAME_VOTE = 4
"""In finding which facet a taxonomy is about, a class's name counts as this many definitions."""
NEARLY_NONE, NEARLY_ALL = 10, 70
"""The percentages in equities between which a class is taken to mean a mixed fund."""
LIKELIEST_FACETS = ("asset", "place", "sector", "size", "style", "maturity")
"""The order in which to try facets for an ambiguous word, if the other classes give no hint."""
INCIDENTAL = {"asset:cash", "asset:derivatives", "asset:funds", "asset:currency"}
"""Concepts that a definition often mentions in passing, and that are ignored there."""
CONCEPT = re.compile(r"\b[a-z_]+:\w+")
"""An expert may write a concept as it is, such as `theme:space`."""
_ASIDE = re.compile(r"\s*\([^)]*\)")


@dataclass(frozen=True)
class ClassWording:
    """Everything that the methodology says about one class."""

    names: Sequence[str]
    """Its name first, and then its translations."""
    definition: str = ""
    keywords: Sequence[str] = ()
    parents: Sequence[str] = ()
    """The names of the classes above it."""
    merged: Sequence[str] = ()
    """The names of the classes that were merged into it."""


@dataclass
class _Said:
    """The concepts found in a name or a definition.

    Each of `choices` lists the senses of an ambiguous word, of which one is meant.
    """

    concepts: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)
    choices: list[list[str]] = field(default_factory=list)
    is_rest: bool = False
    """Whether the words are those of a catch-all, such as "other"."""
    is_unstated: bool = False
    """Whether the words describe funds whose text does not say, such as "not specified"."""

    @property
    def facets(self) -> set[str]:
        return _facets(self.concepts)


def understand(
    classes: Mapping[str, ClassWording], gazetteer: Gazetteer, catch_all: str | None = None
) -> dict[str, Meaning]:
    """Return each class's meaning, by key.

    The name counts most. The definition adds to it, or replaces a name that says too little.
    `catch_all` is the class that an expert chose for the funds that match no other.
    """
    in_names, in_prose = _vocabulary(gazetteer, NAME_WORDS), _vocabulary(gazetteer, PROSE_WORDS)
    names = {key: [_read(name, in_names) for name in w.names] for key, w in classes.items()}
    defined = {key: _read(w.definition, in_prose, is_prose=True) for key, w in classes.items()}
    for key, described in defined.items():
        described.concepts = described.concepts or _read_keywords(classes[key], in_prose)
    votes = _facet_votes(map(_of_names, names.values()), list(defined.values()))
    named = {key: _of_names([_chosen(said, votes) for said in names[key]]) for key in classes}
    for key, wording in classes.items():
        for name in wording.merged:
            _widen(named[key], _chosen(_read(name, in_names), votes))
        for parent in reversed(wording.parents):
            _inherit(named[key], _chosen(_read(parent, in_names), votes))

    taken = {concept for said in named.values() for concept in said.concepts}
    twins = Counter(_signature(said) for said in named.values())
    for key, said in named.items():
        described = _chosen(defined[key], votes)
        if _is_a_figure_of_speech(said, described, votes):
            said.concepts = set()
        says_too_little = not said.concepts or twins[_signature(said)] > 1
        if said.concepts or not said.is_rest:
            _add_definition(said, described, taken, votes, stands_in=says_too_little)
        said.is_rest |= described.is_rest or bool(said.excluded)
        said.is_unstated |= described.is_unstated

    if any(said.facets == {"asset"} for said in named.values()):
        for said in (said for said in named.values() if said.facets == {"profile"}):
            said.concepts.add("asset:mixed")
    holders = Counter(concept for said in named.values() for concept in said.concepts)
    meanings = {
        key: Meaning(
            concepts=_with_blends(said.concepts, {c for c in said.concepts if holders[c] > 1}),
            excluded=tuple(sorted(said.excluded - said.concepts)),
            phrases=tuple(classes[key].keywords),
            is_catch_all=said.is_rest and not said.concepts,
            takes_silence=said.is_unstated and len(said.facets) <= 1,
        )
        for key, said in named.items()
    }
    return _with_own_names(_with_catch_all(meanings, catch_all), classes)


def _read(text: str, gazetteer: Gazetteer, *, is_prose: bool = False) -> _Said:
    tokens = Tokens.of(sentences(CONCEPT.sub(",", text)))
    named = Named.of(tokens, gazetteer.mentions(tokens))
    mentions: dict[tuple[int, int], list[str]] = {}
    for concept, role, first in zip(named.ids, named.roles, named.first, strict=True):
        mentions.setdefault((first, role), []).append(named.concepts[concept])
    written = set(CONCEPT.findall(text)).intersection(gazetteer.concepts)
    said = _Said(set() if is_prose else set(filter(_can_be_met, written)))
    for (_, role), concepts in mentions.items():
        meant = narrowest(set(filter(_can_be_met, concepts)))
        if REST in concepts or UNSTATED in concepts:
            said.is_rest = True
            said.is_unstated |= UNSTATED in concepts
        elif role == MentionRole.EXCLUDED:
            said.excluded |= meant
        elif AMBIGUOUS in concepts:
            said.choices.append(_likeliest_first(meant))
        elif not is_prose:
            said.concepts |= meant
        elif role != MentionRole.MINOR:
            said.concepts |= meant - INCIDENTAL
    _add_range(said, text)
    return said


def _read_keywords(wording: ClassWording, gazetteer: Gazetteer) -> set[str]:
    return _read(", ".join(wording.keywords), gazetteer).concepts


def _can_be_met(concept: str) -> bool:
    return answers_a_facet(concept) and concept != AMBIGUOUS and KNOWN["weights"].get(concept) != 0


def _add_range(said: _Said, text: str) -> None:
    """Add the concepts of the first range of years or of equities that the text states.

    A percentage is read as a mixed fund's share of equities, unless it is nearly all or none.
    """
    for found in find_ranges(text):
        if found.unit == YEARS:
            said.concepts.update(concepts_within(YEARS, found.low, found.high))
            return
        is_mixed = "asset:mixed" in said.concepts or "profile" in said.facets
        is_of_equities = "asset:equity" in said.concepts
        if is_mixed or (is_of_equities and found.low < NEARLY_ALL and found.high > NEARLY_NONE):
            said.concepts.update(concepts_within(EQUITY_PERCENT, found.low, found.high))
            said.concepts -= {"asset:equity", "asset:bond"}
            return


def _facet_votes(names: Iterable[_Said], definitions: Sequence[_Said]) -> Counter[str]:
    """Count how much the taxonomy is about each facet, from its names and definitions."""
    votes: Counter[str] = Counter()
    for said in names:
        votes.update(dict.fromkeys(said.facets, NAME_VOTE))
        votes.update(facet for choice in said.choices for facet in _facets(choice))
    # Every definition of a sector may speak of shares. That tells no class from another.
    assets = {c for said in definitions for c in said.concepts if family_of(c) == "asset"}
    for said in definitions:
        votes.update(said.facets - {"asset"} if len(assets) < 2 else said.facets)
    return votes


def _chosen(said: _Said, votes: Counter[str]) -> _Said:
    """Give each ambiguous word its sense in the facet that the taxonomy is most about.

    A sense that names an asset is passed over if the other words already name one.
    """
    for choice in said.choices:
        still_open = [c for c in choice if facet_of(c).name not in said.facets]
        best = max(choice, key=lambda c: votes[facet_of(c).name])
        if facet_of(best).name == "asset" and best not in still_open:
            best = max(still_open or choice, key=lambda c: votes[facet_of(c).name])
        said.concepts.add(best)
    return said


def _of_names(names: Sequence[_Said]) -> _Said:
    return next((said for said in names if said.concepts or said.is_rest), names[0])


def _widen(said: _Said, merged: _Said) -> None:
    """Add the concepts of a class that was merged into this one, in this one's facets."""
    own = said.facets
    said.concepts |= {c for c in merged.concepts if facet_of(c).name in own or not own}


def _inherit(said: _Said, parent: _Said) -> None:
    """Add a parent's concepts in the facets that the child lacks: "Other" under "Bond" is bonds."""
    own = said.facets
    said.concepts |= {concept for concept in parent.concepts if facet_of(concept).name not in own}


def _is_a_figure_of_speech(name: _Said, described: _Said, votes: Counter[str]) -> bool:
    """Return whether a name's concept should be ignored in favour of the definition.

    "Defensive" is not a risk profile in a taxonomy whose definitions list sectors.
    """
    is_alone = all(votes[f] <= NAME_VOTE and f in ("profile", "style") for f in name.facets)
    return is_alone and bool(described.concepts) and name.facets.isdisjoint(described.facets)


def _add_definition(
    said: _Said, described: _Said, taken: set[str], votes: Counter[str], *, stands_in: bool
) -> None:
    own = said.facets
    said.excluded |= {c for c in described.excluded if facet_of(c).name in own or stands_in}
    new = {c for c in described.concepts if facet_of(c).name not in own}
    if stands_in:
        # "Shares of technology companies" is about the sector in a taxonomy of sectors.
        main = {c for c in new if votes[facet_of(c).name] >= max(votes.values(), default=0) / 2}
        said.concepts |= main or new
    widening = {c for c in described.concepts - taken if facet_of(c).name in own}
    said.concepts |= {c for c in widening if facet_of(c).usual and facet_of(c).name != "asset"}


def _with_blends(concepts: set[str], others: set[str]) -> tuple[str, ...]:
    """Return the sorted concepts, with a blend added if all of its parts are there.

    "Small & mid cap" gains the blend of both, and loses each part that is in `others`, which are
    the concepts that another class has too.
    """
    for blend, about in KNOWN["blends"].items():
        if concepts >= set(about["of"]):
            concepts = concepts - (set(about["of"]) & others) | {blend}
    return tuple(sorted(concepts, key=_sort_key))


def _with_catch_all(meanings: dict[str, Meaning], chosen: str | None) -> dict[str, Meaning]:
    """Mark the catch-all class: the expert's choice, or else "Other", or else "Global"."""

    def is_open(meaning: Meaning) -> bool:
        facets = {facet_of(concept) for concept in meaning.concepts}
        return len(facets) == 1 and any(f.is_open and f.usual in meaning.concepts for f in facets)

    unstated = [key for key, meaning in meanings.items() if meaning.takes_silence]
    others = [key for key, meaning in meanings.items() if meaning.is_catch_all]
    usual = [key for key, meaning in meanings.items() if is_open(meaning)]
    found = [key for key in (chosen, *others, *unstated, *usual) if key in meanings]
    return {
        key: replace(
            meaning,
            is_catch_all=key in found[:1],
            takes_silence=key in found[:1] and (key == chosen or key in unstated),
        )
        for key, meaning in meanings.items()
    }


def _with_own_names(
    meanings: dict[str, Meaning], classes: Mapping[str, ClassWording]
) -> dict[str, Meaning]:
    """Add a class's names to its phrases, if no concept tells it from the other classes."""
    twins = Counter((meaning.concepts, meaning.excluded) for meaning in meanings.values())
    for key, meaning in meanings.items():
        is_distinct = meaning.concepts and twins[meaning.concepts, meaning.excluded] == 1
        if not (is_distinct or meaning.is_catch_all):
            names = (_ASIDE.sub("", name) for name in classes[key].names)
            telling = [name for name in names if sum(map(str.isalpha, name)) >= 3]
            meanings[key] = replace(meaning, phrases=(*meaning.phrases, *telling))
    return meanings


def _facets(concepts: Iterable[str]) -> set[str]:
    return {facet_of(concept).name for concept in concepts}


def _signature(said: _Said) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(said.concepts), frozenset(said.excluded)


def _sort_key(concept: str) -> tuple[int, str, int, str]:
    family, _, member = concept.partition(":")
    return facet_of(concept).rank, family, int(member) if member.isdecimal() else 0, member


def _likeliest_first(concepts: set[str]) -> list[str]:
    order = {name: place for place, name in enumerate(LIKELIEST_FACETS)}
    return sorted(concepts, key=lambda c: (order.get(facet_of(c).name, len(order)), c))


def _vocabulary(gazetteer: Gazetteer, files: tuple[Path, ...]) -> Gazetteer:
    """Return the gazetteer with these files' words added. Phrases from experts override both."""
    shipped, wider = Gazetteer.shipped().phrases, _shipped_with(files)
    added = {phrase: own for phrase, own in gazetteer.phrases.items() if shipped.get(phrase) != own}
    return Gazetteer({**wider.phrases, **added}) if added else wider


@cache
def _shipped_with(files: tuple[Path, ...]) -> Gazetteer:
    words = {
        word: own[0].split("+") if len(own) == 1 else [*own, AMBIGUOUS]
        for word, own in read_phrases(files).items()
    }
    return Gazetteer({**Gazetteer.shipped().phrases, **words})
