"""Applying a file's changes to rules that someone has edited since: a three-way merge."""

from dataclasses import fields, replace
from typing import Any

from kiidweb.core.errors import Refused
from kiidweb.taxonomy.rules import Category, Rules

PARTS = {"categories": "classes", "drawn_links": "links", "applies_when": "conditions"}


def rebased(before: Rules, after: Rules, current: Rules) -> Rules:
    """Apply the difference from `before` to `after` to `current`, or refuse a conflict."""
    parts: dict[str, Any] = {}
    for name in (field.name for field in fields(Rules)):
        was, wanted, now = (getattr(rules, name) for rules in (before, after, current))
        if wanted in (was, now):
            continue
        if now == was:
            parts[name] = wanted
        elif name == "categories" and (both := _both(was, wanted, now) or _both(was, now, wanted)):
            parts[name] = both
        else:
            part = PARTS.get(name, name.replace("_", " "))
            raise Refused(f"The file and another edit both change the taxonomy's {part}.")
    return replace(current, **parts)


def _both(
    was: tuple[Category, ...], extended: tuple[Category, ...], edited: tuple[Category, ...]
) -> tuple[Category, ...]:
    """Merge two class lists if `extended` only appended classes to `was`, as imports do.

    The result is empty if it did anything else.
    """
    if extended[: len(was)] != was:
        return ()
    known = Rules(edited)
    return (*edited, *(new for new in extended[len(was) :] if not known.named(new.name)))
