"""What the first page of the lab shows for each taxonomy."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count

from augment.methods import Method
from augment.plan import FEW_FUNDS, ClassQuota
from kiidweb.augments.selectors.rare_classes import RareClasses
from kiidweb.augments.selectors.samples import usable_samples
from kiidweb.providers.models import Providers
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies


@dataclass(frozen=True)
class TaxonomyOverview:
    taxonomy: Taxonomy
    promising: list[ClassQuota]
    """The classes that invented funds are likely to help, smallest first."""
    method: Method
    """The method that can make samples for them."""
    has_sources: bool
    smallest_class: int | None
    batches: int
    switched_on: int
    """How many samples the next training will use."""
    in_use: int
    """How many samples the active model was trained on."""
    is_pinned: bool


def overview() -> list[TaxonomyOverview]:
    methods = [Method.SWAP, *([Method.DEFINITION] if Providers.load().llm_destination else [])]
    counted = live_taxonomies().annotate(batch_count=Count("batches"))
    return [_overview_of(taxonomy, taxonomy.batch_count, methods) for taxonomy in counted]


def _overview_of(taxonomy: Taxonomy, batches: int, methods: list[Method]) -> TaxonomyOverview:
    classes, samples = RareClasses(taxonomy), usable_samples(taxonomy)
    invented = Counter(taxonomy.rules.name_of(s.category) for s in samples if s.name)
    promising = {
        method: [row for row in classes.plan(method).classes if _is_promising(row, invented)]
        for method in methods
    }
    method = max(methods, key=lambda method: len(promising[method]))
    fit = taxonomy.fits.filter(is_active=True).first()
    return TaxonomyOverview(
        taxonomy,
        promising[method],
        method,
        has_sources=bool(classes.sources),
        smallest_class=min(classes.sizes.values(), default=None),
        batches=batches,
        switched_on=len(samples),
        in_use=sum(about["augments"] for about in fit.classes.values()) if fit else 0,
        is_pinned=bool(fit and fit.is_pinned),
    )


def _is_promising(row: ClassQuota, invented: Counter[str]) -> bool:
    """Whether a class is small even with the samples in use, and a batch would double it."""
    size = row.real + invented[row.label]
    return size < FEW_FUNDS and row.total >= 2 * size and row.invented > 0
