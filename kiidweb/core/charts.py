"""Plotly figures as plain data, for `partials/chart.html` to draw.

Traces and layouts are the dictionaries of plotly.js. Building them with plotly's Python classes
would cost more than the rest of a page.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from math import isfinite
from typing import Any

import numpy as np

# Plotly reads text as HTML, so every string is escaped, except under these keys.
NOT_TEXT = frozenset({"hovertemplate", "texttemplate", "customdata", "ids"})

SERIES_COLOURS = (
    "#3b7dd8 #e8830c #2a9d6f #d6455d #8e63ce #17a2b8 #b5891b #d45fb0 #7a9a1e #a0674b "
    "#6b7f99 #7fb2f0 #f2b266 #6fcf9f #f090a0 #bfa3ea #74d0dd #d9c34a #1f5c99 #96305a"
).split()


@dataclass(frozen=True)
class Chart:
    """A figure with a title that says what it shows.

    A colour may be a design token, as "var(--far)". A point whose `customdata` is a path opens
    it when clicked. Users' text goes in `text`, `hovertext`, `name` or an axis's values, where a
    newline breaks the line, and never in a template or `customdata`.
    """

    title: str
    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any] = field(default_factory=dict)
    height: int = 300
    note: str = ""

    @property
    def figure(self) -> dict[str, Any]:
        layout = {"colorway": SERIES_COLOURS, **self.layout}
        return {"data": _plain(self.traces), "layout": _plain(layout)}


def series_colour(index: int) -> str:
    """Return the colour of the nth class or series. It is visible in light and in dark mode."""
    return SERIES_COLOURS[index % len(SERIES_COLOURS)]


def _plain(value: Any, as_text: bool = True) -> Any:
    if isinstance(value, str):
        return escape(value, quote=False).replace("\n", "<br>") if as_text else value
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist(), as_text)
    if isinstance(value, Mapping):
        return {key: _plain(item, key not in NOT_TEXT) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, as_text) for item in value]
    return value
