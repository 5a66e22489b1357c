"""Finding words and phrases in a policy."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache


def phrase_pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Match any of the phrases as whole words, in any case and spacing, the longest first."""
    return _compile(frozenset(phrase for phrase in phrases if phrase.strip()))


def longest_words(phrases: Iterable[str]) -> set[str]:
    """Return each phrase's longest word, in lower case.

    A text with none of these words has none of the phrases, which is a much faster test than the
    pattern.
    """
    return {max(phrase.lower().split(), key=len) for phrase in phrases if phrase.strip()}


def which_contain(phrases: Collection[str], texts: Sequence[str]) -> list[bool]:
    """For each text, whether it contains any of the phrases."""
    words, search = longest_words(phrases), phrase_pattern(phrases).search
    lowered = list(map(str.lower, texts))
    likely = {row for word in words for row, text in enumerate(lowered) if word in text}
    return [row in likely and bool(search(text)) for row, text in enumerate(texts)]


@lru_cache(maxsize=256)
def _compile(phrases: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    choices = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
    return re.compile(rf"(?<!\w)(?:{choices or '(?!)'})(?!\w)", re.IGNORECASE)
