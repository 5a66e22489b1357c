"""The one filter behind the funds table, the API, bulk edits and saved queues."""

from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.conf.locale import LANG_INFO
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower
from django.http import QueryDict
from django_filters import rest_framework as filters

from classifier.terms.concepts import Concept
from kiidweb.core.forms import cleaned
from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import UNSTATED, Document, Fund, Label, Source
from kiidweb.corpus.selectors.labels import answered
from kiidweb.corpus.selectors.search import FEW, searched_for
from kiidweb.readers.language import LANGUAGES
from kiidweb.runs.models import Suggestion
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.terms.selectors.glossary import find_concept, mentioning

WITHIN_TAXONOMY = ("label", "source", "suggested", "below")

STATES = [
    ("changed", "With a new text"),
    ("waiting", "Waiting for a text"),
    ("archived", "Archived"),
]
STATUSES = [
    ("labelled", "Labelled"),
    ("unlabelled", "Not labelled"),
    ("unstated", "The text does not say"),
    ("disputed", "Label and suggestion differ"),
]
SOURCES = [
    (Source.PERSON.value, "A person"),
    (Source.IMPORT.value, "An import"),
    ("trusted", "A person or an import"),
    (Source.MODEL.value, "The model"),
]
LANGUAGE_NAMES = sorted(
    ((code, LANG_INFO.get(code, {}).get("name", code)) for code in LANGUAGES),
    key=lambda language: language[1],
)
# Each follows an index, so that a page needs no sorting.
ORDERS: dict[str, list[Any]] = {
    "name": [Lower("name"), "pk"],
    "house": [Lower("house"), Lower("name"), "pk"],
    "added": ["pk"],
    "confidence": ["suggestions__confidence", "suggestions__fund"],
}
SORTS = [(sign + order, sign + order) for order in ORDERS for sign in ("", "-")]


class FundFilterForm(forms.Form):
    """Turns the taxonomy into its row, and each class into the keys that stand for it."""

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if name := given.get("concept"):
            given["concept"] = find_concept(name)
            if given["concept"] is None:
                raise forms.ValidationError(f"The glossary has no concept “{name}”.")
        if not given.get("taxonomy"):
            needs_one = given.get("status") not in (None, "", "unlabelled")
            if needs_one or any(given.get(name) for name in WITHIN_TAXONOMY):
                raise forms.ValidationError("Choose a taxonomy to filter by label or suggestion.")
            return given
        taxonomy = given["taxonomy"] = _taxonomy(given["taxonomy"])
        for field in ("label", "suggested"):
            if name := given.get(field):
                category = taxonomy.rules.resolve(taxonomy.rules.find(name))
                if category is None:
                    raise forms.ValidationError(f"{taxonomy} has no class “{name}”.")
                given[field] = taxonomy.rules.members(category.key)
        return given


