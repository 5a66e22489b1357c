"""Making a recipe from what a user asked for."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from classifier.errors import CannotTrain
from classifier.recipes.base import Recipe
from classifier.recipes.registry import RECIPES

COUNT = Field(ge=1, le=1000)
RATE = Field(gt=0, le=1)
SHARE = Field(ge=0, lt=1)
WINDOW = Field(ge=16, le=32768)
ENCODER = Field(min_length=1, max_length=500, pattern=r"^\P{Cc}+$")
LIMITS = {
    **dict.fromkeys(["epochs", "batch", "accumulate", "patience"], COUNT),
    **dict.fromkeys(["rate", "head_rate"], RATE),
    **dict.fromkeys(["drop_tokens", "drop_names", "threshold"], SHARE),
    **dict.fromkeys(["window", "long_window"], WINDOW),
    **dict.fromkeys(["encoder", "long_encoder"], ENCODER),
    "words": Field(ge=20, le=1_000_000),
    "pretrain": Field(ge=0, le=1000),
    "minutes": Field(gt=0, le=7 * 24 * 60),
    "seed": Field(ge=0, lt=2**32),
    "c": Field(gt=0, le=1000),
    "inner_folds": Field(ge=2, le=20),
}


def settings_of(name: str) -> dict[str, Any]:
    """The type of each of a recipe's settings."""
    return {field.name: field.type for field in fields(RECIPES[name])}


def configure(name: str, given: Mapping[str, Any]) -> Recipe:
    """Return the named recipe with these settings.

    Values may be strings, as from a command line.
    """
    if name not in RECIPES:
        raise CannotTrain(f"There is no recipe “{name}”. The recipes are: {', '.join(RECIPES)}.")
    kinds, values = settings_of(name), {}
    for setting, value in given.items():
        if setting not in kinds:
            raise CannotTrain(
                f"{name} has no setting {setting!r}. Its settings are: {', '.join(kinds)}."
            )
        limited: Any = Annotated[kinds[setting], LIMITS.get(setting)]
        try:
            values[setting] = TypeAdapter(limited).validate_python(value)
        except ValidationError as error:
            raise CannotTrain(f"The setting {setting}: {error.errors()[0]['msg']}.") from None
    return RECIPES[name](**values)
