from typing import Any

from django.forms import BaseForm, BoundField, Field
from django.forms.renderers import DjangoTemplates
from django.http import HttpRequest, QueryDict

from kiidweb.core.errors import Refused

LARGEST_ID = 2**31 - 1
"""The largest id or revision that a user may send. Both databases can compare it."""


class FieldWithNoColon(BoundField):
    def __init__(self, form: BaseForm, field: Field, name: str) -> None:
        field.label_suffix = ""
        super().__init__(form, field, name)


class Renderer(DjangoTemplates):
    bound_field_class = FieldWithNoColon


def posted(request: HttpRequest) -> QueryDict | None:
    """Return the posted data, or None on a GET, for a view that both shows and handles a form."""
    return request.POST if request.method == "POST" else None


def cleaned(form: BaseForm) -> dict[str, Any]:
    """Return a form's cleaned values, or refuse with its first error."""
    for name, errors in form.errors.items():
        raise Refused(f"{form[name].label}: {errors[0]}" if name in form.fields else errors[0])
    return form.cleaned_data
