"""Whether two versions of a policy differ in what they say, or only in dates, costs and layout."""

import re
from difflib import SequenceMatcher

from rapidfuzz import fuzz

from kiidweb.readers.pdf.dates import without_dates
from kiidweb.readers.pdf.wordings import Wording, folded, wordings

LONGEST_COMPARED = 5000  # words; past that, any difference counts
SHORTEST_MOVED = 4  # words
SAME_FUND = 85  # of 100, for the policies of two share classes
LIKE_FOR_LIKE = 3  # words by which a phrase and the one in its place may differ in length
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


def has_passage(text: str, passage: str, language: str = "") -> bool:
    """Whether the text still says each line of the passage, layout, dates and costs aside."""
    wording = wordings().get(language, wordings()["en"])
    said = "".join(_words(text, wording))
    return all("".join(_words(line, wording)) in said for line in passage.splitlines())


def are_one_funds(policy: str, other: str) -> bool:
    """Whether they are as alike as two share classes' policies, where one may add a sentence.

    Sister funds are as alike, but have another region, currency or figure in the same place.
    """
    ones, others = (re.findall(r"\w+|[$€£]", text)[:LONGEST_COMPARED] for text in (policy, other))
    if fuzz.ratio(ones, others) < SAME_FUND:
        return False
    changes = SequenceMatcher(None, ones, others, autojunk=False).get_opcodes()
    swaps = [
        (ones[a:b], others[c:d])
        for tag, a, b, c, d in changes
        if tag == "replace" and abs((b - a) - (d - c)) <= LIKE_FOR_LIKE
    ]
    return not any(
        not _is_misprint("".join(was), "".join(now))
        and all(any(map(_is_telling, side)) for side in (was, now))
        for was, now in swaps
    )


def _is_misprint(one: str, other: str) -> bool:
    return one == other or (
        (one + other).isalpha() and (one + other).islower() and fuzz.ratio(one, other) >= MISREAD
    )


def _is_telling(word: str) -> bool:
    """A figure, a currency, or any word but a short one or a share class's letter."""
    return word.isdigit() or word in "$€£" or len(word) > 3 or (len(word) == 3 and word.isupper())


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
