"""Looking up an operation in the OpenAPI schema, so that request checks match the docs."""

from collections.abc import Callable
from functools import cache
from typing import Any


def answers(view: Any, method: str) -> bool:
    """Return whether an API view handles this HTTP method."""
    actions = getattr(view, "actions", None)
    has_it = method.lower() in actions if actions else hasattr(view.cls, method.lower())
    return has_it and method != "OPTIONS"


@cache
def documented(view: Callable[..., Any], method: str, variables: tuple[str, ...]) -> dict[str, Any]:
    """Return a view's OpenAPI operation, with the schemas that it refers to under `schemas`."""
    from drf_spectacular.drainage import GENERATOR_STATS
    from drf_spectacular.generators import SchemaGenerator

    generator = SchemaGenerator()
    path = "/api/" + "".join(f"{{{variable}}}/" for variable in variables)
    with GENERATOR_STATS.silence():
        schema = generator.create_view(view, method).schema
        operation = schema.get_operation(path, path, "", method, generator.registry) or {}
    return operation | {"schemas": generator.registry.build({}).get("schemas", {})}
