"""The recipes that can rank a glossary's terms, by name."""

from dataclasses import replace

from classifier.terms.blend import BlendRecipe
from classifier.terms.siamese import Siamese

DEFAULT = "blend"

_PUBLISHED = Siamese(
    encoder="google-bert/bert-base-uncased", epochs=150, rate=2e-5, batch_size=8, batch_terms=False
)

RECIPES: dict[str, BlendRecipe | Siamese] = {
    DEFAULT: BlendRecipe(),
    "siamese": Siamese(),
    "siamese-definitions": Siamese(definitions=True),
    "siamese-markers": Siamese(markers=True),
    "published": _PUBLISHED,
    "published-definitions": replace(_PUBLISHED, definitions=True),
    "published-markers": replace(_PUBLISHED, markers=True),
}
