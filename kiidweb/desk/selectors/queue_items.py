"""What a queue is, and the queries that give each queue its funds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import Any

from django.db.models import Exists, F, IntegerField, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Concat
from django.utils.formats import date_format

from kiidweb.accounts.models import Role, User
from kiidweb.batches.models import BatchItem
from kiidweb.batches.selectors import needs_work, reopened_items, unfinished_batches
from kiidweb.core.bulk import among
from kiidweb.core.coded_columns import Mask
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import NOT_APPLICABLE, Fund, Label, Outcome, Proposal
from kiidweb.corpus.selectors.outcomes import has_outcome
from kiidweb.corpus.selectors.proposals import returned_proposals
from kiidweb.desk.models import QueueItem
from kiidweb.review.selectors.blind_checks import checks_for
from kiidweb.review.selectors.fresh_looks import due_a_fresh_look
from kiidweb.review.selectors.waiting import open_referrals, proposed
from kiidweb.review.selectors.waiting_counts import funds_to_decide
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

Items = QuerySet[Any]
"""Ordered rows that have a `fund_id`, a `taxonomy_id` or None, and a `reason`."""
FIRST_UNRANKED = 1000
"""A query for so many funds is quick, and nearly always finds one that is free."""


@dataclass(frozen=True)
class ReviewQueue:
    key: str
    title: str
    purpose: str
    sources: Callable[["ReviewQueue", User, Taxonomy | None], Iterator[Items]]
    """Yields queries, the most urgent funds first. The last query has every fund of the queue."""
    role: Role = Role.ANALYST
    blind: bool = False
    reconfirms: bool = False
    """Whether the queue questions an existing label, so that Enter confirms that label."""
    hidden_when_empty: bool = False
    counter: Callable[[Taxonomy | None], int] | None = None
    """Counts the queue's funds, where its last query is too large to be counted quickly."""

    def items(self, user: User, taxonomy: Taxonomy | None = None) -> Iterator[Items]:
        return self.sources(self, user, taxonomy)

    def count(self, user: User, taxonomy: Taxonomy | None = None) -> int:
        if self.counter:
            return self.counter(taxonomy)
        *_, every = self.items(user, taxonomy)
        return every.order_by().values("fund_id").distinct().count()


def ranked(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    items = _standing_items().filter(queue=queue.key)
    yield items.filter(taxonomy=taxonomy) if taxonomy else items


@cache
def _standing_items() -> Items:
    """The query for the ranked items that are still in doubt, which is slow to build."""
    label = Label.objects.filter(fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"))
    items = QueueItem.objects.filter(
        revision=Coalesce(label.values("revision"), 0, output_field=IntegerField())
    )
    waiting = Proposal.objects.filter(fund=OuterRef("fund"), state=Proposal.State.OPEN)
    is_ruled_out = has_outcome(OuterRef("taxonomy"), "fund", status__in=NOT_APPLICABLE)
    items = items.filter(~Exists(waiting), ~is_ruled_out, taxonomy__state=Taxonomy.State.LIVE)
    return _narrowed_to(None, items).order_by("position")


def unsure(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    yield from ranked(queue, user, taxonomy)
    [ids] = _to_decide(taxonomy).nonzero()
    for some in (ids[:FIRST_UNRANKED], ids) if len(ids) > FIRST_UNRANKED else (ids,):
        waiting = Fund.objects.filter(pk__in=among(some.tolist())).order_by("pk")
        yield as_items(waiting, taxonomy, "This fund still lacks a label.")


def count_unsure(taxonomy: Taxonomy | None) -> int:
    return int(_to_decide(taxonomy).sum())


def _to_decide(taxonomy: Taxonomy | None) -> Mask:
    return funds_to_decide(Census(), [taxonomy] if taxonomy else list(live_taxonomies()))


def changed(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    doubts = QueueItem.objects.filter(queue=queue.key, fund__changed_at__isnull=False)
    yield _narrowed_to(taxonomy, doubts).order_by("position")
    funds = Fund.objects.exclude(changed_at=None).order_by("pk")
    yield as_items(funds, taxonomy, "This fund's text has changed.")


def blind(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    checks = _narrowed_to(taxonomy, checks_for(user).filter(kind=queue.key))
    yield checks.annotate(reason=Value(queue.purpose)).order_by("pk")


def referred(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    yield _narrowed_to(taxonomy, open_referrals()).annotate(reason=F("text"))


def mine(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    """The user's returned changes, and then their share of each batch, by due date."""
    returned = returned_proposals(user)
    yield from _returned(queue, user, taxonomy)
    every = Q(pk__in=returned.values("fund"))
    for batch in unfinished_batches().filter(items__analyst=user).distinct():
        own = Q(pk__in=batch.items.filter(analyst=user).values("fund")) & needs_work(batch)
        reason = f"The batch “{batch}” is due on {date_format(batch.due, 'j F Y')}."
        yield as_items(Fund.objects.filter(own).order_by("pk"), taxonomy, reason)
        every |= own
    reopened = Q(pk__in=reopened_items().filter(analyst=user).values("fund"))
    reason = "This fund needs work again, although its batch is finished."
    yield as_items(Fund.objects.filter(reopened).order_by("pk"), taxonomy, reason)
    every |= reopened
    # The database can look these up by index, where `every` alone makes it test each fund.
    given = BatchItem.objects.filter(analyst=user).values("fund").order_by()
    funds = Fund.objects.filter(every, pk__in=given.union(returned.values("fund").order_by()))
    yield as_items(funds.order_by("pk"), taxonomy, queue.purpose)


def _returned(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    said = Concat(
        "decided_by__username",
        Value(" returned your change: "),
        "comment",
        output_field=TextField(),
    )
    yield (
        _narrowed_to(taxonomy, returned_proposals(user))
        .values("fund_id", "taxonomy_id")
        .annotate(reason=said)
    )


def fresh_looks(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    reason = Value("This label is old enough to be checked again. Confirm it or change it.")
    yield (
        due_a_fresh_look(taxonomy)
        .annotate(reason=reason)
        .order_by("event__changeset__at", "fund_id")
    )


def of_labels(
    of: Callable[[Taxonomy], QuerySet[Label]], reason: str
) -> Callable[[ReviewQueue, User, Taxonomy | None], Iterator[Items]]:
    def sources(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
        each = map(of, [taxonomy] if taxonomy else live_taxonomies())
        labels = reduce(or_, each, Label.objects.none()).filter(
            ~proposed(OuterRef("taxonomy"), "fund")
        )
        yield labels.annotate(reason=Value(reason)).order_by("fund_id", "taxonomy_id")

    return sources


def of_outcomes(
    of: Callable[[Taxonomy | None], QuerySet[Outcome]], reason: str
) -> Callable[[ReviewQueue, User, Taxonomy | None], Iterator[Items]]:
    def sources(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
        outcomes = _narrowed_to(None, of(taxonomy)).filter(
            ~proposed(OuterRef("taxonomy"), "fund"), share_class__lifecycle=LIVE
        )
        yield outcomes.annotate(reason=Value(reason)).order_by("fund_id", "taxonomy_id")

    return sources


def _narrowed_to(taxonomy: Taxonomy | None, rows: Items) -> Items:
    return rows.filter(fund__state=Fund.State.LIVE, **({"taxonomy": taxonomy} if taxonomy else {}))


def as_items(funds: QuerySet[Fund], taxonomy: Taxonomy | None, reason: str) -> Items:
    in_doubt = Value(taxonomy.pk if taxonomy else None, IntegerField())
    return funds.annotate(fund_id=F("pk"), taxonomy_id=in_doubt, reason=Value(reason))
