"""A whole taxonomy, as its pages, the API and the command show it."""

from pydantic import BaseModel

from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of
from kiidweb.workshop.selectors.figures import (
    ClassFigures,
    EstimatedScores,
    RetiredClass,
    class_figures,
    held_out,
    retired_classes,
)


class Guardrail(BaseModel):
    """A keyword. If it points to no class, its phrase is hidden from the model."""

    phrase: str
    points_to: str | None
    enabled: bool


class TaxonomyDescription(BaseModel):
    id: int
    name: str
    version: int
    archived: bool
    multiple: bool
    applies_when: dict[str, list[str]]
    otherwise: str | None
    classes: list[ClassFigures]
    retired: list[RetiredClass]
    links: list[list[str]]
    keywords: list[Guardrail]
    estimate: EstimatedScores | None


def describe(taxonomy: Taxonomy) -> TaxonomyDescription:
    rules, predictions = taxonomy.rules, held_out(taxonomy)
    conditions = scheme_of([*live_taxonomies(), taxonomy]).current_conditions(taxonomy.key)
    return TaxonomyDescription(
        id=taxonomy.pk,
        name=taxonomy.name,
        version=taxonomy.version,
        archived=taxonomy.is_archived,
        multiple=rules.multiple,
        applies_when={condition.taxonomy: list(condition.classes) for condition in conditions},
        otherwise=ruled.name if (ruled := rules.resolve(rules.otherwise)) else None,
        classes=class_figures(taxonomy, predictions),
        retired=retired_classes(taxonomy),
        links=[[rules.name_of(key) for key in link] for link in rules.links],
        keywords=[
            Guardrail(
                phrase=keyword.phrase,
                points_to=target.name if (target := rules.follow(keyword.points_to)) else None,
                enabled=keyword.enabled,
            )
            for keyword in rules.keywords
        ],
        estimate=EstimatedScores.of(predictions),
    )
