"""Reading the options that a run was stored with."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any


def known_options(recipe: Any, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Those that a recipe still has, so that a retired option stops no refit.

    A renamed one keeps its value through a migration of the stored rows.
    """
    return {field.name: stored[field.name] for field in fields(recipe) if field.name in stored}
