"""Finding known terms in a text."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from classifier.terms.examples import LabelledTerm
from classifier.terms.wording import WORD, singular

BREAKS = frozenset(",;:.!?")


class TermMatch(NamedTuple):
    start: int
    end: int
    concept: str


class Glossary:
    """Finds terms as whole words, in any case, singular or plural, preferring the longest.

    A one-word term is matched more strictly, because it is often an everyday word too: "Futures"
    does not match "the near future", nor "TIPS" "some tips".
    """

    def __init__(self, examples: Iterable[LabelledTerm]) -> None:
        self._terms: dict[tuple[str, ...], list[LabelledTerm]] = defaultdict(list)
        self._longest: dict[str, int] = {}
        for example in examples:
            if stems := tuple(map(_stem, WORD.findall(example.term))):
                self._terms[stems].append(example)
                self._longest[stems[0]] = max(len(stems), self._longest.get(stems[0], 0))

    def find(self, text: str) -> list[TermMatch]:
        if not self._terms:
            return []
        words = list(WORD.finditer(text))
        stems = [_stem(word[0]) for word in words]
        mentions: list[TermMatch] = []
        for first, stem in enumerate(stems):
            if stem not in self._longest or (mentions and words[first].start() < mentions[-1].end):
                continue
            for after in range(min(first + self._longest[stem], len(words)), first, -1):
                start, end = words[first].start(), words[after - 1].end()
                alike = self._terms.get(tuple(stems[first:after]), ())
                if found := next((e for e in alike if _reads_as(text[start:end], e.term)), None):
                    mentions.append(TermMatch(start, end, found.concept))
                    break
        return mentions


def _stem(word: str) -> str:
    is_plural_acronym = word.endswith("s") and word[:-1].isupper() and len(word) > 2
    return word[:-1].casefold() if is_plural_acronym else singular(word.casefold())


def _reads_as(phrase: str, term: str) -> bool:
    if not WORD.fullmatch(term):
        # A list such as "equity, options" is not the term "equity option".
        return BREAKS.intersection(phrase) <= BREAKS.intersection(term)
    if term.isupper():
        return phrase.removesuffix("s") == term
    return len(phrase) >= len(term)
