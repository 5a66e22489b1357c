"""Refusing API requests whose body has an unknown field.

Ignoring the field would do something other than what was asked, such as applying at once a change
that was meant for a later date.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from kiidweb.core.operations import answers, documented

Schema = Mapping[str, Any]
NO_BODY: Schema = {"properties": {}}


class KnownFields(BasePermission):
    """Refuses unknown fields.

    It is a permission class, because permissions run before every view and can read the body.
    """

    def has_permission(self, request: Request, view: Any) -> bool:
        match, method = request.resolver_match, request.method or ""
        if method in SAFE_METHODS or not (match and answers(match.func, method) and request.data):
            return True
        operation = documented(match.func, method, tuple(match.kwargs))
        content = operation.get("requestBody", {}).get("content", {})
        schema = next((each["schema"] for each in content.values()), NO_BODY)
        body = request.data
        if isinstance(body, Mapping):
            # Forms send the CSRF token, and a program that sends back an object that it read
            # includes the id.
            harmless = {"csrfmiddlewaretoken", *(["id"] if method in ("PUT", "PATCH") else [])}
            body = {name: body[name] for name in body if name not in harmless}
        if errors := _unknown(body, schema, operation["schemas"]):
            raise ValidationError(errors)
        return True


def _unknown(value: object, schema: Schema, named: Mapping[str, Schema]) -> dict[Any, Any]:
    """Return an error for each unknown field, nested in the same way as the value."""
    if not isinstance(value, dict | list):
        return {}
    shapes = [shape for shape in _alternatives(schema, named) if _may_be(value, shape)]
    if not shapes:
        return {}
    if isinstance(value, list):
        items = {"anyOf": [shape["items"] for shape in shapes]}
        errors = {index: _unknown(item, items, named) for index, item in enumerate(value)}
        return {index: error for index, error in errors.items() if error}
    fields = {name: field for shape in shapes for name, field in shape["properties"].items()}
    hint = f"There is no such field. The known fields are: {', '.join(fields) or 'none'}."
    found = {n: _unknown(value[n], fields[n], named) if n in fields else hint for n in value}
    return {name: error for name, error in found.items() if error}


def _alternatives(schema: Schema, named: Mapping[str, Schema]) -> Iterator[Schema]:
    if "$ref" in schema:
        yield from _alternatives(named[schema["$ref"].rpartition("/")[2]], named)
    elif parts := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
        for part in parts:
            yield from _alternatives(part, named)
    else:
        yield schema


def _may_be(value: dict[str, Any] | list[Any], shape: Schema) -> bool:
    """Whether a value can match this schema.

    A constant field, such as an edit's `action`, tells alternative schemas apart.
    """
    if isinstance(value, list):
        return "items" in shape
    return "properties" in shape and all(
        value[name] == field["const"]
        for name, field in shape["properties"].items()
        if "const" in field and name in value
    )
