"""Turning the address that an admin pasted into the base URL of a provider."""

import re
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ValidationError

AZURE_VERSION = "api-version"
_AZURE_QUERY = re.compile(rf"{AZURE_VERSION}=[\w-]+")
_AZURE_HOST = re.compile(r".+\.(?:openai|cognitiveservices|services\.ai)\.azure\.(?:com|us|cn)")
_OPERATION = re.compile(r"/(?:chat/completions|responses)$")


def language_model_address(url: str) -> str:
    """Return the URL that `/chat/completions` is added to, with Azure's API version if any."""
    parts = _parts(url, allowed_query=_AZURE_QUERY)
    path, query = _OPERATION.sub("", parts.path), parts.query
    if not path and query:
        path = "/openai"
    elif not path and _AZURE_HOST.fullmatch(parts.hostname or ""):
        path = "/openai/v1"
    elif path.endswith("/openai/v1"):
        query = ""  # Azure's newer API needs no version, and names no deployment in its path.
    return parts._replace(path=path, query=query).geturl()


def translator_address(url: str) -> str:
    return _parts(url).geturl()


def _parts(url: str, *, allowed_query: re.Pattern[str] | None = None) -> SplitResult:
    """Validate and split a URL.

    Django's validator would refuse a bare host, as in http://llm:8000.
    """
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or " " in url or not url.isprintable():
        raise ValidationError("Enter a complete address that starts with http:// or https://.")
    other_query = parts.query and not (allowed_query and allowed_query.fullmatch(parts.query))
    if parts.username or parts.password or parts.fragment or other_query:
        raise ValidationError(
            "Leave out any key, password or query, because other users can see this address."
        )
    return parts._replace(path=parts.path.rstrip("/"))
