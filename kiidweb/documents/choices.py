"""The names and houses that an analyst can pick for a queued document."""

from typing import NamedTuple

from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.originals import corrected_houses
from kiidweb.transfer.models import QueuedDocument

FIELDS = ("name", "house")
KEYS = "123456789"
MOST_CORRECTIONS = 2


class OfferedValue(NamedTuple):
    field: str
    value: str
    reasons: list[str]
    key: str = ""
    """The keyboard key that picks this value."""


def choices_for(queued: QueuedDocument) -> list[OfferedValue]:
    """List the values to offer: people's earlier corrections first, then the PDF's candidates."""
    found, corrected = queued.found, _corrections(queued)
    offered: dict[tuple[str, str], list[str]] = {}
    for field in FIELDS:
        read = [] if found[field] else found.get("candidates", {}).get(field, [])
        own = [(each.value, each.reasons) for each in corrected if each.field == field]
        for value, reasons in [*own, *((each["value"], each["support"]) for each in read)]:
            if value != found[field]:
                offered.setdefault((field, value), []).extend(reasons)
    return [
        OfferedValue(field, value, reasons, key)
        for key, ((field, value), reasons) in zip(KEYS, offered.items(), strict=False)
    ]


def _corrections(queued: QueuedDocument) -> list[OfferedValue]:
    """Return the house and name that people gave to other documents of the same issuer."""
    found = queued.found
    choices: list[OfferedValue] = []
    others = QueuedDocument.objects.imported().exclude(pk=queued.pk)
    others = others.filter(found__issuer=found["issuer"]) if found.get("issuer") else others.none()
    funds = Fund.every.filter(documents__original__in=others.values("original"))
    for fund in funds.filter(house_by__isnull=False).exclude(house="").order_by("-corrected_at"):
        reason = f"{fund.house_by} chose it for “{fund}”"
        if len(choices) < MOST_CORRECTIONS and all(fund.house != each.value for each in choices):
            choices.append(OfferedValue("house", fund.house, [reason]))
    if not choices and (house := corrected_houses().get(found["house"])):
        choices.append(OfferedValue("house", house, ["a person corrected this house to it before"]))
    renamed = others.filter(fund__name_by__isnull=False).select_related("fund").order_by("-pk")
    for other in renamed[:MOST_CORRECTIONS] if found["name"] else ():
        assert other.fund
        # If someone put words before another fund's name, such as the umbrella's name, offer the
        # same words for this fund.
        before, read, after = other.fund.name.rpartition(other.found["name"] or "\n")
        if read and before and not after and not found["name"].startswith(before):
            reason = f"{other.fund.name_by} named “{other.fund}” in this way"
            return [*choices, OfferedValue("name", before + found["name"], [reason])]
    return choices
