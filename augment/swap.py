"""Concept swap: rewriting a fund's name and policy so that the fund belongs to another class.

The caller says which concepts a text names and which of them must change. This module only writes.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from augment.methods import Method
from augment.phrasebook import Phrasebook, Replacement, WordForms, is_in_a_title, phrasebooks
from augment.samples import Original, Sample

MOST_REWRITTEN = 2
"""How many sentences are rewritten. Later ones tend to explain the old concept, and are removed."""
LEAST_KEPT = 0.4
"""The share of a policy's characters that must be left for the fund to be a useful source."""
LONGEST_LIST_GAP = 8
"""In characters, between the items of a list such as "software, internet and media"."""
SHORTEST_HOUSE = 3
"""In characters. The initials in "J O Hambro" are not share classes."""
ALSO_STATED = 0.3
"""The chance that a policy which already names its new concept also gets a sentence about it."""
_KIND_OF_FUND = re.compile(r" (?:Fund|ETF)$", re.I)
_END_OF_TITLE = re.compile(
    r"(?<= )(?:(?i:Index|Fund|Fond[so]|ETF|Portfolio|Class|Acc|Inc|SICAV)|[A-Z]{1,2}|EUR|USD|GBP)"
    r"(?=[ ,]|$)"
)


@dataclass(frozen=True)
class ConceptSpan:
    """Some characters of a passage, and the concepts that they name."""

    start: int
    end: int
    concepts: frozenset[str]
    is_aside: bool = False
    """Whether the passage limits them or rules them out: "up to 10% in bonds", "ex Japan"."""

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


def swap_concepts(fund: MarkedFund, swap: Swap, rng: Random) -> Sample | None:
    """Return the fund as one of the new class, or None if too little of it can be kept."""
    book = phrasebook_of(fund.original.language)
    if book is None or not swap.can_be_written_in(fund.original.language):
        return None
    choices = [rng.choice(swap.options(change, book)) for change in swap.changes]
    name = _new_name(fund.name, swap, choices, book)
    sentences = _new_sentences(fund.sentences, swap, choices, book, rng)
    if name is None or sentences is None or _repeats_old_name(fund.name.text, name, sentences):
        return None
    return Sample(
        " ".join(sentences), (fund.original,), Method.SWAP, name=name, made_for=swap.label
    )


def _repeats_old_name(old: str, new: str, sentences: Sequence[str]) -> bool:
    """Whether a word that had to leave the name is still in a title, such as that of an index."""

    def titles(text: str) -> set[str]:
        return set(re.findall(r"(?<= )[A-Z]\w{3,}", text))

    return not (titles(old) - titles(new)).isdisjoint(titles(" ".join(sentences)))


def _new_sentences(
    sentences: Sequence[MarkedText],
    swap: Swap,
    choices: Sequence[ChosenWords],
    book: Phrasebook,
    rng: Random,
) -> list[str] | None:
    kept: list[tuple[MarkedText, dict[Replacement, ChosenWords]]] = []
    for sentence in sentences:
        edits = _replacements(sentence, swap, choices, book)
        if edits is not None and (not edits or sum(bool(e) for _, e in kept) < MOST_REWRITTEN):
            kept.append((sentence, edits))
        elif not kept:
            return None  # The other sentences refer to the first one.
    if sum(len(s.text) for s, _ in kept) <= LEAST_KEPT * sum(len(s.text) for s in sentences):
        return None

    statements = []
    for choice in choices:
        is_named = any(choice in edits.values() for _, edits in kept)
        is_named = is_named or _qualify_first_noun(kept, choice, book)
        if not is_named or rng.random() < ALSO_STATED:
            options = book.statements(choice.concept, choice.change.facet, choice.term)
            statements.append(rng.choice(options))
    first, *others = (_edited(sentence.text, list(edits)) for sentence, edits in kept)
    return [first, *statements, *others] if first.endswith(".") else [*statements, first, *others]


