"""The figures that a document states. Where its mentions disagree, a fact stays blank."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from kiidweb.readers.pdf.costs import ongoing_costs
from kiidweb.readers.pdf.dates import dates_in
from kiidweb.readers.pdf.pages import Page
from kiidweb.readers.pdf.results import DocumentType
from kiidweb.readers.pdf.risk_scale import shaded_class
from kiidweb.readers.pdf.wordings import RISK_STEMS, Wording, folded

CURRENCIES = "EUR USD GBP CHF JPY SEK NOK DKK PLN CZK HUF RON BGN AUD CAD NZD SGD HKD CNH CNY ZAR"
ONE_LABEL = 14  # characters; in "launch date" the word "date" is no cue of its own
LONGEST_HOLDING = 50  # years

_CODE = "|".join(CURRENCIES.lower().split())
_SIGNS = {
    "€": "EUR",
    "euro": "EUR",
    "euros": "EUR",
    "£": "GBP",
    "us dollar": "USD",
    "sterling": "GBP",
}
_CURRENCY = rf"(?:\b|(?<=\d))(?:{_CODE}|euros?|us dollar|sterling)(?![a-z])|€|£"
_NUMBER = r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,4})?)"
_SFDR = re.compile(
    r"sfdr|2019/ ?2088|disclosure|offenlegung|publication d'informations|durabilit"
    r"|sustainab|\besg\b|environ?nement"
)
# Dates of a law, a launch or a licence stand in a header too.
_OTHER_DATE = re.compile(
    r"(?:\d/\d{2,4}(?:/\w+)?|launch|incep|creat|lance|constitu|agre|auflage|aufgelegt"
    r"|maturity|echeance|emission|issue date"
    r"|constatation|valuation|remboursement|redemption)\D{0,30}$"
)


class Fact(NamedTuple):
    value: Any
    page: int


def facts_of(
    pages: list[Page], header: str, kind: DocumentType, wording: Wording
) -> dict[str, Fact]:
    """Those of a KID or KIID, by name. `header` is the text that identifies the product."""
    is_kid = kind is DocumentType.KID
    found = {
        "date": _date_of_kid(pages[0], header, wording)
        if is_kid
        else _date_of_kiid(pages, wording),
        "risk": _risk(pages, wording, is_kid=is_kid),
        "holding_years": _commonest(_periods(pages, "<<holding>>", wording))
        or _agreed(_periods(pages, "<<keeping>>", wording)),
        "ongoing_costs": _agreed(
            Fact(*each) for each in ongoing_costs(pages, wording, is_kid=is_kid)
        ),
        "sfdr": sfdr_article(((page.folded, page.number) for page in pages), wording),
        "currency": _currency(pages, header, wording),
    }
    return {name: fact for name, fact in found.items() if fact}


def sfdr_article(texts: Iterable[tuple[str, int]], wording: Wording) -> Fact | None:
    """From `folded` texts, each with its page."""
    mention = wording.pattern(r"\b<<article>> ?([689])\b(?![.,]\d)|\b([689])\.? <<article>>\b")
    # "Neither article 8 nor 9", and what the funds that it buys are.
    denial = wording.pattern(r"(?:\b<<negation>>\b|%|sous-jacents|underlying)[^.,;:]{0,60}$")
    found = []
    for text, page in texts:
        for match in mention.finditer(text):
            before, after = (
                text[max(0, match.start() - 120) : match.start()],
                text[match.end() :][:120],
            )
            is_listed = re.match(r"(?:,| \w{1,4}| ?/) ?(?:\S+ ){0,2}[689]\b", after) or re.search(
                r"\b[689](?:,| \w{1,4}) (?:\S+ ?){0,2}$", before
            )
            is_other_law = "2020/852" in after[:45] or "2016/1011" in after[:45]
            if _SFDR.search(before + after) and not (
                is_listed or is_other_law or denial.search(before)
            ):
                found.append(Fact(int(match[1] or match[2]), page))
    return _agreed(found)


def stated_currency(texts: Iterable[tuple[str, int]], cue: re.Pattern[str]) -> Fact | None:
    """The currency that follows the cue in `folded` texts, each with its page."""
    currency = re.compile(_CURRENCY)
    return _agreed(
        Fact(_code(named[0]), page)
        for text, page in texts
        for match in cue.finditer(text)
        if (named := currency.match(text, match.end()))
    )


def _agreed(mentions: Iterable[Fact]) -> Fact | None:
    found = list(mentions)
    return found[0] if len({fact.value for fact in found}) == 1 else None


def _commonest(mentions: Iterable[Fact]) -> Fact | None:
    found = list(mentions)
    counts = Counter(fact.value for fact in found)
    return _agreed(fact for fact in found if counts[fact.value] == max(counts.values()))


def _matches(pages: list[Page], pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], int]]:
    return ((match, page.number) for page in pages for match in pattern.finditer(page.folded))


def _number(text: str) -> float:
    number = float(text.replace(",", "."))
    return int(number) if number.is_integer() else number


def _code(currency: str) -> str:
    return _SIGNS.get(currency, currency.upper())


def _own_dates(text: str, page: int, wording: Wording, *, cued: bool) -> Iterator[Fact]:
    cue = wording.pattern(r"\b<<dated>>\b\D{0,60}$")
    for start, value in dates_in(text, wording):
        before = text[max(0, start - 80) : start]
        other = _OTHER_DATE.search(before)
        if (not other or cue.search(other[0][ONE_LABEL:])) and (not cued or cue.search(before)):
            yield Fact(value, page)


def _date_of_kid(page: Page, header: str, wording: Wording) -> Fact | None:
    text = folded(" ".join(header.split()))
    return (
        next(_own_dates(text, page.number, wording, cued=True), None)
        or _agreed(_own_dates(text, page.number, wording, cued=False))
        or _agreed(_dates_in_margins(page, wording))
    )


def _dates_in_margins(page: Page, wording: Wording) -> Iterator[Fact]:
    for piece in page.pieces:
        if not 0.06 < piece.baseline / page.height < 0.95 and len(piece.text) < 90:
            yield from _own_dates(folded(piece.text), page.number, wording, cued=False)


def _date_of_kiid(pages: list[Page], wording: Wording) -> Fact | None:
    """A KIID ends on "This key investor information is accurate as at…"."""
    last = pages[-1]
    text = folded(" ".join(piece.text for piece in last.pieces))
    cue = wording.pattern(r"<<accurate>>\D{0,60}$")
    dates = list(dates_in(text, wording))
    cued = [value for start, value in dates if cue.search(text[max(0, start - 90) : start])]
    closing = [value for start, value in dates if start > len(text) - 150]
    return _agreed(Fact(value, last.number) for value in cued or closing)


def _risk(pages: list[Page], wording: Wording, *, is_kid: bool) -> Fact | None:
    of_seven = wording.pattern(
        r"([1-7])(?<![\w.,/].)\.?(?: <<out_of>> | ?/ ?)7\b(?![.,/]\d| ?%| <<years>>\b)"
    )
    in_class = wording.pattern(
        r"\b<<risk_class>>:? [\"«“]? ?([1-7])\b(?![.,/]\d| ?%| ?[-–] ?\d| \w{1,3} \d| \d)"
    )
    stated = [Fact(int(match[1]), page) for match, page in _matches(pages, of_seven)]
    if stated:
        return _agreed(stated)
    classed = (
        Fact(int(match[1]), page)
        for match, page in _matches(pages[:2], in_class)
        if re.search(
            RISK_STEMS,
            match.string[max(0, match.start() - 150) : match.end() + 150],
        )
    )
    shaded = (Fact(value, page.number) for page in pages[:2] if (value := shaded_class(page)))
    # Every KIID warns that "category 1 is not free of risk".
    return _agreed(fact for fact in classed if is_kid or fact.value != 1) or _agreed(shaded)


def _periods(pages: list[Page], cue: str, wording: Wording) -> Iterator[Fact]:
    period = wording.pattern(
        rf"{cue}(?: ?\([a-z]{{2,4}}\))?[ :*(]*(?:[^\W\d]{{1,12}} ){{0,5}}\(?{_NUMBER}\)? ?"
        r"(?:(<<years>>)(?:,? (?:\w{1,3} )?(\d{1,2}) <<month_unit>>)?|<<month_unit>>)(?!\w)"
    )
    for match, page in _matches(pages, period):
        years = _number(match[1]) + int(match[3] or 0) / 12 if match[2] else _number(match[1]) / 12
        if 0 < years <= LONGEST_HOLDING:
            yield Fact(_number(f"{years:.2f}"), page)


def _currency(pages: list[Page], header: str, wording: Wording) -> Fact | None:
    """The share class's: as labelled, else that of the example investment, else the fund's."""
    labelled = wording.pattern(r"\b<<currency>>(?: ?:)?\s+")
    sum_invested = r"(?<![\d.,])(?:10|100|1[ .,']?000)[ .,']?000(?:[.,]00)?(?![.,]?\d)"
    example = re.compile(rf"({_CURRENCY}) ?{sum_invested}|{sum_invested} ?({_CURRENCY})")
    in_prose = wording.pattern(
        r"\b<<currency>>(?: of the \w+)? (?:is|ist|est|es|e) (?:the |der |l')?"
    )
    return (
        stated_currency([(folded(header), pages[0].number)], labelled)
        or _agreed(Fact(_code(m[1] or m[2]), page) for m, page in _matches(pages[1:], example))
        or stated_currency(((page.folded, page.number) for page in pages), in_prose)
    )
