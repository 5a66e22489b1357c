"""Rewriting a fund's name."""

import re
from collections.abc import Sequence

from augment.swap.changes import (
    ChosenWords,
    MarkedText,
    Swap,
    cannot_stay,
    lists_of_rivals,
)
from augment.swap.phrasebook import Phrasebook

SHORTEST_HOUSE = 3
"""In characters. The initials in "J O Hambro" are not share classes."""
_KIND_OF_FUND = re.compile(r" (?:Fund|ETF)$", re.I)
_END_OF_TITLE = re.compile(
    r"(?<= )(?:(?i:Index|Fund|Fond[so]|ETF|Portfolio|Class|Acc|Inc|SICAV)|[A-Z]{1,2}|EUR|USD|GBP)"
    r"(?=[ ,]|$)"
)


def new_name(
    name: MarkedText, swap: Swap, choices: Sequence[ChosenWords], book: Phrasebook
) -> str | None:
    """Put the new concepts in place of the old ones. Return None if that cannot be done."""
    old = [rivals for choice in choices for rivals in lists_of_rivals(name, choice.change, book)]
    for mention in name.mentions:
        if mention.concepts & swap.clashes or (mention.is_an_index and not old):
            return None
        if any(cannot_stay(mention, choice.change) for choice in choices):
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


def repeats_old_name(old: str, new: str, sentences: Sequence[str]) -> bool:
    """Whether a word that had to leave the name is still in a title, such as that of an index."""

    def titles(text: str) -> set[str]:
        return set(re.findall(r"(?<= )[A-Z]\w{3,}", text))

    return not (titles(old) - titles(new)).isdisjoint(titles(" ".join(sentences)))
