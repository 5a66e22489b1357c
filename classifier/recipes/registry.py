"""The recipes, by name."""

from classifier.recipes.base import Recipe
from classifier.recipes.best import Best
from classifier.recipes.published import Longformer, Roberta
from classifier.recipes.quick import Quick
from classifier.recipes.routed import Routed
from classifier.recipes.shared import Shared

RECIPES: dict[str, type[Recipe]] = {
    recipe.name: recipe for recipe in (Best, Quick, Shared, Routed, Roberta, Longformer)
}
