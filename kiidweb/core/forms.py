from typing import Any

from django.forms import BaseForm, BoundField, Field
from django.forms.renderers import DjangoTemplates
from django.http import HttpRequest, QueryDict

from kiidweb.core.errors import Refused

LARGEST_ID = 2**31 - 1
"""Bounds an id or revision that a user sends, to what either database can compare."""


class FieldWithNoColon(BoundField):
    def __init__(self, form: BaseForm, field: Field, name: str) -> None:
        field.label_suffix = ""
        super().__init__(form, field, name)


class Renderer(DjangoTemplates):
    bound_field_class = FieldWithNoColon


def posted(request: HttpRequest) -> QueryDict | None:
    """What to bind a form to, on a page that both shows it and takes it."""
    return request.POST if request.method == "POST" else None


def cleaned(form: BaseForm) -> dict[str, Any]:
    """A form's values, or a refusal that names the first thing wrong with them."""
    for name, errors in form.errors.items():
        raise Refused(f"{form[name].label}: {errors[0]}" if name in form.fields else errors[0])
    return form.cleaned_data
