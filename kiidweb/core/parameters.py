"""An API request with a parameter that its operation lacks is refused, and not answered as if
nothing had been asked: a mistyped filter would return everything."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from kiidweb.core.refusals import refuse

ANYWHERE = ("format",)
"""REST framework's own."""


class KnownParametersMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        if not (request.GET and request.resolver_match):
            return None
        method = "GET" if request.method == "HEAD" else request.method or ""
        if request.resolver_match.namespace != "api" or not _answers(view, method):
            return None
        known = _documented(view, method, tuple(kwargs))
        if unknown := [name for name in request.GET if name not in (*known, *ANYWHERE)]:
            takes = f"It takes: {', '.join(known)}." if known else "It takes none."
            return refuse(request, f"This address has no parameter “{unknown[0]}”. {takes}", 400)
        return None


def _answers(view: Any, method: str) -> bool:
    actions = getattr(view, "actions", None)
    has_it = method.lower() in actions if actions else hasattr(view.cls, method.lower())
    return has_it and method != "OPTIONS"


@cache
def _documented(view: Callable[..., Any], method: str, variables: tuple[str, ...]) -> list[str]:
    """The query parameters that the OpenAPI schema gives it, so the two cannot disagree."""
    from drf_spectacular.drainage import GENERATOR_STATS
    from drf_spectacular.generators import SchemaGenerator

    generator = SchemaGenerator()
    path = "/api/" + "".join(f"{{{variable}}}/" for variable in variables)
    with GENERATOR_STATS.silence():
        schema = generator.create_view(view, method).schema
        operation = schema.get_operation(path, path, "", method, generator.registry) or {}
    return [each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"]
