"""Whether two versions of a policy differ in what they say, or only in dates, costs and layout."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from rapidfuzz import fuzz

from kiidweb.readers.pdf.dates import without_dates
from kiidweb.readers.pdf.wordings import Wording, folded, wording_of

LONGEST_COMPARED = 5000  # words; past that, any difference counts
SAME_FUND = 85  # of 100, for the policies of two share classes
REVISED = 75  # of 100, for two versions of one policy
LIKE_FOR_LIKE = 3  # words by which a phrase and the one in its place may differ in length
MISREAD = 80  # of 100, for a word and what OCR made of it

_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[^a-z\d])")
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[<>≤≥$€£]|(?<=[ab\d])[+-](?![^\W_])")
_AMOUNT = re.compile(r"\d[\d.,]*")


def differs_in_substance(old: str, new: str, language: str = "", *, scanned: bool = False) -> bool:
    """Return whether two versions of a policy say something different.

    With `scanned`, one of them was read by OCR, and likely misreadings do not count as changes.
    """
    wording = wording_of(language)
    before, after = _statements(old, wording), _statements(new, wording)
    if "".join(map("".join, before)) == "".join(map("".join, after)):
        return False
    # A new layout may move a whole statement. Words that change places inside one change its sense.
    gone, come = _words_not_in(before, after), _words_not_in(after, before)
    if not scanned or max(len(gone), len(come)) > LONGEST_COMPARED or not _are_close(gone, come):
        return "".join(gone) != "".join(come)
    changes = SequenceMatcher(None, gone, come, autojunk=False).get_opcodes()
    return not all(_is_misread(gone[a:b], come[c:d]) for _, a, b, c, d in changes)


def has_passage(text: str, passage: str, language: str = "") -> bool:
    """Whether the text still says each line of the passage, layout, dates and costs aside."""
    wording = wording_of(language)
    said = _squeezed(text, wording)
    return all(_squeezed(line, wording) in said for line in passage.splitlines())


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


def may_be_revision(old: str, new: str) -> bool:
    """Whether most of the one's wording is in the other, as it is after a fund's yearly review."""
    ones, others = (re.findall(r"\w+", folded(text))[:LONGEST_COMPARED] for text in (old, new))
    return fuzz.ratio(ones, others) >= REVISED


def _is_misprint(one: str, other: str) -> bool:
    return one == other or (
        (one + other).isalpha() and (one + other).islower() and fuzz.ratio(one, other) >= MISREAD
    )


def _is_telling(word: str) -> bool:
    """A figure, a currency, or any word but a short one or a share class's letter."""
    return word.isdigit() or word in "$€£" or len(word) > 3 or (len(word) == 3 and word.isupper())


def _statements(text: str, wording: Wording) -> list[tuple[str, ...]]:
    """The words of each sentence. The items of a list stay with the words that lead into it."""
    statements: list[tuple[str, ...]] = []
    in_list = False
    for sentence in _SENTENCE.split(text):
        words = tuple(_words(sentence, wording))
        if in_list and sentence.startswith("•"):
            statements[-1] += words
        else:
            statements.append(words)
            in_list = "•" in sentence[1:]
    return statements


def _words_not_in(ones: list[tuple[str, ...]], others: list[tuple[str, ...]]) -> list[str]:
    unmatched = Counter(map("".join, others))
    words: list[str] = []
    for statement in ones:
        unmatched[key := "".join(statement)] -= 1
        words += statement if unmatched[key] < 0 else ()
    return words


def _squeezed(text: str, wording: Wording) -> str:
    return "".join(map("".join, _statements(text, wording)))


def _words(sentence: str, wording: Wording) -> Iterator[str]:
    plain = folded(" ".join(sentence.split()))
    if _AMOUNT.search(plain):
        if _is_about_costs(plain, wording):
            plain = _AMOUNT.sub("", without_dates(plain, wording))
        elif _is_about_the_documents_date(plain, wording):
            plain = without_dates(plain, wording)
    return (token.replace(",", ".") for token in _TOKEN.findall(plain))


def _is_about_costs(plain: str, wording: Wording) -> bool:
    """Return whether a sentence gives a figure for costs, and does not only mention them."""
    figure = wording.pattern(r"\b<<costs>>\b[^.,;%]{0,40}?\d[\d.,]* ?%")
    aside = wording.pattern(r"\b<<net_of>>(?: [\w']+){0,4} <<costs>>\b")
    return bool(figure.search(plain)) and not (
        aside.search(plain) or _is_about_investing(plain, wording)
    )


def _is_about_the_documents_date(plain: str, wording: Wording) -> bool:
    words = re.findall(r"[^\W\d]+", without_dates(plain, wording))
    is_label = wording.pattern(r"(?:<<dated>>|<<accurate>>)(?: \w{1,3})?|").fullmatch(
        " ".join(words)
    )
    is_dated = wording.pattern(r"\b(?:<<dated>>|<<accurate>>)").search(plain)
    is_of_document = is_dated and wording.pattern(r"\b<<document>>\b").search(plain)
    return bool(is_label or (is_of_document and not _is_about_investing(plain, wording)))


def _is_about_investing(plain: str, wording: Wording) -> bool:
    return bool(wording.pattern(r"\b(?:<<equity>>|<<other_assets>>|<<benchmark>>)\b").search(plain))


def _are_close(before: list[str], after: list[str]) -> bool:
    """A quick test, which spares most changed texts the slow one."""
    return len(set(before) ^ set(after)) <= 6 + len(before) / 3


def _is_misread(was: list[str], now: list[str]) -> bool:
    old, new = "".join(was), "".join(now)
    is_speck = len(old + new) <= 2 and not any(map(str.isdigit, old + new))
    return (
        old == new
        or is_speck
        or (_AMOUNT.findall(old) == _AMOUNT.findall(new) and fuzz.ratio(old, new) >= MISREAD)
    )
