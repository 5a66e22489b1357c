"""How much of the corpus is labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Coalesce

from kiidweb.core.links import link
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import ANSWERED, NOT_APPLICABLE, RULE, Fund, Outcome, Source, Status
from kiidweb.corpus.selectors.outcomes import fund_outcomes
from kiidweb.taxonomy.models import Taxonomy

LANGUAGE = Coalesce("policy__language", "excerpt__language")


@dataclass(frozen=True)
class Coverage:
    """How a taxonomy's live funds are divided. Each fund is in exactly one count, or is waiting."""

    taxonomy: Taxonomy
    language: str
    funds: int
    by_source: Counter[str]
    """The funds that have an answer, which may be "the text does not say", by who gave it."""
    not_applicable: int

    @cached_property
    def sizes(self) -> Counter[str]:
        """By class key, how many labels a model may learn from."""
        sizes, outcomes = Counter[str](), of_live_funds(fund_outcomes(self.taxonomy), self.language)
        labels = outcomes.filter(status=Status.DECIDED, source__in=BY_PEOPLE)
        for key, count in labels.values_list("category").annotate(Count("fund")):
            if answer := self.taxonomy.rules.resolve(key):
                sizes.update({part.key: count for part in answer.parts})
        return sizes

    @property
    def applicable(self) -> int:
        return self.funds - self.not_applicable

    @property
    def labelled(self) -> int:
        return self.by_source.total()

    @property
    def auto_accepted(self) -> int:
        return self.by_source[Source.MODEL]

    @property
    def share(self) -> float | None:
        return share_done(self.labelled, self.applicable)

    @property
    def waiting(self) -> int:
        return self.applicable - self.labelled

    @property
    def url(self) -> str:
        """The funds table for this taxonomy. More filters can be appended."""
        return link("funds:funds", taxonomy=self.taxonomy.pk, language=self.language)


def share_done(done: int, total: int) -> float | None:
    """Return the share that is done, never rounding it up to 100.0% while something is left."""
    if not total:
        return None
    return 1.0 if done == total else min(done / total, 0.999)


def coverage_of(taxonomies: Sequence[Taxonomy], language: str = "") -> list[Coverage]:
    total = in_language(Fund.objects.all(), language).count()
    # Filtered counts read the index once, where GROUP BY would have to sort every outcome.
    counts = {
        source: Count("fund", filter=Q(source=source, status__in=ANSWERED))
        for source in (*Source.values, RULE)
    }
    counts["not_applicable"] = Count("fund", filter=Q(status__in=NOT_APPLICABLE))
    found = []
    for taxonomy in taxonomies:
        counted = of_live_funds(fund_outcomes(taxonomy), language).aggregate(**counts)
        not_applicable = counted.pop("not_applicable")
        found.append(Coverage(taxonomy, language, total, Counter(counted), not_applicable))
    return found


def of_live_funds(outcomes: QuerySet[Outcome], language: str) -> QuerySet[Outcome]:
    if language:
        return outcomes.filter(fund__in=in_language(Fund.objects.all(), language))
    # Leaving out the few funds that are not live is much faster than joining the many that are.
    others = Fund.every.exclude(state=Fund.State.LIVE)
    return outcomes.exclude(fund__in=others) if others.exists() else outcomes


def in_language(funds: QuerySet[Fund], language: str) -> QuerySet[Fund]:
    return funds.alias(language=LANGUAGE).filter(language=language) if language else funds


def languages() -> list[str]:
    """The language codes of the live funds, the commonest first."""
    counts = Fund.objects.values_list(LANGUAGE).annotate(funds=Count("pk")).order_by("-funds")
    return [code for code, _ in counts if code]
