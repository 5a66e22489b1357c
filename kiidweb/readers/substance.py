"""Whether two versions of a policy differ in what they say, or only in dates, costs and layout."""

import re
from difflib import SequenceMatcher

from rapidfuzz import fuzz

from kiidweb.readers.pdf.dates import without_dates
from kiidweb.readers.pdf.wordings import Wording, folded, wordings

LONGEST_COMPARED = 5000  # words; past that, any difference counts
SHORTEST_MOVED = 4  # words
SAME_FUND = 85  # of 100, for the policies of two share classes
MISREAD = 80  # of 100, for a word and what OCR made of it

_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[^a-z\d])|\s*•\s*")
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[<>≤≥$€£]|(?<=[ab\d])[+-](?![^\W_])")
_AMOUNT = re.compile(r"\d[\d.,]*")


def differs_in_substance(old: str, new: str, language: str = "", *, scanned: bool = False) -> bool:
    """`scanned` says that one of them came by OCR, whose slips are no change."""
    wording = wordings().get(language, wordings()["en"])
    before, after = _words(old, wording), _words(new, wording)
    if "".join(before) == "".join(after):
        return False
    if max(len(before), len(after)) > LONGEST_COMPARED or not _are_close(before, after):
        return True
    gone, come = [], []
    for tag, *span in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        was, now = before[span[0] : span[1]], after[span[2] : span[3]]
        if tag != "equal" and not _is_same(was, now, scanned=scanned):
            gone += [was] if was else []
            come += [now] if now else []
    # A paragraph that the new layout has moved is gone in one place, and has come in another.
    are_long = all(len(words) >= SHORTEST_MOVED for words in (*gone, *come))
    return not are_long or sorted(map(sorted, gone)) != sorted(map(sorted, come))


def are_one_funds(policy: str, other: str) -> bool:
    """Whether they are as alike as two share classes' policies, which differ on hedging or fees."""
    return fuzz.ratio(_TOKEN.findall(folded(policy)), _TOKEN.findall(folded(other))) >= SAME_FUND


def _words(text: str, wording: Wording) -> list[str]:
    words = []
    for sentence in _SENTENCE.split(text):
        plain = without_dates(folded(" ".join(sentence.split())), wording)
        if cost := wording.pattern(r"\b<<costs>>\b[^.%]{0,40}?\d[\d.,]* ?%").search(plain):
            plain = plain.replace(cost[0], _AMOUNT.sub("", cost[0]))
        words += [token.replace(",", ".") for token in _TOKEN.findall(plain)]
    return words


def _are_close(before: list[str], after: list[str]) -> bool:
    """A quick test, which spares most changed texts the slow one."""
    return len(set(before) ^ set(after)) <= 2 + len(before) / 10


def _is_same(was: list[str], now: list[str], *, scanned: bool) -> bool:
    old, new = "".join(was), "".join(now)
    if old == new or not scanned:
        return old == new
    is_speck = len(old + new) <= 2 and not any(map(str.isdigit, old + new))
    return is_speck or (
        _AMOUNT.findall(old) == _AMOUNT.findall(new) and fuzz.ratio(old, new) >= MISREAD
    )
