"""The one filter behind the funds table, the API, bulk edits and saved queues."""

from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, OrderBy, OuterRef, Q, QuerySet
from django.http import QueryDict
from django_filters import rest_framework as filters

from classifier.terms.concepts import Concept
from kiidweb.core.formats import language_name
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import (
    ANSWERED,
    RULE,
    Attribute,
    Conflict,
    Document,
    Fund,
    Outcome,
    Source,
    Status,
)
from kiidweb.corpus.selectors.attributes import attribute_filter, attribute_order, get_attribute
from kiidweb.corpus.selectors.conflicts import in_conflict
from kiidweb.corpus.selectors.houses import spellings_of
from kiidweb.corpus.selectors.labels import contradicting, in_split
from kiidweb.corpus.selectors.merges import decided_during_a_merge
from kiidweb.corpus.selectors.outcomes import NO_FUND, has_outcome, open_in, ruled_out
from kiidweb.corpus.selectors.search import FEW, searched_for
from kiidweb.readers.language import LANGUAGES
from kiidweb.review.filter_form import ATTRIBUTE, ORDERS, FundFilterForm, RepeatedFilter
from kiidweb.review.selectors.by_class import (
    disputed_labels,
    outcomes_within,
    own_suggestions,
    suggested_within,
)
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.terms.selectors.glossary import mentioning

STATES = [
    ("changed", "With a new text"),
    ("waiting", "Waiting for a text"),
    ("closed", "Closed or merged"),
    ("archived", "Archived"),
]
STATUSES = [
    ("labelled", "Labelled"),
    ("answered", "Labelled, and it applies"),
    ("unlabelled", "Not labelled"),
    ("unstated", "The text does not say"),
    ("disputed", "Label and suggestion differ"),
    ("ruled", "The taxonomy does not apply"),
    ("contradicts", "Label contradicts a condition"),
    ("exception", "Label overrules a rule"),
    ("contradiction", "Category and class contradict each other"),
    ("no category", "No category fits"),
    ("split", "Its class was split"),
    ("unmerged", "Decided during a merge, since undone"),
]
SOURCES = [
    (Source.PERSON.value, "A person"),
    (Source.IMPORT.value, "An import"),
    ("trusted", "A person or an import"),
    (RULE, "A rule or a category table"),
    (Source.MODEL.value, "The model"),
]
LANGUAGE_NAMES = [(code, language_name(code)) for code in sorted(LANGUAGES, key=language_name)]