def _replacements(
    sentence: MarkedText, swap: Swap, choices: Sequence[ChosenWords], book: Phrasebook
) -> dict[Replacement, ChosenWords] | None:
    """Return the edits that a sentence needs, or None if it has to be removed."""
    if any(mention.concepts & swap.clashes for mention in sentence.mentions):
        return None
    edits = {}
    for choice in choices:
        if any(_cannot_stay(mention, choice.change) for mention in sentence.mentions):
            return None
        lists = _lists_of_rivals(sentence, choice.change, book)
        if sum(not is_in_a_title(sentence.text, m.start, m.end) for m in lists) > 1:
            return None  # "Equities such as common stocks" would become "bonds such as bonds".
        for rivals in lists:
            edit = book.substitute(sentence.text, rivals.start, rivals.end, choice.term)
            if edit is None or any(_overlap(edit, other) for other in edits):
                return None
            edits[edit] = choice
    return edits


def _cannot_stay(mention: ConceptSpan, change: FacetChange) -> bool:
    """Whether a mention contradicts the new class in a way that no other word would repair."""
    is_rival = bool(mention.concepts & change.rivals)
    if mention.is_aside:
        return is_rival or bool(mention.concepts & change.accepted)
    return is_rival and mention.is_an_index


def _lists_of_rivals(
    passage: MarkedText, change: FacetChange, book: Phrasebook
) -> list[ConceptSpan]:
    """Return the mentions to replace. A list, such as "France and Italy", is one mention."""
    lists: list[ConceptSpan] = []
    for mention in passage.mentions:
        if not mention.concepts & change.rivals:
            continue
        start, end = mention.start, mention.end
        if change.facet == "place":
            start, end = book.whole_place(passage.text, start, end)
        gap = passage.text[lists[-1].end : start] if lists else None
        if gap is not None and len(gap) <= LONGEST_LIST_GAP and book.is_filler(gap):
            start = lists.pop().start
        lists.append(replace(mention, start=start, end=end))
    return lists


def _qualify_first_noun(
    sentences: Sequence[tuple[MarkedText, dict[Replacement, ChosenWords]]],
    choice: ChosenWords,
    book: Phrasebook,
) -> bool:
    """Add the concept to the first noun that it can describe. Returns whether that worked."""
    for sentence, edits in sentences:
        if noun := _first_noun(sentence, choice.change):
            edit = book.qualify(sentence.text, noun.start, noun.end, choice.term)
            if edit is None or any(_overlap(edit, other) for other in edits):
                return False
            edits[edit] = choice
            return True
    return False


def _first_noun(passage: MarkedText, change: FacetChange) -> ConceptSpan | None:
    nouns = (m for m in passage.mentions if m.concepts & change.qualifies and not m.is_aside)
    return next(nouns, None)


def _new_name(
    name: MarkedText, swap: Swap, choices: Sequence[ChosenWords], book: Phrasebook
) -> str | None:
    """Remove the old concepts from a name, and put the new ones where the first of them stood."""
    old = [rivals for choice in choices for rivals in _lists_of_rivals(name, choice.change, book)]
    for mention in name.mentions:
        if mention.concepts & swap.clashes or (mention.is_an_index and not old):
            return None
        if any(_cannot_stay(mention, choice.change) for choice in choices):
            return None
    if len(old) > 1 and min(mention.start for mention in old) == 0:
        return None  # In "Canada Life Global Fund", the first place is part of the house's name.
    titles = [choice.term.title for choice in choices]
    titles += [f"ex {term.title}" for c in swap.excluded for term in book.terms_for(c)[:1]]
    title = " ".join(titles).upper() if name.text.isupper() else " ".join(titles)

    text = name.text
    for mention in old:
        # The gazetteer's "Retail ETF" ends in a word that stays.
        ending = _KIND_OF_FUND.search(text, mention.start, mention.end)
        end = ending.start() if ending else mention.end
        text = text[: mention.start] + " " * (end - mention.start) + text[end:]
    place = min(mention.start for mention in old) if old else _place_for_a_title(name)
    return " ".join(f"{text[:place]} {title} {text[place:]}".split())


def _place_for_a_title(name: MarkedText) -> int:
    """Return the place before "Equity", "Fund" or the share class, but after the house's name."""
    after_house = max(SHORTEST_HOUSE, len(name.text.partition(" ")[0]))
    places = [m.start for m in name.mentions if m.concepts & {"asset:equity", "asset:bond"}]
    places += [word.start() for word in _END_OF_TITLE.finditer(name.text)]
    return min((place for place in places if place > after_house), default=len(name.text))


def _overlap(first: Replacement, second: Replacement) -> bool:
    return first.start <= second.end and second.start <= first.end


def _edited(text: str, edits: list[Replacement]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
