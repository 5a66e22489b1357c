"""What words mean: the places, indices, instruments and sectors that a text names, in any language.

The files in `knowledge/` map concepts to the phrases that name them. A concept is `family:member`,
and a key may list several. Phrases are separated by commas, and match whole words, whatever their
case, accents and punctuation. A word with a capital matches only as written, `word*` is a start,
`*word*` any part of a compound, and each `?` in `word??` one more letter or none. The longest
phrase wins, and one listed under `ignore` means nothing. No concept stands for a class: a model
learns what each is worth.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from classifier.dataset import Indices, Mask
from classifier.reading.tokens import TOKEN, Tokens, plain, plain_phrase

KNOWLEDGE = Path(__file__).with_name("knowledge")
IGNORE = "ignore"
SPELLINGS_REMEMBERED = 20_000
SHARE_CLASS_WORDS = frozenset(
    {"class", "classe", "clase", "klasse", "anteilsklasse", "part", "parts", "series", "serie"}
)

Phrases = Mapping[str, Sequence[str]]
"""The concepts that each phrase names."""


@dataclass(frozen=True)
class Mentions:
    """The phrases found in some tokens, in reading order and never overlapping.

    `starts` and `ends` are indices of tokens.
    """

    starts: Indices
    ends: Indices
    senses: Indices
    """Each mention's place in `meanings`."""
    meanings: list[frozenset[str]]

    def naming(self, concept: str) -> Mask:
        return np.array([concept in meaning for meaning in self.meanings], dtype=bool)[self.senses]


@dataclass(slots=True)
class _Node:
    """A trie of phrases, with an edge for each word."""

    concepts: frozenset[str] = frozenset()
    following: dict[str, "_Node"] = field(default_factory=dict)


@dataclass(frozen=True)
class Gazetteer:
    phrases: Phrases = field(default_factory=dict)

    @classmethod
    @cache
    def shipped(cls) -> Self:
        return cls(read_phrases(sorted(KNOWLEDGE.glob("*.toml"))))

    @classmethod
    def of(cls, phrases: Phrases) -> Self:
        """Return the shipped one if it has just these phrases, to share what it has looked up."""
        return cls.shipped() if phrases == cls.shipped().phrases else cls(phrases)

    def extended(self, additions: Phrases) -> Self:
        """Return the gazetteer with more phrases, which replace any with the same plain spelling.

        The phrases are as people write them ("Île-de-France"), and their concepts may be new. A
        phrase with no concepts is ignored from now on.
        """
        added = {
            plain_phrase(phrase): list(concepts) or [IGNORE]
            for phrase, concepts in additions.items()
            if TOKEN.search(phrase)
        }
        return type(self)({**self.phrases, **added}) if added else self

    @cached_property
    def concepts(self) -> list[str]:
        return sorted({concept for named in self.phrases.values() for concept in named} - {IGNORE})

    def knows(self, word: str) -> bool:
        """Whether the word names something, or starts a phrase that does."""
        return any(pattern in self._trie.following for pattern in self._patterns(word))

    def mentions(self, tokens: Tokens) -> Mentions:
        """Find the longest phrase at each place in the tokens.

        All candidate phrases walk the trie together, one word per step, so that each distinct pair
        of trie state and word is looked up only once.
        """
        patterns = [self._patterns(spelling) for spelling in tokens.spellings]
        in_a_phrase = np.array([bool(own) for own in patterns], dtype=bool)[tokens.ids]
        continues = np.append(in_a_phrase[1:] & (np.diff(tokens.rows) == 0), False)
        lengths, senses = np.zeros((2, len(tokens.ids)), dtype=np.int64)
        meanings: dict[frozenset[str], int] = {frozenset(): 0}

        starts, reached, length = np.flatnonzero(in_a_phrase), [[self._trie]], 0
        states = np.zeros(len(starts), dtype=np.int64)
        while len(starts):
            steps, states = np.unique(
                states * len(patterns) + tokens.ids[starts + length], return_inverse=True
            )
            reached = [
                [n.following[p] for p in patterns[word] for n in reached[state] if p in n.following]
                for state, word in (divmod(step, len(patterns)) for step in steps.tolist())
            ]
            named = (frozenset().union(*(node.concepts for node in nodes)) for nodes in reached)
            sense = np.array([meanings.setdefault(m, len(meanings)) for m in named])[states]
            found, length = starts[sense > 0], length + 1
            lengths[found], senses[found] = length, sense[sense > 0]
            alive = np.array([bool(nodes) for nodes in reached])[states]
            alive &= continues[starts + length - 1]
            starts, states = starts[alive], states[alive]

        for start in np.flatnonzero(lengths > 1).tolist():
            lengths[start + 1 : start + lengths[start]] = 0
        ignored = np.array([IGNORE in meaning for meaning in meanings])[senses]
        starts = np.flatnonzero((lengths > 0) & ~ignored & ~_are_designations(tokens, lengths))
        return Mentions(starts, starts + lengths[starts], senses[starts], list(meanings))

    @cached_property
    def _patterns(self) -> Callable[[str], list[str]]:
        return lru_cache(SPELLINGS_REMEMBERED)(self._match)

    def _match(self, spelling: str) -> list[str]:
        """Return the words and word patterns of the phrases that this spelling matches."""
        word, words = plain(spelling), self._words
        matched = [pattern for pattern in {spelling, word} if pattern in words]
        for pattern, stem, most in self._stems.get(word[:2], ()):
            if word.startswith(stem) and len(word) <= most:
                matched.append(pattern)
        return matched + [f"*{part}*" for part in self._parts.findall(word)]

    @cached_property
    def _trie(self) -> _Node:
        root = _Node()
        for phrase, concepts in self.phrases.items():
            node = root
            for word in phrase.split():
                node = node.following.setdefault(word, _Node())
            node.concepts = frozenset(concepts)
        return root

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(word for phrase in self.phrases for word in phrase.split())

    @cached_property
    def _stems(self) -> dict[str, list[tuple[str, str, float]]]:
        """By its first two letters: each open-ended word, its stem, and its longest match."""
        stems = defaultdict(list)
        for word in self._words:
            if word[-1] in "*?" and word[0] != "*":
                stems[word[:2]].append(
                    (word, word.rstrip("*?"), np.inf if word[-1] == "*" else len(word))
                )
        return stems

    @cached_property
    def _parts(self) -> re.Pattern[str]:
        parts: Iterable[str] = sorted(word.strip("*") for word in self._words if word[0] == "*")
        return re.compile("|".join(parts) or "(?!)")


def passages_naming(concept: str, tokens: Tokens, mentions: Mentions) -> Mask:
    rows = tokens.rows[mentions.starts[mentions.naming(concept)]]
    return np.bincount(rows, minlength=tokens.passages) > 0


def read_phrases(files: Iterable[Path]) -> dict[str, list[str]]:
    phrases: dict[str, list[str]] = defaultdict(list)
    for path in files:
        for concepts, listed in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for phrase in listed.split(","):
                phrases[" ".join(phrase.split())] += concepts.split()
    return dict(phrases)


def _are_designations(tokens: Tokens, lengths: Indices) -> Mask:
    """Return which tokens only name a share class, like the "AI" in "Class AI"."""
    introduces = np.array([s.lower() in SHARE_CLASS_WORDS for s in tokens.spellings], dtype=bool)
    is_code = np.array([s.isupper() and len(s) <= 2 for s in tokens.spellings], dtype=bool)
    found = is_code[tokens.ids] & (lengths == 1)
    found[1:] &= introduces[tokens.ids[:-1]] & (np.diff(tokens.rows) == 0)
    found[:1] = False
    return found