class FundFilter(filters.FilterSet):
    """With `one_page`, the query is optimised for the first rows, and not for all of them."""

    q = filters.CharFilter(
        label='Words, "phrases", an id or an ISIN', method="searching", max_length=200
    )
    house = filters.CharFilter(label="House", method="of_house", max_length=300)
    language = filters.ChoiceFilter(
        label="Language", method="in_language", choices=LANGUAGE_NAMES, empty_label="Any"
    )
    state = filters.ChoiceFilter(
        label="Show", method="in_state", choices=STATES, empty_label="All live funds"
    )
    concept = filters.CharFilter(label="Mentions the instrument", method="naming", max_length=200)
    has = RepeatedFilter(
        label="`taxonomy:class`. Repeat it: a fund needs one of those given for each taxonomy.",
        method="with_classes",
    )
    attribute = RepeatedFilter(
        label="`name:value`, with a value such as `EUR`, `>4`, `0.5..1` or `(blank)`.",
        method="with_attributes",
    )
    taxonomy = filters.CharFilter(label="Taxonomy", method="unchanged", max_length=200)
    label = filters.CharFilter(label="Label", method="labelled", max_length=200)
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=STATUSES, empty_label="Any"
    )
    source = filters.ChoiceFilter(
        label="Labelled by", method="from_source", choices=SOURCES, empty_label="Anyone"
    )
    rule = filters.CharFilter(
        label="The name of the first rule that matches", method="matching_rule", max_length=200
    )
    suggested = filters.CharFilter(label="Suggestion", method="suggesting", max_length=200)
    below = filters.NumberFilter(
        label="Less sure than, %", method="less_sure", min_value=1, max_value=100
    )
    sort = filters.CharFilter(
        label=f"{', '.join(ORDERS)} or {ATTRIBUTE}NAME; with - in front, in reverse.",
        method="unchanged",
        max_length=300,
    )

    class Meta:
        form = FundFilterForm

    def __init__(self, *args: Any, one_page: bool = False, **kwargs: Any) -> None:
        kwargs.setdefault("queryset", Fund.every.all())
        super().__init__(*args, **kwargs)
        self.one_page = one_page

    @property
    def chosen(self) -> Taxonomy:
        return self.form.cleaned_data["taxonomy"]

    @property
    def usual_states(self) -> list[str]:
        return [Fund.State.LIVE]

    def filter_queryset(self, funds: QuerySet[Fund]) -> QuerySet[Fund]:
        state = self.form.cleaned_data["state"]
        funds = funds.filter(state__in=[state] if state in Fund.State.values else self.usual_states)
        return self._sorted(super().filter_queryset(funds), self.form.cleaned_data["sort"])

    def unchanged(self, funds: QuerySet[Fund], *_: Any) -> QuerySet[Fund]:
        return funds

    def searching(self, funds: QuerySet[Fund], _: str, text: str) -> QuerySet[Fund]:
        return funds.filter(searched_for(text, one_page=self.one_page))

    def in_language(self, funds: QuerySet[Fund], _: str, code: str) -> QuerySet[Fund]:
        ever = self._having(Document.objects.filter(language=code))
        now = Q(policy__language=code) | Q(policy=None, excerpt__language=code)
        return funds.filter(ever, now)

    def of_house(self, funds: QuerySet[Fund], _: str, name: str) -> QuerySet[Fund]:
        return funds.filter(house__in=list(spellings_of(name)))

    def in_state(self, funds: QuerySet[Fund], _: str, state: str) -> QuerySet[Fund]:
        return funds.filter(changed_at__isnull=False) if state == "changed" else funds

    def naming(self, funds: QuerySet[Fund], _: str, concept: Concept) -> QuerySet[Fund]:
        return mentioning(funds, concept.name)

    def with_classes(
        self, funds: QuerySet[Fund], _: str, wanted: list[tuple[Taxonomy, Category]]
    ) -> QuerySet[Fund]:
        either: dict[Taxonomy, Q] = {}
        for taxonomy, category in wanted:
            found = self._having(outcomes_within(taxonomy, category))
            either[taxonomy] = either.get(taxonomy, NO_FUND) | found
        return funds.filter(*either.values())

    def with_attributes(
        self, funds: QuerySet[Fund], _: str, wanted: list[tuple[Attribute, str]]
    ) -> QuerySet[Fund]:
        return funds.filter(*(attribute_filter(attribute, value) for attribute, value in wanted))

    def labelled(self, funds: QuerySet[Fund], name: str, wanted: Category) -> QuerySet[Fund]:
        return self.with_classes(funds, name, [(self.chosen, wanted)])

    def with_status(self, funds: QuerySet[Fund], _: str, status: str) -> QuerySet[Fund]:
        taxonomy = self.chosen
        match status:
            case "unlabelled":
                lacking = map(open_in, [taxonomy] if taxonomy else live_taxonomies())
                return funds.filter(reduce(or_, lacking, NO_FUND))
            case "labelled":
                return funds.filter(~open_in(taxonomy))
            case "answered":
                return funds.filter(has_outcome(taxonomy, status__in=ANSWERED))
            case "ruled":
                return funds.filter(ruled_out(taxonomy))
            case "disputed":
                return funds.filter(_exists(disputed_labels(taxonomy)))
            case Conflict.EXCEPTION | Conflict.CONTRADICTION | Conflict.NO_CATEGORY:
                return funds.filter(self._having(self._of_rule(in_conflict(taxonomy, status))))
            case "unmerged":
                return funds.filter(self._having(decided_during_a_merge(taxonomy)))
            case "unstated":
                return funds.filter(has_outcome(taxonomy, status=Status.UNSTATED))
        labels = contradicting(taxonomy) if status == "contradicts" else in_split(taxonomy)
        return funds.filter(self._having(labels))

    def from_source(self, funds: QuerySet[Fund], _: str, source: str) -> QuerySet[Fund]:
        if source == RULE:
            given = self.chosen.outcomes.filter(source=RULE, status=Status.DECIDED)
            return funds.filter(self._having(self._of_rule(given)))
        sources = [Source.PERSON, Source.IMPORT] if source == "trusted" else [source]
        return funds.filter(has_outcome(self.chosen, status__in=ANSWERED, source__in=sources))

    def matching_rule(self, funds: QuerySet[Fund], _: str, name: str) -> QuerySet[Fund]:
        return funds.filter(self._having(self.chosen.outcomes.filter(rule=name)))

    def _of_rule(self, outcomes: QuerySet[Outcome]) -> QuerySet[Outcome]:
        """Apply the filter's rule too, so that one share class must meet both filters."""
        name = self.form.cleaned_data.get("rule")
        return outcomes.filter(rule=name) if name else outcomes

    def suggesting(self, funds: QuerySet[Fund], _: str, wanted: Category) -> QuerySet[Fund]:
        return funds.filter(suggested_within(self.chosen, wanted))

    def less_sure(self, funds: QuerySet[Fund], _: str, percent: float) -> QuerySet[Fund]:
        unsure = own_suggestions(self.chosen).filter(confidence__lt=float(percent) / 100)
        return funds.filter(self._having(unsure))

    def _having(self, rows: QuerySet[Any]) -> Q:
        if self.one_page and rows[FEW:].exists():
            return _exists(rows)
        return Q(pk__in=rows.values("fund"))

    def _sorted(self, funds: QuerySet[Fund], sort: str) -> QuerySet[Fund]:
        order = sort.removeprefix("-") or "name"
        if order.startswith(ATTRIBUTE):
            value = attribute_order(get_attribute(order.removeprefix(ATTRIBUTE)))
            return funds.order_by(OrderBy(value, sort.startswith("-"), nulls_last=True), "pk")
        if order == "confidence":
            fit = active_fit(self.chosen) if self.chosen else None
            if fit and fit.suggestions.exists():
                funds = funds.filter(suggestions__fit=fit)
            else:
                order = "name"
        funds = funds.order_by(*ORDERS[order])
        return funds.reverse() if sort.startswith("-") else funds


def funds_matching(query: str) -> QuerySet[Fund]:
    """Return the funds that the table shows for this query string, unsorted."""
    matching = FundFilter(QueryDict(query))
    cleaned(matching.form)
    return matching.qs.order_by()


def _exists(rows: QuerySet[Any]) -> Q:
    return Q(Exists(rows.filter(fund=OuterRef("pk"))))
