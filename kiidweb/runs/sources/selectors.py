"""Reading the sources, through today's rules."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce

from kiidweb.core.bulk import batches
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.corpus.models import UNSTATED, Fund
from kiidweb.corpus.selectors.history import UNSTATED_NAME
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.base import Opinion, Suggester
from kiidweb.runs.sources.models import SourceAnswer, SourceKind, SuggestionSource
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules

NOT_SAID = Category(UNSTATED, UNSTATED_NAME)


@dataclass(frozen=True)
class LocalModel:
    fit: Fit
    kind = SourceKind.MODEL.value
    name = "Our model"
    tokens_per_fund = None

    def opinions(self, fund_ids: Collection[int]) -> dict[int, Opinion | None]:
        return {
            fund_id: Opinion(suggested.source, self.name, suggested.category)
            for some in batches(fund_ids)
            for (fund_id, _), suggested in suggestions_for(some, {0: self.fit}).items()
        }


@dataclass(frozen=True)
class StoredSource:
    """A language model or an external source, whose answers were given earlier."""

    row: SuggestionSource

    @property
    def kind(self) -> str:
        return self.row.kind

    @property
    def name(self) -> str:
        return self.row.name

    @property
    def tokens_per_fund(self) -> float | None:
        return None if self.row.is_external else self.row.tokens / max(self.row.calls, 1)

    def opinions(self, fund_ids: Collection[int]) -> dict[int, Opinion | None]:
        answers, rules = standing_answers().filter(source=self.row), self.row.taxonomy.rules
        rows = answers.values_list("fund", "category", "quote")
        return {
            fund_id: _opinion(rules, self.kind, self.name, key, quote)
            for some in batches(fund_ids)
            for fund_id, key, quote in rows.filter(fund__in=some)
        }


def sources_of(taxonomy: Taxonomy) -> list[Suggester]:
    """Return a taxonomy's sources of suggestions, with the local model first if there is one."""
    fit = active_fit(taxonomy)
    return [*([LocalModel(fit)] if fit else []), *map(StoredSource, taxonomy.sources.all())]


def live_sources() -> QuerySet[SuggestionSource]:
    sources = SuggestionSource.objects.filter(taxonomy__state=Taxonomy.State.LIVE)
    return sources.select_related("taxonomy", "job", "by")


def standing_answers() -> QuerySet[SourceAnswer]:
    about_this_text = Q(document=Coalesce("fund__policy", "fund__excerpt"))
    answers = SourceAnswer.objects.filter(fund__state=Fund.State.LIVE)
    return answers.filter(about_this_text | Q(share_class__fund=F("fund")))


def other_opinions(
    fund_ids: Collection[int], taxonomies: Iterable[Taxonomy]
) -> dict[tuple[int, int], list[Opinion]]:
    """Return the opinions of all sources but the local model, by fund id and taxonomy id."""
    rules = {taxonomy.pk: taxonomy.rules for taxonomy in taxonomies}
    found = defaultdict(list)
    for fund_id, pk, *said in _answers_about(fund_ids):
        if pk in rules and (opinion := _opinion(rules[pk], *said)):
            found[fund_id, pk].append(opinion)
    return dict(found)


@compiled_once
def _answers_about(fund_ids: Parameter) -> QuerySet[Any]:
    answers = standing_answers().filter(fund__in=fund_ids).order_by("source")
    return answers.values_list(
        "fund", "source__taxonomy", "source__kind", "source__name", "category", "quote"
    )


def _opinion(rules: Rules, kind: str, name: str, key: str, quote: str) -> Opinion | None:
    category = NOT_SAID if key == UNSTATED else rules.resolve(key)
    return Opinion(kind, name, category, quote) if category and category.is_live else None
