"""Telling a typo from the name of a new class."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA

from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy.rules import Category

LETTERS_PER_TYPO, MOST_TYPOS = 4, 2


def likely_meant(classes: Sequence[Category], name: str) -> Category | None:
    """Return the class that a name may be a typo of. "Article 9" is not a typo of "Article 8"."""
    typed = spelling_key(name)
    close = (
        (distance, index)
        for index, category in enumerate(classes)
        for known in map(spelling_key, category.spellings)
        if _digits(known) == _digits(typed)
        and (distance := OSA.distance(typed, known))
        <= min(len(known) // LETTERS_PER_TYPO, MOST_TYPOS)
    )
    _, index = min(close, default=(0, None))
    return None if index is None else classes[index]


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
