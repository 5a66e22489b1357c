"""The queues: which funds are in each, in what order, and why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Exists, F, IntegerField, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Concat
from django.utils.formats import date_format

from kiidweb.accounts.models import Role, User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund, Label
from kiidweb.corpus.selectors.labels import contradicting, in_split
from kiidweb.corpus.selectors.merges import decided_during_a_merge
from kiidweb.review.filters import funds_matching
from kiidweb.review.models import BlindCheck, Proposal, QueueItem, SavedFilter
from kiidweb.review.selectors.batches import needs_work, unfinished_batches
from kiidweb.review.selectors.blind_checks import checks_for, with_unchanged_label
from kiidweb.review.selectors.fresh_looks import due_a_fresh_look
from kiidweb.review.selectors.proposals import returned_proposals
from kiidweb.review.selectors.waiting import open_referrals, proposed, to_decide
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

Items = QuerySet[Any]
"""Ordered rows that have a `fund_id`, a `taxonomy_id` or None, and a `reason`."""


@dataclass(frozen=True)
class ReviewQueue:
    key: str
    title: str
    purpose: str
    sources: Callable[["ReviewQueue", User, Taxonomy | None], Iterator[Items]]
    """Tried in turn. The last one holds every fund of the queue."""
    role: Role = Role.ANALYST
    blind: bool = False
    reconfirms: bool = False
    """Whether the doubt is about a label, which Enter then stands by."""
    is_rare: bool = False
    """Whether it is offered only while it holds a fund."""

    def items(self, user: User, taxonomy: Taxonomy | None = None) -> Iterator[Items]:
        return self.sources(self, user, taxonomy)

    def count(self, user: User, taxonomy: Taxonomy | None = None) -> int:
        *_, every = self.items(user, taxonomy)
        return every.order_by().values("fund_id").distinct().count()


def _ranked(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    label = Label.objects.filter(fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"))
    items = QueueItem.objects.filter(
        queue=queue.key, revision=Coalesce(label.values("revision"), 0, output_field=IntegerField())
    )
    waiting = Proposal.objects.filter(fund=OuterRef("fund"), state=Proposal.State.OPEN)
    items = items.filter(~Exists(waiting), taxonomy__state=Taxonomy.State.LIVE)
    yield _about(taxonomy, items).order_by("position")


def _unsure(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    yield from _ranked(queue, user, taxonomy)
    waiting = Fund.objects.filter(to_decide([taxonomy] if taxonomy else list(live_taxonomies())))
    yield _as_items(waiting.order_by("pk"), taxonomy, "It still lacks a label.")


def _changed(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    ranked = QueueItem.objects.filter(queue=queue.key, fund__changed_at__isnull=False)
    yield _about(taxonomy, ranked).order_by("position")
    changed = Fund.objects.exclude(changed_at=None).order_by("pk")
    yield _as_items(changed, taxonomy, "It has a new text.")


def _blind(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    checks = _about(taxonomy, with_unchanged_label(checks_for(user).filter(kind=queue.key)))
    yield checks.annotate(reason=Value(queue.purpose)).order_by("pk")


def _referred(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    yield _about(taxonomy, open_referrals()).annotate(reason=F("text"))


def _mine(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    """What came back first, and then the batches by their dates."""
    returned = returned_proposals(user)
    yield from _returned(queue, user, taxonomy)
    every = Q(pk__in=returned.values("fund"))
    for batch in unfinished_batches().filter(items__analyst=user).distinct():
        own = Q(pk__in=batch.items.filter(analyst=user).values("fund")) & needs_work(batch)
        reason = f"It is in “{batch}”, which is due on {date_format(batch.due, 'j F')}."
        yield _as_items(Fund.objects.filter(own).order_by("pk"), taxonomy, reason)
        every |= own
    yield _as_items(Fund.objects.filter(every).order_by("pk"), taxonomy, queue.purpose)


def _returned(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    said = Concat(
        "decided_by__username",
        Value(" returned your change: "),
        "comment",
        output_field=TextField(),
    )
    yield (
        _about(taxonomy, returned_proposals(user))
        .values("fund_id", "taxonomy_id")
        .annotate(reason=said)
    )


def _fresh_looks(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
    reason = Value("A label is older than its taxonomy allows. Stand by it, or change it.")
    yield (
        due_a_fresh_look(taxonomy)
        .annotate(reason=reason)
        .order_by("event__changeset__at", "fund_id")
    )


def _labels(
    of: Callable[[Taxonomy], QuerySet[Label]], reason: str
) -> Callable[[ReviewQueue, User, Taxonomy | None], Iterator[Items]]:
    def sources(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
        each = map(of, [taxonomy] if taxonomy else live_taxonomies())
        labels = reduce(or_, each, Label.objects.none()).filter(
            ~proposed(OuterRef("taxonomy"), "fund")
        )
        yield labels.annotate(reason=Value(reason)).order_by("fund_id", "taxonomy_id")

    return sources


def _about(taxonomy: Taxonomy | None, rows: Items) -> Items:
    return rows.filter(fund__state=Fund.State.LIVE, **({"taxonomy": taxonomy} if taxonomy else {}))


def _as_items(funds: QuerySet[Fund], taxonomy: Taxonomy | None, reason: str) -> Items:
    in_doubt = Value(taxonomy.pk if taxonomy else None, IntegerField())
    return funds.annotate(fund_id=F("pk"), taxonomy_id=in_doubt, reason=Value(reason))


UNSURE = ReviewQueue(
    "unsure", "Least sure", "Funds that lack a label, the least sure first.", _unsure
)
LEARNING = ReviewQueue(
    "learning",
    "Most useful to learn from",
    "Uncertain, varied, and reaching rare classes: the fewest labels for the best model.",
    _ranked,
)
SUSPECTS = ReviewQueue(
    "suspects",
    "Suspect labels",
    "Labels that a model contradicts without having seen their house, far errors first.",
    _ranked,
    reconfirms=True,
)
GUARDRAILS = ReviewQueue(
    "guardrails",
    "Guardrail conflicts",
    "A keyword in the text points to another class than the label or suggestion.",
    _ranked,
    reconfirms=True,
)
COMBINATIONS = ReviewQueue(
    "combinations",
    "Unseen combinations",
    "Two classes that no other labelled fund has together.",
    _ranked,
    reconfirms=True,
)
DISAGREEMENTS = ReviewQueue(
    "disagreements",
    "Disagreements",
    "An external source has another class than the label or, with none, than the model.",
    _ranked,
    reconfirms=True,
    is_rare=True,
)
CONTRADICTIONS = ReviewQueue(
    "contradictions",
    "Contradicting labels",
    "Labels in a taxonomy that does not apply to the fund. They are not exported.",
    _labels(
        contradicting, "Clear the label that does not apply, or change the answer that rules it."
    ),
    reconfirms=True,
    is_rare=True,
)
SPLIT = ReviewQueue(
    "split",
    "Split classes",
    "Funds of a class that was split. They read as the old class until someone decides.",
    _labels(in_split, "Its class was split. Choose among the new ones."),
    is_rare=True,
)
UNMERGED = ReviewQueue(
    "unmerged",
    "Decided during a merge",
    "Funds that were given a merged class, whose merge has been undone since.",
    _labels(decided_during_a_merge, "It was decided during a merge. Check which class is meant."),
    reconfirms=True,
    is_rare=True,
)
MINE = ReviewQueue(
    "mine",
    "My work",
    "Your share of the batches, and your changes that came back.",
    _mine,
    is_rare=True,
)
FRESH = ReviewQueue(
    "fresh",
    "Due a fresh look",
    "Labels that are older than their taxonomy allows, the oldest first.",
    _fresh_looks,
    reconfirms=True,
    is_rare=True,
)
CHANGED = ReviewQueue(
    "changed",
    "Changed",
    "Funds with a new text: first lost passages, then changed suggestions.",
    _changed,
)
AUDIT = ReviewQueue(
    BlindCheck.Kind.AUDIT.value,
    "Blind audit",
    "A random check of what the model accepted. Its answer is hidden.",
    _blind,
    blind=True,
)
SECOND = ReviewQueue(
    BlindCheck.Kind.SECOND.value,
    "Second opinions",
    "A random check of what a colleague decided. Their answer is hidden.",
    _blind,
    blind=True,
)
EXPERT = ReviewQueue(
    "expert",
    "Sent to an expert",
    "Analysts' questions, and second opinions that disagree.",
    _referred,
    role=Role.EXPERT,
    reconfirms=True,
)
STANDING = (
    MINE,
    UNSURE,
    LEARNING,
    SUSPECTS,
    GUARDRAILS,
    COMBINATIONS,
    DISAGREEMENTS,
    CONTRADICTIONS,
    SPLIT,
    UNMERGED,
    FRESH,
    CHANGED,
    AUDIT,
    SECOND,
    EXPERT,
)


def filter_queue(saved: SavedFilter) -> ReviewQueue:
    def matching(queue: ReviewQueue, user: User, taxonomy: Taxonomy | None) -> Iterator[Items]:
        yield _as_items(funds_matching(saved.query).order_by("pk"), taxonomy, queue.purpose)

    purpose = f"It matches the saved filter “{saved.name}”."
    return ReviewQueue(f"filter-{saved.pk}", saved.name, purpose, matching)


def all_queues() -> Iterator[ReviewQueue]:
    yield from STANDING
    yield from map(filter_queue, SavedFilter.objects.all())


def offered_queues(user: User) -> list[ReviewQueue]:
    return [
        queue
        for queue in all_queues()
        if not queue.is_rare or any(items.exists() for items in queue.items(user))
    ]


def get_queue(key: str, user: User) -> ReviewQueue:
    queue = next((queue for queue in all_queues() if queue.key == key), None)
    if queue is None:
        raise Refused("There is no such queue. It may have been removed.")
    if not user.can(queue.role):
        raise Refused(f"The queue “{queue.title}” needs the {queue.role} role.")
    return queue
