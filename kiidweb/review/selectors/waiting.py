"""What is waiting for an analyst or an expert."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_, invert, or_
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.corpus.models import UNSTATED, Proposal, Status
from kiidweb.corpus.selectors.history import UNSTATED_NAME
from kiidweb.corpus.selectors.outcomes import NO_FUND, has_outcome, open_in
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.review.models import Claim, Comment
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules

UNSTATED_CLASS = Category(UNSTATED, UNSTATED_NAME)


def answer_of(rules: Rules, key: str | None) -> Category | None:
    """Return what a stored answer stands for today, or None if it is blank or was dropped."""
    return UNSTATED_CLASS if key == UNSTATED else rules.resolve(key)


def lacking(taxonomies: Sequence[Taxonomy]) -> Q:
    """Return a filter for the funds that still lack an answer in any of these taxonomies."""
    return reduce(or_, (_unanswered(*each) for each in with_rulings(taxonomies)), NO_FUND)


def _unanswered(taxonomy: Taxonomy, rulings: Sequence[Taxonomy]) -> Q:
    """Filter for open funds, except those whose text does not say if the taxonomy applies."""
    unstated = (has_outcome(ruling, status=Status.UNSTATED) for ruling in rulings)
    return reduce(and_, map(invert, unstated), open_in(taxonomy))


def with_rulings(taxonomies: Sequence[Taxonomy]) -> list[tuple[Taxonomy, list[Taxonomy]]]:
    """Each taxonomy with those whose answers decide whether it applies."""
    if not any(taxonomy.rules.applies_when for taxonomy in taxonomies):
        return [(taxonomy, []) for taxonomy in taxonomies]
    reader = Reader()
    return [(each, [reader.by_id[pk] for pk in reader.above(each.pk)]) for each in taxonomies]


def proposed(taxonomy: Any, fund: str = "pk") -> Q:
    """Return a filter for funds with an open proposal in a taxonomy, which may be an OuterRef."""
    waiting = Proposal.objects.filter(state=Proposal.State.OPEN, taxonomy=taxonomy)
    return Q(Exists(waiting.filter(fund=OuterRef(fund))))


def to_decide(taxonomies: Sequence[Taxonomy]) -> Q:
    """Like `lacking`, but without the answers that are proposed or depend on a proposed one."""
    if not Proposal.objects.filter(state=Proposal.State.OPEN).exists():
        return lacking(taxonomies)
    undecided = NO_FUND
    for taxonomy, rulings in with_rulings(taxonomies):
        awaits_approval = reduce(or_, map(proposed, [taxonomy, *rulings]))
        undecided |= _unanswered(taxonomy, rulings) & ~awaits_approval
    return undecided


def open_referrals() -> QuerySet[Comment]:
    return Comment.objects.filter(for_expert=True, settled_in=None)


def live_claims() -> QuerySet[Claim]:
    return Claim.objects.filter(until__gt=timezone.now())


def with_others(fund_ids: Collection[int], user: User) -> set[int]:
    """Return those of the funds that are open on a colleague's desk, or wait for an expert."""
    held = live_claims().filter(fund__in=fund_ids).exclude(user=user)
    asked = open_referrals().filter(fund__in=fund_ids).order_by()
    return set(held.values_list("fund", flat=True).union(asked.values_list("fund")))
