"""Open blind checks, and what the second opinions have shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from classifier.agreement import Agreement, agreement
from classifier.dataset import adjacency
from kiidweb.accounts.models import User
from kiidweb.corpus.models import RULE, Fund, Source
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.corpus.selectors.outcomes import has_outcome, ruled_out
from kiidweb.review.models import BlindCheck, Sighting
from kiidweb.review.selectors.waiting import UNSTATED_CLASS, answer_of
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.selectors import live_taxonomies

BLIND_FILTERS = {"q", "house", "language", "state", "concept", "attribute", "taxonomy"}
"""The filters that reveal nothing about a fund's classes."""


def open_checks() -> QuerySet[BlindCheck]:
    return BlindCheck.objects.filter(second_action=None)


def checks_for(user: User) -> QuerySet[BlindCheck]:
    """Return the open checks whose first answer this user has neither given nor seen."""
    seen = Sighting.objects.filter(user=user, at__gte=OuterRef("first_at"))
    checks = with_unchanged_label(open_checks()) if user.is_analyst else open_checks().none()
    return checks.exclude(
        Q(first_action__user=user)
        | Exists(seen.filter(fund=OuterRef("fund")))
        | Exists(seen.filter(fund=None))
    )


def held_checks(user: User) -> QuerySet[BlindCheck]:
    return with_unchanged_label(open_checks().filter(holder=user))


def blind_funds(user: User) -> set[int]:
    """Return the funds that the user is checking blind, whose classes every page must hide."""
    return set(checks_for(user).values_list("fund", flat=True))


def without_held(funds: QuerySet[Fund], user: User, filters: Iterable[str]) -> QuerySet[Fund]:
    """Leave out the user's blind checks when filtering by class, which would reveal their class."""
    if set(filters) <= BLIND_FILTERS:
        return funds
    return funds.exclude(pk__in=held_checks(user).values("fund"))


def with_unchanged_label(checks: QuerySet[BlindCheck]) -> QuerySet[BlindCheck]:
    """Keep the checks whose label is still the one that was drawn, and is still delivered."""
    given_by = Case(When(first_action=None, then=Value(Source.MODEL)), default=Value(Source.PERSON))
    unchanged = has_outcome(
        OuterRef("taxonomy"), "fund", label=OuterRef("first"), source=OuterRef("given_by")
    )
    by_the_rule = has_outcome(
        OuterRef("taxonomy"), "fund", category=OuterRef("first"), source=RULE, rule=OuterRef("rule")
    )
    unchanged = (Q(rule="") & unchanged) | (~Q(rule="") & by_the_rule)
    return checks.alias(given_by=given_by).filter(unchanged, fund__state=Fund.State.LIVE)


@dataclass(frozen=True)
class Agreements:
    """How the first analyst and the model each agree with a second analyst, who worked blind."""

    taxonomy: Taxonomy
    analysts: Agreement
    model: Agreement | None


def agreements() -> list[Agreements]:
    """Return the agreement in each taxonomy that has second opinions."""
    found = []
    for taxonomy in live_taxonomies():
        checks = answered_checks(BlindCheck.Kind.SECOND).filter(
            ~ruled_out(taxonomy, "fund"), taxonomy=taxonomy
        )
        rows = list(checks.values_list("first", "suggested", "second"))
        if analysts := _agreement(taxonomy.rules, [(first, second) for first, _, second in rows]):
            model = _agreement(taxonomy.rules, [(guess, second) for _, guess, second in rows])
            found.append(Agreements(taxonomy, analysts, model))
    return found


class Opinions(NamedTuple):
    first: str
    first_by: str
    second: str
    second_by: str


def second_opinions() -> dict[tuple[int, int], Opinions]:
    """Return both answers of each second opinion, by fund id and taxonomy id."""
    taxonomies = live_taxonomies().in_bulk()

    def name(taxonomy_id: int, key: str) -> str:
        return answer_name(taxonomies[taxonomy_id], key)

    checks = answered_checks(BlindCheck.Kind.SECOND).filter(taxonomy__in=taxonomies).order_by("pk")
    users = ("first_action__user__username", "second_action__user__username")
    return {
        (fund_id, pk): Opinions(name(pk, first), first_by, name(pk, second), second_by)
        for fund_id, pk, first, second, first_by, second_by in checks.values_list(
            "fund", "taxonomy", "first", "second", *users
        )
    }


def answered_checks(kind: str) -> QuerySet[BlindCheck]:
    return BlindCheck.objects.filter(kind=kind).exclude(second_action=None)


def _agreement(rules: Rules, pairs: Sequence[tuple[str, str]]) -> Agreement | None:
    classes = [*rules.answers(key for pair in pairs for key in pair), UNSTATED_CLASS]
    answers = ([answer_of(rules, key) for key in pair] for pair in pairs)
    indices = [(classes.index(a), classes.index(b)) for a, b in answers if a and b]
    first, second = np.array(indices, dtype=np.int64).reshape(-1, 2).T
    return agreement(first, second, adjacency([c.key for c in classes], rules.links))
