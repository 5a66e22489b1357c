from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import TypeAdapter

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.taxonomy.classes import JOIN
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.workshop.services import ACTION, Action, parse

NUMBERS = TypeAdapter(dict[str, int])


class NewTaxonomyForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)


class SeenVersionForm(forms.Form):
    version = forms.IntegerField()
    why = forms.CharField(max_length=MAX_REASON_LENGTH, required=False)


def action_in(fields: QueryDict) -> Action:
    """Build an action from a form, whose flat fields must be regrouped into lists and mappings."""
    given: dict[str, Any] = {**fields.dict(), "classes": fields.getlist("classes")}
    match fields.get("action"):
        case "parent":
            given["parent"] = given.get("into", "").strip()
        case "split":
            given["classes"] = [line for line in given.get("into", "").splitlines() if line.strip()]
        case "when":
            given["applies_when"] = _prefixed("if.", dict(fields.lists()))
        case "rule":
            cells = [
                (i, c)
                for i, c in zip(fields.getlist("input"), fields.getlist("cell"), strict=False)
                if c.strip()
            ]
            given["when"], given["position"] = dict(cells), given.get("position") or None
            if len(given["when"]) < len(cells) or "" in given["when"]:
                raise Refused(
                    "Choose another input for each line. One line can list several values."
                )
        case "category":
            chosen = _prefixed("is.", dict(fields.lists()))
            given["stands_for"] = {
                name: f"{JOIN} ".join(filter(None, own)) for name, own in chosen.items()
            }
        case "describe":
            given["names"] = _prefixed("names.", given)
            if given.get("other_name", "").strip():
                given["names"][given.get("other_language", "").strip()] = given["other_name"]
    return parse(ACTION, given)


def _prefixed(prefix: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): fields[name] for name in fields if name.startswith(prefix)}


def versions_in(query: QueryDict, taxonomy: Taxonomy) -> tuple[int, int]:
    """The two versions to compare: by default, the first and the newest."""
    asked = {"from": query.get("from", 1), "to": query.get("to", taxonomy.version)}
    numbers = parse(NUMBERS, asked)
    return numbers["from"], numbers["to"]
