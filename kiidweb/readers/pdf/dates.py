"""Dates as each language writes them. One without its day is no date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from kiidweb.readers.pdf.wordings import Wording, folded, wordings

_YEAR, _DAY, _MONTH = r"(?P<year>20\d\d)", r"(?P<day>[0-3]?\d)", r"(?P<month>[^\W\d]{3,12})\.?"
_FORMS = [
    re.compile(rf"(?<![\d/.-]){form}(?!\d)")
    for form in (
        rf"{_DAY} ?[./-] ?(?P<month>[01]?\d) ?[./-] ?{_YEAR}",
        rf"{_DAY}/(?P<month>[01]\d)/(?P<year>[12]\d)(?!/)",
        rf"(?P<month>[01]?\d)/(?P<day>1[3-9]|[23]\d)/{_YEAR}",
        rf"{_YEAR}[./-] ?(?P<month>[01]\d)[./-] ?{_DAY}",
        rf"{_DAY}(?:\.|°| ?er|st|nd|rd|th|η)?[ -]?(?:de |of |ta' )?{_MONTH},?[ -]?(?:del? "
        rf"|fomhair )?{_YEAR}",
        rf"\b{_MONTH} {_DAY}(?:st|nd|rd|th)?, {_YEAR}",
        rf"{_YEAR}(?:\.| m\.) {_MONTH} {_DAY}",
        rf"{_YEAR}\. ?gada {_DAY}\. ?{_MONTH}",
    )
]


def dates_in(text: str, wording: Wording) -> Iterator[tuple[int, str]]:
    """Where each date starts in the `folded` text, and the date as YYYY-MM-DD, in order."""
    for match in sorted((m for form in _FORMS for m in form.finditer(text)), key=re.Match.start):
        with suppress(ValueError):
            year, month = 2000 + int(match["year"][-2:]), _month(match["month"], wording)
            yield match.start(), date(year, month, int(match["day"])).isoformat()


def without_dates(text: str, wording: Wording) -> str:
    """The `folded` text without its whole dates."""

    def blanked(match: re.Match[str]) -> str:
        with suppress(ValueError):
            return " " if _month(match["month"], wording) else match[0]
        return match[0]

    for form in _FORMS if "20" in text or "/" in text else ():
        text = form.sub(blanked, text)
    return text


def _month(name: str, wording: Wording) -> int:
    if name.isdigit():
        return int(name)
    for months in (wording.months, wordings()["en"].months):
        fitting = [
            (len(stem), n) for n, stem in enumerate(months, 1) if name.startswith(folded(stem))
        ]
        if fitting:
            return max(fitting)[1]
    raise ValueError(name)
