"""Reading the funds filter's parameters, and refusing those that cannot apply."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from django import forms
from django.db.models.functions import Lower
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import Attribute
from kiidweb.corpus.selectors.attributes import attribute_filter, get_attribute
from kiidweb.review.selectors.by_class import (
    class_named,
)
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.terms.selectors.glossary import find_concept

T = TypeVar("T")

WITHIN_TAXONOMY = ("label", "source", "rule", "suggested", "below")

# Each order matches an index, so the database need not sort to return a page.
ORDERS: dict[str, list[Any]] = {
    "name": [Lower("name"), "pk"],
    "house": [Lower("house"), Lower("name"), "pk"],
    "added": ["pk"],
    "confidence": ["suggestions__confidence", "suggestions__fund"],
}
ATTRIBUTE = "attribute:"
MOST_REPEATS = 30


class RepeatedField(forms.Field):
    """A parameter that may come several times, each time as "name:value"."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        given = [forms.CharField(max_length=600).clean(each) for each in value or () if each]
        if len(given) > MOST_REPEATS:
            raise forms.ValidationError(f"Give at most {MOST_REPEATS} of these filters.")
        return given


@extend_schema_field({"type": "array", "items": {"type": "string"}})
class RepeatedFilter(filters.Filter):
    field_class = RepeatedField


class FundFilterForm(forms.Form):
    """Turns each name into the taxonomy, class or attribute that it stands for."""

    def clean_has(self) -> list[tuple[Taxonomy, Category]]:
        with _as_invalid():
            named = [_named(each, _taxonomy) for each in self.cleaned_data["has"]]
            return [(taxonomy, class_named(taxonomy, name)) for taxonomy, name in named]

    def clean_attribute(self) -> list[tuple[Attribute, str]]:
        with _as_invalid():
            named = [_named(each, get_attribute) for each in self.cleaned_data["attribute"]]
            for attribute, wanted in named:
                attribute_filter(attribute, wanted)
            return named

    def clean_sort(self) -> str:
        order = self.cleaned_data["sort"].removeprefix("-")
        if order.startswith(ATTRIBUTE):
            with _as_invalid():
                get_attribute(order.removeprefix(ATTRIBUTE))
        elif order and order not in ORDERS:
            raise forms.ValidationError(f"Sort by {', '.join(ORDERS)} or {ATTRIBUTE}NAME.")
        return self.cleaned_data["sort"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if name := given.get("concept"):
            given["concept"] = find_concept(name)
            if given["concept"] is None:
                raise forms.ValidationError(f"The glossary has no concept “{name}”.")
        if not given.get("taxonomy"):
            needs_one = given.get("status") not in (None, "", "unlabelled")
            if needs_one or any(given.get(name) for name in WITHIN_TAXONOMY):
                raise forms.ValidationError("Choose a taxonomy to filter by label or suggestion.")
            return given
        with _as_invalid():
            taxonomy = given["taxonomy"] = _taxonomy(given["taxonomy"])
            for field in ("label", "suggested"):
                if name := given.get(field):
                    given[field] = class_named(taxonomy, name)
        return given


def _taxonomy(given: str) -> Taxonomy:
    for taxonomy in live_taxonomies():
        if given == str(taxonomy.pk) or spelling_key(given) == taxonomy.key:
            return taxonomy
    raise Refused(f"There is no taxonomy “{given}”.")


def _named(given: str, find: Callable[[str], T]) -> tuple[T, str]:
    """Split "name:value" and look up the name. Either part may contain colons of its own."""
    parts = given.split(":")
    for cut in reversed(range(2, len(parts))):
        with suppress(Refused):
            return find(":".join(parts[:cut])), ":".join(parts[cut:])
    if len(parts) < 2:
        raise Refused(f"Write “{given}” as name:value.")
    return find(parts[0]), ":".join(parts[1:])


@contextmanager
def _as_invalid() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise forms.ValidationError(str(refusal)) from refusal
