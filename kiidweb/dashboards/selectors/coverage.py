"""How much of the corpus is labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet
from django.db.models.functions import Coalesce

from kiidweb.core.links import link
from kiidweb.corpus.models import UNSTATED, Fund, Label, Source
from kiidweb.taxonomy.models import Taxonomy

LANGUAGE = Coalesce("policy__language", "excerpt__language")


@dataclass
class Coverage:
    """A taxonomy's funds. `sizes` counts, by class key, the labels that a model may learn from."""

    taxonomy: Taxonomy
    language: str
    funds: int
    sizes: Counter[str] = field(default_factory=Counter)
    auto_accepted: int = 0
    unstated: int = 0

    @property
    def labelled(self) -> int:
        return self.sizes.total() + self.auto_accepted + self.unstated

    @property
    def share(self) -> float | None:
        """Rounded down, so that 100% means that nothing is waiting."""
        return (100 * self.labelled // self.funds) / 100 if self.funds else None

    @property
    def waiting(self) -> int:
        return self.funds - self.labelled

    @property
    def url(self) -> str:
        """The funds table for this taxonomy. More filters can be appended."""
        return link("funds:funds", taxonomy=self.taxonomy.pk, language=self.language)


def coverage_of(taxonomies: Sequence[Taxonomy], language: str = "") -> list[Coverage]:
    funds = in_language(Fund.objects.all(), language)
    total = funds.count()
    found = {taxonomy.pk: Coverage(taxonomy, language, total) for taxonomy in taxonomies}
    labels = Label.objects.filter(taxonomy__in=found)
    if language:
        labels = labels.filter(fund__in=funds)
    else:  # Leaving out the few is much faster than joining the many.
        labels = labels.exclude(fund__in=Fund.every.exclude(state=Fund.State.LIVE))
    counts = labels.values_list("taxonomy", "category", "source").annotate(Count("fund"))
    for taxonomy_id, key, source, count in counts:
        coverage = found[taxonomy_id]
        category = coverage.taxonomy.rules.resolve(key)
        if key == UNSTATED:
            coverage.unstated += count
        elif category and source == Source.MODEL:
            coverage.auto_accepted += count
        elif category:
            coverage.sizes[category.key] += count
    return list(found.values())


def in_language(funds: QuerySet[Fund], language: str) -> QuerySet[Fund]:
    return funds.alias(language=LANGUAGE).filter(language=language) if language else funds


def languages() -> list[str]:
    """Those of the corpus, the commonest first."""
    counts = Fund.objects.values_list(LANGUAGE).annotate(funds=Count("pk")).order_by("-funds")
    return [code for code, _ in counts if code]
