from django import forms
from django.http import QueryDict
from pydantic import TypeAdapter

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.services import MAX_REASON_LENGTH
from kiidweb.workshop.services import ACTION, Action, parse

NUMBERS = TypeAdapter(dict[str, int])


class NewTaxonomyForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)


class SeenVersionForm(forms.Form):
    version = forms.IntegerField()
    why = forms.CharField(max_length=MAX_REASON_LENGTH, required=False)


def action_in(fields: QueryDict) -> Action:
    return parse(ACTION, {**fields.dict(), "classes": fields.getlist("classes")})


def versions_in(query: QueryDict, taxonomy: Taxonomy) -> tuple[int, int]:
    """The two versions to compare: by default, the first and the newest."""
    asked = {"from": query.get("from", 1), "to": query.get("to", taxonomy.version)}
    numbers = parse(NUMBERS, asked)
    return numbers["from"], numbers["to"]
