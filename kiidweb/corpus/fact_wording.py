"""How the facts of a key information document read on a page: "Holding period: 3 years"."""

import re
from typing import NamedTuple


class FactWording(NamedTuple):
    title: str
    pattern: str = "{}"
    """Puts the unit around a bare number."""
    unit: str = ""
    """The same unit, as a form's label gives it."""


WORDINGS = {
    "document_type": FactWording("Document type"),
    "date": FactWording("Date"),
    "risk": FactWording("Risk", "{} of 7", "1 to 7"),
    "holding_years": FactWording("Holding period", "{} years", "years"),
    "ongoing_costs": FactWording("Ongoing costs", "{}%", "% a year"),
    "sfdr": FactWording("SFDR", "Article {}", "article 6, 8 or 9"),
    "currency": FactWording("Currency"),
    "benchmark": FactWording("Benchmark"),
    "benchmark_index": FactWording("Index"),
    "stated_class": FactWording("Stated classification"),
    "feeder": FactWording("Feeder fund", unit="yes or no"),
    "master_isin": FactWording("Master fund's ISIN"),
    "equity_min": FactWording("Minimum in equities", "{}%", "%"),
    "equity_max": FactWording("Maximum in equities", "{}%", "%"),
    "share_class": FactWording("Share class"),
    "hedged": FactWording("Currency hedged", unit="yes or no"),
}
"""By the attribute's name."""

_BARE_NUMBER = re.compile(r"\d+([.,]\d+)?")


def wording_of(name: str) -> FactWording:
    """Any other attribute keeps the heading that its file gave it."""
    return WORDINGS.get(name) or FactWording(name)


def with_unit(name: str, value: str) -> str:
    """A value that a sheet wrote in its own way, such as "0,75 %", is shown as it was written."""
    if not _BARE_NUMBER.fullmatch(value):
        return value
    worded = wording_of(name).pattern.format(value)
    return "1 year" if worded == "1 years" else worded
