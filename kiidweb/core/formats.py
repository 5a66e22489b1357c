"""Template filters that format numbers. They are built in, so templates need no `load`."""

from django import template
from django.conf.locale import LANG_INFO

register = template.Library()

MISSING = "–"


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return f"{share:z.{digits}%}" if isinstance(share, int | float) else MISSING


@register.filter
def how_sure(confidence: float) -> str:
    """Format a confidence as a percentage, but never as 100% or 0%: no model is that certain."""
    return ">99%" if confidence > 0.99 else "<1%" if confidence < 0.01 else f"{confidence:.0%}"


@register.filter
def score(value: float | None) -> str:
    return f"{value:z.3f}" if isinstance(value, int | float) else MISSING


@register.filter
def signed(change: float | None, digits: int = 3) -> str:
    """Format a change with its sign. One that rounds to zero gets no sign."""
    if not isinstance(change, int | float):
        return MISSING
    return f"{change:+,.{digits}f}" if round(change, digits) else f"{0:.{digits}f}"


@register.filter
def points(change: float | None) -> str:
    """Format a change of a share in percentage points."""
    return signed(100 * change, 1) if isinstance(change, int | float) else MISSING


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


@register.filter
def language_name(code: str) -> str:
    return str(LANG_INFO.get(code, {}).get("name", code))
