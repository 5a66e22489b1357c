"""Where a number leads."""

from urllib.parse import urlencode

from django.urls import reverse


def link(name: str, *args: int, **query: object) -> str:
    """A named page with those of the parameters that have a value."""
    given = {key: value for key, value in query.items() if value not in (None, "")}
    return reverse(name, args=args) + (f"?{urlencode(given)}" if given else "")
