"""Finding words and phrases in a policy."""

import re
from collections.abc import Iterable
from functools import lru_cache


def phrase_pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Match any of the phrases as whole words, in any case and spacing, the longest first."""
    return _compile(frozenset(phrase for phrase in phrases if phrase.strip()))


@lru_cache(maxsize=256)
def _compile(phrases: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    choices = "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in longest_first)
    return re.compile(rf"(?<!\w)(?:{choices or '(?!)'})(?!\w)", re.IGNORECASE)
