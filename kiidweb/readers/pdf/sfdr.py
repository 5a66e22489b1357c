"""The article of the Sustainable Finance Disclosure Regulation that a fund says it falls under."""

import re
from collections.abc import Iterable

from kiidweb.readers.pdf.sentences import Fact, agreed, clause_before, is_denied, sentence_around
from kiidweb.readers.pdf.wordings import Wording, folded

NEAR = 120  # characters between an article and the words that tell which law it is of

_DIGIT = re.compile(r"[689](?<![\w.,/].)\b(?![.,]\d| ?%)")
_OTHER_LAW = re.compile("2020/852|2016/1011")
_LISTED_AFTER = re.compile(r"(?:,| \w{1,5}| ?/) ?(?:\S+ ){0,2}[689]\b")
_LISTED_BEFORE = re.compile(r"\b[689](?:,| \w{1,5}) (?:\S+ ?){0,2}$")


def sfdr_article(texts: Iterable[tuple[str, int]], wording: Wording) -> Fact | None:
    """Find the article in some texts, each given with its page number, if they all agree."""
    found = []
    for text, page in texts:
        for digit in _DIGIT.finditer(text):
            first = max(0, digit.start() - 20)
            near, at = folded(text[first : digit.end() + 20]), digit.start() - first
            word = wording.pattern(r"\b<<article>> ?$").search(near, 0, at)
            if not (word or wording.pattern(r"\.? <<article>>\b").match(near, at + 1)):
                continue
            start, end = first + (word.start() if word else at), digit.end()
            opening, closing = sentence_around(text, start, end)
            before, after = folded(text[max(0, start - NEAR) : start]), folded(text[end:][:NEAR])
            if _is_of_sfdr(before, after, wording) and _is_the_funds_own(
                folded(text[opening:closing]), start - opening, end - opening, wording
            ):
                found.append(Fact(int(digit[0]), text[opening:closing].strip(), page))
    return agreed(found)


def _is_of_sfdr(before: str, after: str, wording: Wording) -> bool:
    return bool(wording.pattern("<<sfdr>>").search(before + after)) and not (
        _LISTED_AFTER.match(after) or _LISTED_BEFORE.search(before) or _OTHER_LAW.search(after[:45])
    )


def _is_the_funds_own(plain: str, start: int, end: int, wording: Wording) -> bool:
    """Return False if the sentence denies the article, or is about funds that this one holds."""
    clause = clause_before(plain, start, wording)
    if wording.pattern(r"\b<<held_funds>>\b[^;]{0,90}$|%[^.,;:]{0,60}$").search(clause):
        return False
    if wording.pattern(r"[ -](?:sfdr )?<<funds>>\b").match(plain, end):
        return False
    if plain[end - 1] == "6":
        # "It promotes no such characteristics, and so falls under Article 6" denies something else.
        return not wording.pattern(r"\b<<negation>>\b(?:(?! <<and>> )[^.,;:(]){0,40}$").search(
            clause
        )
    return not is_denied(plain, start, end, wording)
