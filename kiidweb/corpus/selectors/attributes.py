"""Reading, sorting and filtering by attributes. A fund has the values of its share classes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower

from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.fact_wording import with_unit, wording_of
from kiidweb.corpus.models import Attribute, AttributeValue, Fund
from kiidweb.readers.sheets.values import ValueType, is_ambiguous, notation_of, sort_keys

_COMPARISON = re.compile(r"(<=|>=|<|>|=)\s*(.+)")
_LOOKUPS = {"<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "=": "exact"}
BLANK = "(blank)"
SAMPLE = 2000


class FundAttribute(NamedTuple):
    """An attribute with the values that a fund's share classes have in it."""

    attribute: Attribute
    values: list[AttributeValue]

    @property
    def title(self) -> str:
        return wording_of(self.attribute.name).title

    @property
    def worded(self) -> list[tuple[AttributeValue, str]]:
        """Each distinct value, with its text as a page shows it: "3 years"."""
        return [(value, with_unit(self.attribute.name, value.text)) for value in self.distinct]

    @property
    def texts(self) -> list[str]:
        return list(dict.fromkeys(value.text for value in self.values if value.text))

    @property
    def distinct(self) -> list[AttributeValue]:
        """One value for the fund if its share classes agree, and else that of each."""
        return self.values if len({value.text for value in self.values}) > 1 else self.values[:1]

    @property
    def text(self) -> str:
        return " · ".join(self.texts)


def visible_attributes() -> QuerySet[Attribute]:
    """Return the attributes in which at least one fund has a value."""
    seen = published_values().filter(attribute=OuterRef("pk"))
    # Given EXISTS, PostgreSQL would join every value instead of stopping at the first.
    attributes = Attribute.objects.alias(a_value=Subquery(seen.values("pk")[:1]))
    return attributes.filter(a_value__isnull=False, archived=False)


def published_values() -> QuerySet[AttributeValue]:
    """Return the values that are not blank, and not staged by an unfinished import."""
    states = [state for state in Fund.State if state != Fund.State.STAGED]
    return AttributeValue.objects.filter(share_class__fund__state__in=states).exclude(text="")


def get_attribute(name: str) -> Attribute:
    if attribute := visible_attributes().filter(key=spelling_key(name)).first():
        return attribute
    known = ", ".join(attribute.name for attribute in visible_attributes())
    hint = f"The attributes are: {known}." if known else "There are none yet."
    raise Refused(f"There is no attribute “{name}”. {hint}")


def attributes_of(fund_ids: Iterable[int]) -> dict[int, dict[int, FundAttribute]]:
    """Return attributes by fund id and attribute id. A fund with none gets an empty dict."""
    found: dict[int, dict[int, FundAttribute]] = defaultdict(dict)
    for value in _values_of(fund_ids):
        assert value.share_class.fund_id
        own = found[value.share_class.fund_id]
        own.setdefault(value.attribute_id, FundAttribute(value.attribute, [])).values.append(value)
    return found


@compiled_once
def _values_of(fund_ids: Parameter) -> QuerySet[Any]:
    return (
        AttributeValue.objects.filter(share_class__fund__in=fund_ids, attribute__archived=False)
        .exclude(text="", by=None)
        .select_related("attribute", "share_class", "by")
        .order_by("attribute", "share_class")
    )


def stored_texts(attribute: Attribute) -> list[str]:
    """Enough of an attribute's distinct values to show how its column is written."""
    texts = attribute.values.exclude(text="").values_list("text", flat=True)
    return list(texts.distinct()[:SAMPLE])


def usual_notation(attribute: Attribute) -> str:
    """Return the notation that was set for an attribute, or else the one that its values show."""
    if attribute.notation or attribute.type == ValueType.TEXT:
        return attribute.notation
    return notation_of(stored_texts(attribute), attribute.type)


def ambiguous_texts(attribute: Attribute) -> list[str]:
    """Its distinct values whose number or date depends on the notation."""
    texts = attribute.values.exclude(number=None).values_list("text", flat=True).distinct()
    return list(filter(is_ambiguous, texts))


def number_of(attribute: Attribute, text: str) -> float | None:
    """A typed number or date, read in the column's notation, and so as the same text in a cell."""
    if attribute.type == ValueType.TEXT:
        return None
    same = attribute.values.filter(text=text).exclude(number=None).values_list("number", flat=True)
    for number in same[:1]:
        return number
    return sort_keys([text], attribute.type, usual_notation(attribute))[text]


def attribute_order(attribute: Attribute) -> Subquery:
    """Return an expression to sort funds by: the least value among their share classes, or null."""
    values = attribute.values.filter(share_class__fund=OuterRef("pk")).exclude(text="")
    if attribute.type == ValueType.TEXT:
        return Subquery(values.values(key=Lower("text")).order_by("key")[:1])
    return Subquery(values.exclude(number=None).order_by("number").values("number")[:1])


def attribute_filter(attribute: Attribute, wanted: str) -> Q:
    """Funds with a value that contains `wanted`, is `=wanted`, or is `(blank)`.

    Numbers and dates also take `<1`, `>=2026-01-01` and `0.5..1`.
    """
    wanted, values = wanted.strip(), published_values().filter(attribute=attribute)
    if wanted == BLANK:
        return ~Q(pk__in=values.values("share_class__fund"))
    return Q(pk__in=values.filter(_matching(attribute, wanted)).values("share_class__fund"))


def _matching(attribute: Attribute, wanted: str) -> Q:
    if attribute.type == ValueType.TEXT:
        exact = wanted.startswith("=")
        return Q(text__iexact=wanted[1:].strip()) if exact else Q(text__icontains=wanted)
    if ".." in wanted:
        ends = zip(("gte", "lte"), wanted.split("..", 1), strict=True)
        return Q(**{f"number__{side}": _bound(attribute, end) for side, end in ends if end.strip()})
    if compared := _COMPARISON.fullmatch(wanted):
        return Q(**{f"number__{_LOOKUPS[compared[1]]}": _bound(attribute, compared[2])})
    number = number_of(attribute, wanted)
    return Q(text__icontains=wanted) if number is None else Q(number=number)


def _bound(attribute: Attribute, text: str) -> float:
    number = number_of(attribute, text := text.strip())
    if number is None:
        example = "2026-12-31" if attribute.type == ValueType.DATE else "1.5"
        raise Refused(f"“{text}” is not a {attribute.type}. Write it like {example}.")
    return number