class FundFilter(filters.FilterSet):
    """With `one_page`, the query is shaped to find the first rows soon, not to find them all."""

    q = filters.CharFilter(
        label='Words, "phrases", an id or an ISIN', method="searching", max_length=200
    )
    house = filters.CharFilter(label="House", max_length=300)
    language = filters.ChoiceFilter(
        label="Language", method="in_language", choices=LANGUAGE_NAMES, empty_label="Any"
    )
    state = filters.ChoiceFilter(
        label="Show", method="in_state", choices=STATES, empty_label="All live funds"
    )
    concept = filters.CharFilter(label="Instrument named", method="naming", max_length=200)
    taxonomy = filters.CharFilter(label="Taxonomy", method="unchanged", max_length=200)
    label = filters.CharFilter(label="Label", method="labelled", max_length=200)
    status = filters.ChoiceFilter(
        label="Status", method="with_status", choices=STATUSES, empty_label="Any"
    )
    source = filters.ChoiceFilter(
        label="Labelled by", method="from_source", choices=SOURCES, empty_label="Anyone"
    )
    suggested = filters.CharFilter(label="Suggestion", method="suggesting", max_length=200)
    below = filters.NumberFilter(
        label="Less sure than, %", method="less_sure", min_value=1, max_value=100
    )
    sort = filters.ChoiceFilter(label="Sort", method="unchanged", choices=SORTS)

    class Meta:
        form = FundFilterForm

    def __init__(self, *args: Any, one_page: bool = False, **kwargs: Any) -> None:
        kwargs.setdefault("queryset", Fund.every.all())
        super().__init__(*args, **kwargs)
        self.one_page = one_page

    @property
    def chosen(self) -> Taxonomy:
        return self.form.cleaned_data["taxonomy"]

    def filter_queryset(self, funds: QuerySet[Fund]) -> QuerySet[Fund]:
        state = self.form.cleaned_data["state"]
        funds = funds.filter(state=state if state in Fund.State.values else Fund.State.LIVE)
        return self._sorted(super().filter_queryset(funds), self.form.cleaned_data["sort"])

    def unchanged(self, funds: QuerySet[Fund], *_: Any) -> QuerySet[Fund]:
        return funds

    def searching(self, funds: QuerySet[Fund], _: str, text: str) -> QuerySet[Fund]:
        return funds.filter(searched_for(text, one_page=self.one_page))

    def in_language(self, funds: QuerySet[Fund], _: str, code: str) -> QuerySet[Fund]:
        ever = self._having(Document.objects.filter(language=code))
        now = Q(policy__language=code) | Q(policy=None, excerpt__language=code)
        return funds.filter(ever, now)

    def in_state(self, funds: QuerySet[Fund], _: str, state: str) -> QuerySet[Fund]:
        return funds.filter(changed_at__isnull=False) if state == "changed" else funds

    def naming(self, funds: QuerySet[Fund], _: str, concept: Concept) -> QuerySet[Fund]:
        return mentioning(funds, concept.name)

    def labelled(self, funds: QuerySet[Fund], _: str, keys: list[str]) -> QuerySet[Fund]:
        return funds.filter(self._having(self.chosen.labels.filter(category__in=keys)))

    def with_status(self, funds: QuerySet[Fund], _: str, status: str) -> QuerySet[Fund]:
        if status == "unlabelled":
            taxonomies = [self.chosen] if self.chosen else live_taxonomies()
            lacking = [~_exists(answered(taxonomy)) for taxonomy in taxonomies]
            return funds.filter(reduce(or_, lacking, Q(pk__in=[])))
        if status == "disputed":
            return funds.filter(_exists(self._disputed()))
        unstated = self.chosen.labels.filter(category=UNSTATED)
        labels = unstated if status == "unstated" else answered(self.chosen)
        return funds.filter(self._having(labels))

    def from_source(self, funds: QuerySet[Fund], _: str, source: str) -> QuerySet[Fund]:
        sources = [Source.PERSON, Source.IMPORT] if source == "trusted" else [source]
        return funds.filter(self._having(answered(self.chosen).filter(source__in=sources)))

    def suggesting(self, funds: QuerySet[Fund], _: str, keys: list[str]) -> QuerySet[Fund]:
        return funds.filter(_exists(self._suggestions().filter(category__in=keys)))

    def less_sure(self, funds: QuerySet[Fund], _: str, percent: float) -> QuerySet[Fund]:
        unsure = self._suggestions().filter(confidence__lt=float(percent) / 100)
        return funds.filter(self._having(unsure))

    def _suggestions(self) -> QuerySet[Suggestion]:
        fit = active_fit(self.chosen)
        return fit.suggestions.all() if fit else Suggestion.objects.none()

    def _disputed(self) -> QuerySet[Label]:
        rules = self.chosen.rules
        other = self._suggestions().filter(fund=OuterRef("fund"), category__in=rules.live_keys)
        labels = self.chosen.labels.filter(category__in=rules.live_keys)
        labels = labels.filter(Exists(other.exclude(category=OuterRef("category"))))
        for category in rules.classes:
            if len(merged := rules.members(category.key)) > 1:
                labels = labels.exclude(
                    Exists(other.filter(category__in=merged)), category__in=merged
                )
        return labels

    def _having(self, rows: QuerySet[Any]) -> Q:
        if self.one_page and rows[FEW:].exists():
            return _exists(rows)
        return Q(pk__in=rows.values("fund"))

    def _sorted(self, funds: QuerySet[Fund], sort: str) -> QuerySet[Fund]:
        order = sort.removeprefix("-") or "name"
        if order == "confidence":
            fit = active_fit(self.chosen) if self.chosen else None
            if fit and fit.suggestions.exists():
                funds = funds.filter(suggestions__fit=fit)
            else:
                order = "name"
        funds = funds.order_by(*ORDERS[order])
        return funds.reverse() if sort.startswith("-") else funds


def funds_matching(query: str) -> QuerySet[Fund]:
    """The funds that the table shows for this query string, in no order."""
    matching = FundFilter(QueryDict(query))
    cleaned(matching.form)
    return matching.qs.order_by()


def _taxonomy(given: str) -> Taxonomy:
    for taxonomy in live_taxonomies():
        if given == str(taxonomy.pk) or spelling_key(given) == taxonomy.key:
            return taxonomy
    raise forms.ValidationError(f"There is no taxonomy “{given}”.")


def _exists(rows: QuerySet[Any]) -> Q:
    return Q(Exists(rows.filter(fund=OuterRef("pk"))))
