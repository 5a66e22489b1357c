"""How much of the corpus is labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from kiidweb.core.links import link
from kiidweb.corpus.census.columns import FUNDS, LANGUAGE, OutcomeFacts
from kiidweb.corpus.census.current import Census, how_many
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import ANSWERED, NOT_APPLICABLE, RULE, Fund, Source, Status
from kiidweb.taxonomy.models import Taxonomy


@dataclass(frozen=True)
class Coverage:
    """How a taxonomy's live funds are divided. Each fund is in exactly one count, or is waiting."""

    taxonomy: Taxonomy
    language: str
    funds: int
    outcomes: Counter[OutcomeFacts]

    @cached_property
    def by_source(self) -> Counter[str]:
        """The funds that have an answer, which may be "the text does not say", by who gave it."""
        found = Counter(dict.fromkeys((*Source.values, RULE), 0))
        for outcome, funds in self.outcomes.items():
            if outcome.status in ANSWERED:
                found[outcome.source] += funds
        return found

    @cached_property
    def not_applicable(self) -> int:
        return sum(funds for each, funds in self.outcomes.items() if each.status in NOT_APPLICABLE)

    @cached_property
    def sizes(self) -> Counter[str]:
        """The number of labels that a model may learn from, by class key."""
        sizes = Counter[str]()
        for outcome, funds in self.outcomes.items():
            is_label = outcome.status == Status.DECIDED and outcome.source in BY_PEOPLE
            if is_label and (answer := self.taxonomy.rules.resolve(outcome.category)):
                sizes.update({part.key: funds for part in answer.parts})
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
    census = Census()
    funds = census.live_in(language)
    return [
        Coverage(taxonomy, language, how_many(funds), census.outcomes(taxonomy).counts(funds))
        for taxonomy in taxonomies
    ]


def in_language(funds: QuerySet[Fund], language: str) -> QuerySet[Fund]:
    return funds.alias(language=LANGUAGE).filter(language=language) if language else funds


def languages() -> list[str]:
    """The language codes of the live funds, the commonest first."""
    census = Census()
    counts = census.column(FUNDS).map(lambda fund: fund.language or "").counts(census.live)
    return [code for code, _ in counts.most_common()]
