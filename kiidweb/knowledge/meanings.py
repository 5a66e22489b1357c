"""What the classes of each taxonomy are understood to mean."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from django.db.models import QuerySet

from classifier.prior.meanings import Meanings
from classifier.prior.understanding import understand
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.knowledge.models import ClassCorrection
from kiidweb.knowledge.selectors import added_phrases, gazetteer
from kiidweb.knowledge.wordings import without_needless_parents, wordings_of
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules


def meanings_of(taxonomy: Taxonomy) -> Meanings:
    """Return the meaning of each class that can be suggested, with the experts' corrections."""
    return meanings_of_each([taxonomy])[0]


def meanings_of_each(taxonomies: Sequence[Taxonomy]) -> list[Meanings]:
    """Return the meanings of several taxonomies' classes, in two queries."""
    ids, phrases = [taxonomy.pk for taxonomy in taxonomies], json.dumps(added_phrases())
    corrections = _corrections_in(ids)
    found = []
    for taxonomy in taxonomies:
        own = [each for each in corrections if each.taxonomy_id == taxonomy.pk]
        means = tuple((each.category, each.means) for each in own if each.means)
        catch_all = next((each.category for each in own if each.is_catch_all), None)
        found.append(_meanings(taxonomy.rules_json, means, catch_all, phrases))
    return found


def corrections_of(taxonomy: Taxonomy) -> dict[str, ClassCorrection]:
    """Return the corrections by class key, including those of classes that are now retired."""
    stored = ClassCorrection.objects.filter(taxonomy=taxonomy.pk).order_by("pk")
    return {correction.category: correction for correction in stored}


@compiled_once
def _corrections_in(taxonomy_ids: Parameter) -> QuerySet[ClassCorrection]:
    return ClassCorrection.objects.filter(taxonomy__in=taxonomy_ids).order_by("pk")


@lru_cache(maxsize=64)
def _meanings(
    rules_json: str, means: tuple[tuple[str, str], ...], catch_all: str | None, phrases: str
) -> Meanings:
    """Work out the meanings. `phrases` is unused, but a change to it must miss the cache."""
    rules = Rules.from_json(rules_json)
    wordings = wordings_of(rules)
    for key, words in means:
        if key in wordings:
            wordings[key] = replace(wordings[key], names=[words], definition="", parents=())
    return without_needless_parents(understand(wordings, gazetteer(), catch_all), rules)
