"""What a text mentions, and what a swap must change in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from augment.samples import Original
from augment.swap.phrasebook import Phrasebook, WordForms, phrasebooks

LONGEST_LIST_GAP = 8
"""In characters, between the items of a list such as "software, internet and media"."""


@dataclass(frozen=True)
class ConceptSpan:
    """Some characters of a text, and the concepts that they name."""

    start: int
    end: int
    concepts: frozenset[str]
    is_aside: bool = False
    """Whether the text limits them or rules them out: "up to 10% in bonds", "ex Japan"."""

    @property
    def is_an_index(self) -> bool:
        return any(concept.startswith("index:") for concept in self.concepts)


@dataclass(frozen=True)
class MarkedText:
    text: str
    mentions: Sequence[ConceptSpan]


@dataclass(frozen=True)
class MarkedFund:
    """A fund with the concepts that its name and each sentence of its policy mention."""

    original: Original
    name: MarkedText
    sentences: Sequence[MarkedText]


@dataclass(frozen=True)
class FacetChange:
    """What must change in one facet, such as the region or the sector."""

    facet: str
    concepts: tuple[str, ...]
    """One of these is written."""
    accepted: frozenset[str]
    """The facet's concepts that already speak for the new class."""
    rivals: frozenset[str]
    """The facet's concepts that speak against it, and are replaced."""
    qualifies: frozenset[str] = frozenset()
    """What the new concept can describe: a sector describes "companies"."""
    own_words: tuple[str, ...] = ()
    """The only words to write, for a class that is narrower than its concept, such as Vietnam."""
    old_sector: tuple[str, ...] = ()
    """The source's own sector. A fund is used only if that can be found and replaced throughout."""


@dataclass(frozen=True)
class Swap:
    """How to turn a fund of one class into a fund of the class `label`."""

    label: str
    changes: tuple[FacetChange, ...]
    clashes: frozenset[str] = frozenset()
    """Concepts that a fund of the new class would not mention. Their sentences are removed."""
    excluded: tuple[str, ...] = ()
    """Concepts that the new name must rule out, as in "Asia ex Japan"."""
    phrases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The team's own words, for concepts that a phrasebook does not list."""

    def can_be_written_in(self, language: str) -> bool:
        book = phrasebook_of(language)
        return book is not None and all(self.options(change, book) for change in self.changes)

    def options(self, change: FacetChange, book: Phrasebook) -> list["ChosenWords"]:
        if change.own_words:
            terms = map(book.term, change.own_words)
            return [ChosenWords(change, change.concepts[0], term) for term in terms]
        return [
            ChosenWords(change, concept, term)
            for concept in change.concepts
            for term in book.terms_for(concept, self.phrases.get(concept, ()))
        ]


class ChosenWords(NamedTuple):
    """The concept and the words that one sample uses for a change."""

    change: FacetChange
    concept: str
    term: WordForms


def phrasebook_of(language: str) -> Phrasebook | None:
    return phrasebooks().get(language or "en")


def cannot_stay(mention: ConceptSpan, change: FacetChange) -> bool:
    """Whether a mention contradicts the new class in a way that no other word would repair."""
    is_rival = bool(mention.concepts & change.rivals)
    if mention.is_aside:
        return is_rival or bool(mention.concepts & change.accepted)
    return is_rival and mention.is_an_index


def lists_of_rivals(
    passage: MarkedText, change: FacetChange, book: Phrasebook
) -> list[ConceptSpan]:
    """Return the mentions to replace. A list, such as "France and Italy", is one mention."""
    lists: list[ConceptSpan] = []
    for mention in passage.mentions:
        if not mention.concepts & change.rivals:
            continue
        start, end = book.whole_term(passage.text, mention.start, mention.end, change.facet)
        gap = passage.text[lists[-1].end : start] if lists else None
        if gap is not None and len(gap) <= LONGEST_LIST_GAP and book.is_filler(gap):
            start = lists.pop().start
        lists.append(replace(mention, start=start, end=end))
    return lists
