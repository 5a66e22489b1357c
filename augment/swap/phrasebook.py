"""How to write a concept in a language. Recognising concepts is the job of the gazetteer.

Each file in `phrasebooks/` has the fields of `Phrasebook`. A concept's terms are separated by
semicolons, and each is written `noun | modifier | title`, of which any part may be left out.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

FOLDER = Path(__file__).with_name("phrasebooks")
LONGEST_WORD = 80
_WORD_BEFORE = re.compile(r"(\w+)(?:['’]|\s+)$")
_WORD_AFTER = re.compile(r"[\s-]+(\w+)")


class WordForms(NamedTuple):
    """A concept's forms, as in "the United Kingdom", "British shares" and "UK Equity Fund"."""

    noun: str
    modifier: str
    title: str


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Phrasebook:
    modifier: Literal["before", "after", "inflected"]
    """Whether a modifier stands before its noun, stands after it, or is known by its ending."""
    terms: Mapping[str, str]
    sentences: Mapping[str, Sequence[str]]
    """Sentences that state a concept, listed under the concept, its family or its facet."""
    small_words: str = ""
    """Articles, prepositions and other words that a modifier cannot describe."""
    articles: Mapping[str, str] = field(default_factory=dict)
    """Each article, with the preposition that it contains: the French "du" contains "de"."""
    contractions: Sequence[Sequence[str]] = ()
    """Patterns and their replacements, which join a term to the word before it."""
    place_nouns: str = ""
    """Words that belong to the name of a place, as "markets" does in "emerging markets"."""
    sector_words: str = ""
    """Words that belong to the name of a sector, on either side: "health care", "natural gas"."""
    adverbs: str = ""
    """Words such as "worldwide", which no noun or modifier can replace."""
    hedges: str = ""
    """A pattern for words such as "may", after which a sentence gives only an example or option."""
    of: str = ""
    """The preposition that turns a noun into a modifier that needs no agreement."""
    adjective_ending: str = ""
    """A pattern for an inflected adjective, with its ending as the only group."""

    def terms_for(self, concept: str, otherwise: Sequence[str] = ()) -> list[WordForms]:
        """Return the ways to write a concept. `otherwise` has phrases for one not listed here."""
        if concept not in self.terms:
            return [self.term(phrase) for phrase in otherwise]
        entries = self.terms[concept].split(";")
        return [self.term(*map(str.strip, entry.split("|"))) for entry in entries]

    def term(self, noun: str, modifier: str = "", title: str = "") -> WordForms:
        """Return a noun's forms, deriving those that are not given."""
        bare = self._bare(noun)
        if self.modifier == "before":
            modifier = modifier or bare
            return WordForms(noun, modifier, title or _capitalised(modifier))
        if self.modifier == "after" and noun:
            modifier = self._contracted(f"{self.of} {noun}")
        return WordForms(noun, modifier, title or _capitalised(bare))

    def statements(self, concept: str, facet: str, term: WordForms) -> list[str]:
        """Return whole sentences that say that a fund has the concept."""
        forms = {**term._asdict(), "words": term.title.lower()}
        keys = (concept, concept.partition(":")[0], facet, "theme")
        templates = next(self.sentences[key] for key in keys if key in self.sentences)
        return [self._contracted(template.format(**forms)) for template in templates]

    def substitute(self, text: str, start: int, end: int, term: WordForms) -> Replacement | None:
        """Put a term in place of some words, or return None if it has no form that fits there."""
        start, end = self._without_small_words(text, start, end)
        words = text[start:end]
        if set(words.split()) & set(self.adverbs.split()):
            return None
        if self.modifier == "inflected":
            if adjective := re.match(self.adjective_ending, words):
                written = term.modifier and term.modifier + adjective[1]
                return self._joined(text, start, end, written)
        elif is_in_a_title(text, start, end):
            return self._joined(text, start, end, term.title)
        elif self._modifies_a_neighbour(text, start, end):
            return self._joined(text, start, end, term.modifier)
        return self._noun(text, start, end, term.noun)

    def qualify(self, text: str, start: int, end: int, term: WordForms) -> Replacement | None:
        """Add a term's modifier to a noun, so that "companies" becomes "utility companies"."""
        if self.modifier == "inflected" or not term.modifier or is_in_a_title(text, start, end):
            return None
        start, end = self._without_small_words(text, start, end)
        if self.modifier == "after":
            is_bare = self._is_small(_WORD_AFTER.match(text, end))
            return Replacement(end, end, f" {term.modifier}") if is_bare else None
        is_bare = self._is_small(_word_before(text, start))
        return self._joined(text, start, start, f"{term.modifier} ") if is_bare else None

    def whole_term(self, text: str, start: int, end: int, facet: str) -> tuple[int, int]:
        """Widen the mention of a place or a sector to take in the words that belong to it."""
        words = {"place": self.place_nouns, "sector": self.sector_words}.get(facet, "").split()
        before, may_lead = _word_before(text, start), self.modifier == "after" or facet == "sector"
        if may_lead and before and before[1].lower() in words:
            start = before.start()
        while (after := _WORD_AFTER.match(text, end)) and after[1].lower() in words:
            end = after.end()
        return start, end

    def is_hedged(self, text: str) -> bool:
        return bool(self.hedges and re.search(rf"\b(?:{self.hedges})\b", text, re.IGNORECASE))

    def is_filler(self, text: str) -> bool:
        """Whether a text holds nothing but commas, dashes and small words."""
        return self._small_words.issuperset(re.findall(r"\w+|[()]", text.lower()))

    @cached_property
    def _small_words(self) -> frozenset[str]:
        return frozenset(self.small_words.split())

    def _is_small(self, word: re.Match[str] | None) -> bool:
        return word is None or word[1].lower() in self._small_words

    def _modifies_a_neighbour(self, text: str, start: int, end: int) -> bool:
        if self.modifier == "after":
            return not self._is_small(_word_before(text, start))
        return not self._is_small(_WORD_AFTER.match(text, end))

    def _without_small_words(self, text: str, start: int, end: int) -> tuple[int, int]:
        """The gazetteer knows "in shares" and "shares of", but only "shares" must be replaced."""
        words = re.finditer(r"\S+", text[start:end])
        kept = [word for word in words if word[0] not in self._small_words]
        return (start + kept[0].start(), start + kept[-1].end()) if kept else (start, end)

    def _noun(self, text: str, start: int, end: int, noun: str) -> Replacement | None:
        """A name, or a noun that brings its own article, also replaces the article before it."""
        before = _word_before(text, start)
        article = before[0].strip().replace("’", "'").lower() if before else ""
        is_a_name = noun[:1].isupper() and self.modifier != "inflected"
        if before and article in self.articles and (is_a_name or self._bare(noun) != noun):
            return self._joined(
                text, before.start(), end, f"{self.articles[article]} {noun}".strip()
            )
        return self._joined(text, start, end, noun)

    def _joined(self, text: str, start: int, end: int, words: str) -> Replacement | None:
        if not words:
            return None
        if before := _word_before(text, start):
            start, words = before.start(), before[0].replace("’", "'") + words
        words = self._contracted(words)
        return Replacement(start, end, words if start else words[0].upper() + words[1:])

    def _contracted(self, words: str) -> str:
        for pattern, replacement in self.contractions:
            words = re.sub(pattern, replacement, words)
        return words

    def _bare(self, noun: str) -> str:
        first = re.match(r"\w+[' ]", noun)
        return noun[first.end() :] if first and first[0].strip() in self.articles else noun


@cache
def phrasebooks() -> dict[str, Phrasebook]:
    """Return the phrasebook of each language, by ISO 639-1 code."""
    files = sorted(FOLDER.glob("*.toml"))
    return {file.stem: Phrasebook(**tomllib.loads(file.read_text("utf-8"))) for file in files}


def is_in_a_title(text: str, start: int, end: int) -> bool:
    """Whether some words are part of a longer name, such as that of an index."""
    before, after = _word_before(text, start), _WORD_AFTER.match(text, end)
    neighbours = [word[1] for word in (before, after) if word and word.start()]
    return text[start].isupper() and any(word[0].isupper() for word in neighbours)


def _word_before(text: str, place: int) -> re.Match[str] | None:
    return _WORD_BEFORE.search(text, max(0, place - LONGEST_WORD), place)


def _capitalised(words: str) -> str:
    return re.sub(r"\b[^\W\d]\w{3,}|^\w", lambda word: word[0][0].upper() + word[0][1:], words)
