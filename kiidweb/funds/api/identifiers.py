"""Finding funds by what other systems know: a share class's ISIN or its id."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from stdnum import isin

from kiidweb.corpus.models import Fund, ShareClass

MOST_NAMED = 1000


def funds_by_isin(given: Collection[str]) -> dict[str, set[int]]:
    """Map each ISIN, in any case, to the ids of the funds that have it. Usually there is one."""
    compact = set(map(isin.compact, given))
    found: dict[str, set[int]] = {each: set() for each in compact}
    rows = _share_classes().filter(Q(isin__in=compact) | Q(isin="", code__in=compact))
    for own, code, fund_id in rows.values_list("isin", "code", "fund"):
        found[own or code].add(fund_id)
    return {each: found[isin.compact(each)] for each in given}


def funds_by_code(given: Collection[str]) -> dict[str, set[int]]:
    found = dict(_share_classes().filter(code__in=given).values_list("code", "fund"))
    return {each: {found[each]} if each in found else set() for each in given}


FINDERS = {"isin": funds_by_isin, "fund_id": funds_by_code}


class IdentifiersField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        """Keep a blank value, which matches nothing. Dropping it would match every fund."""
        if len(value or ()) > MOST_NAMED:
            raise forms.ValidationError(f"Give at most {MOST_NAMED:,}.")
        return [each.strip() for each in value or ()]


@extend_schema_field({"type": "array", "items": {"type": "string"}})
class IdentifierFilter(filters.Filter):
    """Filters by ISIN or share class id. `field_name` is the field that has the fund's id."""

    field_class = IdentifiersField

    def __init__(self, field_name: str, kind: str) -> None:
        commas = ", or separate them by commas" if kind == "isin" else ""
        super().__init__(
            field_name, label=f"A share class's {kind}. Repeat it for several{commas}."
        )
        self.kind = kind

    def filter(self, qs: QuerySet[Any], value: list[str]) -> QuerySet[Any]:
        if not value:
            return qs
        given = ",".join(value).split(",") if self.kind == "isin" else value
        ids = set[int]().union(*FINDERS[self.kind]([each for each in given if each]).values())
        return qs.filter(**{f"{self.field_name}__in": ids})


def _share_classes() -> QuerySet[ShareClass]:
    return ShareClass.objects.exclude(fund__state=Fund.State.STAGED)
