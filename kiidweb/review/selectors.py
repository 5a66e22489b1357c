"""What is waiting, and what the audit and the second opinions have shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from classifier.agreement import Agreement, agreement
from classifier.audit import AuditSample
from classifier.dataset import adjacency
from kiidweb.accounts.models import User
from kiidweb.corpus.history import UNSTATED_NAME, answer_name
from kiidweb.corpus.labels import answered
from kiidweb.corpus.models import UNSTATED, Fund, Label, Source
from kiidweb.review.models import Check, Comment, Promise
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.selectors import live_taxonomies

UNSTATED_CLASS = Category(UNSTATED, UNSTATED_NAME)


def answer_of(rules: Rules, key: str | None) -> Category | None:
    """What a stored answer stands for today. None if it is blank, or its class was dropped."""
    return UNSTATED_CLASS if key == UNSTATED else rules.resolve(key)


def waiting_funds(taxonomies: Sequence[Taxonomy]) -> QuerySet[Fund]:
    """The funds that still lack an answer in any of these taxonomies."""
    lacking = Q(pk__in=[])
    for taxonomy in taxonomies:
        lacking |= ~Q(Exists(answered(taxonomy).filter(fund=OuterRef("pk"))))
    return Fund.objects.filter(lacking)


def accepted_labels(taxonomy: Taxonomy) -> QuerySet[Label]:
    return taxonomy.labels.filter(source=Source.MODEL)


def open_referrals() -> QuerySet[Comment]:
    return Comment.objects.filter(for_expert=True, settled_in=None)


def open_checks() -> QuerySet[Check]:
    return Check.objects.filter(second_visit=None)


def checks_for(user: User) -> QuerySet[Check]:
    """Nobody gives a second opinion on their own answer."""
    return open_checks().exclude(first_visit__user=user)


def still_standing(checks: QuerySet[Check]) -> QuerySet[Check]:
    """The checks whose label is still the one that was drawn."""
    unchanged = Label.objects.filter(
        fund=OuterRef("fund"),
        taxonomy=OuterRef("taxonomy"),
        category=OuterRef("first"),
        source=OuterRef("given_by"),
    )
    given_by = Case(When(first_visit=None, then=Value(Source.MODEL)), default=Value(Source.PERSON))
    return checks.alias(given_by=given_by).filter(
        Exists(unchanged), taxonomy__state=Taxonomy.State.LIVE
    )


def promise_of(taxonomy: Taxonomy) -> Promise:
    """Unsaved, with the default precision, where no expert has set one."""
    return Promise.objects.filter(taxonomy=taxonomy).first() or Promise(taxonomy=taxonomy)


@dataclass(frozen=True)
class Audit:
    taxonomy: Taxonomy
    promise: Promise
    accepted: int
    waiting: int
    sample: AuditSample


def audits() -> list[Audit]:
    """For each taxonomy where auto-accept has ever been switched on."""
    promises = Promise.objects.filter(taxonomy__state=Taxonomy.State.LIVE).exclude(since=None)
    waiting = still_standing(open_checks().filter(kind=Check.Kind.AUDIT))
    return [
        Audit(
            taxonomy=promise.taxonomy,
            promise=promise,
            accepted=accepted_labels(promise.taxonomy).count(),
            waiting=waiting.filter(taxonomy=promise.taxonomy).count(),
            sample=audit_sample(promise),
        )
        for promise in promises.select_related("taxonomy").order_by("taxonomy_id")
    ]


def audit_sample(promise: Promise, latest: int | None = None) -> AuditSample:
    """The answers since it was switched on. "The text does not say" counts against the model."""
    rules = promise.taxonomy.rules
    checks = _answered(Check.Kind.AUDIT).filter(taxonomy=promise.pk, drawn_at__gte=promise.since)
    pairs = checks.order_by("-second_visit_id").values_list("first", "second")[:latest]
    wrong = [rules.follow(first) != rules.follow(second) for first, second in pairs]
    return AuditSample(checked=len(wrong), wrong=sum(wrong))


@dataclass(frozen=True)
class Agreements:
    """Both are against the second analyst, who saw neither the label nor the suggestion."""

    taxonomy: Taxonomy
    analysts: Agreement
    model: Agreement | None


def agreements() -> list[Agreements]:
    """For each taxonomy that has second opinions."""
    found = []
    for taxonomy in live_taxonomies():
        checks = _answered(Check.Kind.SECOND).filter(taxonomy=taxonomy)
        rows = list(checks.values_list("first", "suggested", "second"))
        if analysts := _agreement(taxonomy.rules, [(first, second) for first, _, second in rows]):
            model = _agreement(taxonomy.rules, [row[1:] for row in rows])
            found.append(Agreements(taxonomy, analysts, model))
    return found


class Opinions(NamedTuple):
    first: str
    first_by: str
    second: str
    second_by: str


def second_opinions() -> dict[tuple[int, int], Opinions]:
    """Both answers as they were given, by fund id and taxonomy id."""
    taxonomies = live_taxonomies().in_bulk()

    def name(taxonomy_id: int, key: str) -> str:
        return answer_name(taxonomies[taxonomy_id], key)

    checks = _answered(Check.Kind.SECOND).filter(taxonomy__in=taxonomies).order_by("pk")
    users = ("first_visit__user__username", "second_visit__user__username")
    return {
        (fund_id, pk): Opinions(name(pk, first), first_by, name(pk, second), second_by)
        for fund_id, pk, first, second, first_by, second_by in checks.values_list(
            "fund", "taxonomy", "first", "second", *users
        )
    }


def _answered(kind: str) -> QuerySet[Check]:
    return Check.objects.filter(kind=kind).exclude(second_visit=None)


def _agreement(rules: Rules, pairs: Sequence[tuple[str, str]]) -> Agreement | None:
    classes = [*rules.classes, UNSTATED_CLASS]
    answers = ([answer_of(rules, key) for key in pair] for pair in pairs)
    indices = [(classes.index(a), classes.index(b)) for a, b in answers if a and b]
    first, second = np.array(indices, dtype=np.int64).reshape(-1, 2).T
    return agreement(first, second, adjacency([c.key for c in classes], rules.links))
