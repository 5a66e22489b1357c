"""Showing a refusal to whoever asked: a page, a script on a page, or a program."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from kiidweb.core.errors import REFUSALS, Stale

NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def is_page_load(request: HttpRequest) -> bool:
    """Return whether the request is a browser's page load, and not a script's or a program's."""
    by_script = request.headers.get("Sec-Fetch-Dest") == "empty" or "HX-Request" in request.headers
    wants_json = "application/json" in request.headers.get("Accept", "")
    return not (by_script or wants_json or request.path.startswith("/api/"))


def came_from(request: HttpRequest) -> str:
    """Return the URL of the page that sent the request, or a blank if it is on another site."""
    page = request.headers.get("Referer", "")
    return page if url_has_allowed_host_and_scheme(page, {request.get_host()}) else ""


def refuse(request: HttpRequest, message: str, status: int) -> HttpResponse:
    if is_page_load(request):
        return render(request, "refused.html", {"message": message}, status=status)
    return JsonResponse({"detail": message}, status=status)


class RefusalMiddleware(MiddlewareMixin):
    """Shows the message of any `Refused` that a view raises, so that views need not catch it."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        # PostgreSQL cannot hold a null character, or even compare with one.
        form = QueryDict() if request.path.startswith("/api/") else request.POST
        given = chain(request.GET.lists(), form.lists())
        if any(map(NOT_TEXT.search, [request.path, *(v for _, values in given for v in values)])):
            return refuse(
                request,
                "The request contains a null character or invalid Unicode. Remove that character "
                "and try again.",
                400,
            )
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, REFUSALS):
            return None
        if request.method == "POST" and is_page_load(request) and (form_page := came_from(request)):
            messages.error(request, str(error))
            return redirect(form_page)
        return refuse(request, str(error), 409 if isinstance(error, Stale) else 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, "There is nothing at this address. It may have been removed.", 404)
