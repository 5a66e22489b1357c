"""The funds to which a taxonomy applies, as conditions for a query.

`fund` is the field that holds the fund's id: "pk" in a query of funds, and "fund" in one of labels
or suggestions. `readings.py` gives the same answers fund by fund.
"""

from collections.abc import Callable
from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.corpus.models import UNSTATED, Source
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of

NO_FUND = Q(pk__in=[])

Guesses = Callable[[Taxonomy], QuerySet[Any]]
"""Gives rows with a `fund`, and the key that is `shown` for it."""


def keys_where(
    taxonomy: Taxonomy,
    test: Callable[[Category], object] = lambda answer: True,
    among: QuerySet[Any] | None = None,
    column: str = "category",
) -> list[str]:
    """The stored keys whose answer passes a test.

    Combinations are too many to list, so they are read from `among`: by default, the labels.
    """
    rules = taxonomy.rules
    keys = dict.fromkeys(rules.live_keys)
    if rules.multiple:
        rows = taxonomy.labels.all() if among is None else among
        keys |= dict.fromkeys(rows.order_by().values_list(column, flat=True).distinct())
    return [key for key in keys if (answer := rules.resolve(key)) and test(answer)]


def ruled_out(
    taxonomy: Taxonomy,
    fund: str = "pk",
    *,
    by_model: bool = True,
    beside: Taxonomy | None = None,
    guesses: Guesses | None = None,
) -> Q:
    """The funds to which it does not apply. Without `by_model`, accepted labels rule nothing.

    `beside` is a copy of another taxonomy that carries other rules, for a preview. With `guesses`,
    a ruling taxonomy's suggestions rule where it has no label.
    """
    if not taxonomy.rules.applies_when:
        return NO_FUND
    given = [beside or taxonomy, taxonomy]
    return _Conditions(given, fund, by_model, guesses).ruled_out(taxonomy.key)


def ruled_in(taxonomy: Taxonomy, fund: str = "pk", *, by_model: bool = True) -> Q:
    """The funds to which it is known to apply: no ruling answer is missing."""
    if not taxonomy.rules.applies_when:
        return ~NO_FUND
    return _Conditions([taxonomy], fund, by_model).ruled_in(taxonomy.key)


class _Conditions:
    def __init__(
        self, given: list[Taxonomy], fund: str, by_model: bool, guesses: Guesses | None = None
    ) -> None:
        self.taxonomies = {t.key: t for t in (*live_taxonomies(), *given)}
        self.scheme = scheme_of(self.taxonomies.values())
        self.fund, self.by_model, self.guesses = fund, by_model, guesses

    def ruled_out(self, key: str) -> Q:
        failed = (self._judged(key, ruling, False) for ruling in self.scheme.conditions[key])
        return reduce(or_, failed, NO_FUND)

    def ruled_in(self, key: str) -> Q:
        met = (self._judged(key, ruling, True) for ruling in self.scheme.conditions[key])
        return reduce(and_, met, ~NO_FUND)

    def _judged(self, key: str, ruling: str, verdict: bool) -> Q:
        taxonomy, scheme = self.taxonomies[ruling], self.scheme

        def says_so(rows: QuerySet[Any], column: str = "category") -> Q:
            keys = keys_where(
                taxonomy, lambda answer: scheme.meets(key, ruling, answer) is verdict, rows, column
            )
            return Q(Exists(rows.filter(fund=OuterRef(self.fund), **{f"{column}__in": keys})))

        labels = taxonomy.labels.all()
        said = says_so(labels if self.by_model else labels.exclude(source=Source.MODEL))
        if self.guesses:
            answers = labels.filter(category__in=[UNSTATED, *keys_where(taxonomy)])
            unlabelled = ~Q(Exists(answers.filter(fund=OuterRef(self.fund))))
            said |= unlabelled & says_so(self.guesses(taxonomy), "shown")
        if scheme.meets_when_ruled_out(key, ruling) is verdict:
            return said | self.ruled_out(ruling)
        return said & ~self.ruled_out(ruling)
