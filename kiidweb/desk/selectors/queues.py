"""The desk's queues, and what each is for."""

from collections.abc import Iterator

from kiidweb.accounts.models import Role, User
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Conflict
from kiidweb.corpus.selectors.conflicts import in_conflict, unsettled_exceptions
from kiidweb.corpus.selectors.labels import contradicting, in_split
from kiidweb.corpus.selectors.merges import decided_during_a_merge
from kiidweb.desk.models import SavedFilter
from kiidweb.desk.selectors import queue_items
from kiidweb.desk.selectors.queue_items import Items, ReviewQueue
from kiidweb.review.filters import funds_matching
from kiidweb.review.models import BlindCheck
from kiidweb.review.selectors.guardrails import GUARDRAIL_QUEUE
from kiidweb.taxonomy.models import Taxonomy

UNSURE = ReviewQueue(
    "unsure",
    "Least sure",
    "Funds that lack a label. Those that the model is least sure of come first.",
    queue_items.unsure,
    counter=queue_items.count_unsure,
)
LEARNING = ReviewQueue(
    "learning",
    "Most useful to learn from",
    "Funds whose labels would improve the model most, such as those of rare classes.",
    queue_items.ranked,
)
SUSPECTS = ReviewQueue(
    "suspects",
    "Suspect labels",
    "Labels that may be wrong, because the model strongly disagrees. Far errors come first.",
    queue_items.ranked,
    reconfirms=True,
)
GUARDRAILS = ReviewQueue(
    GUARDRAIL_QUEUE,
    "Keyword conflicts",
    "Funds whose text has a keyword that goes against their label or suggestion.",
    queue_items.ranked,
    reconfirms=True,
)
COMBINATIONS = ReviewQueue(
    "combinations",
    "Unseen combinations",
    "Funds with two classes that no other labelled fund has together.",
    queue_items.ranked,
    reconfirms=True,
)
DISAGREEMENTS = ReviewQueue(
    "disagreements",
    "Disagreements",
    "Funds for which an external source disagrees with the label or the model's suggestion.",
    queue_items.ranked,
    reconfirms=True,
    hidden_when_empty=True,
)
CONTRADICTIONS = ReviewQueue(
    "contradictions",
    "Contradicting labels",
    "Labels in a taxonomy that does not apply to the fund. They are not exported.",
    queue_items.of_labels(
        contradicting,
        "This fund has a label that does not apply to it. Clear it, or change the other answer.",
    ),
    reconfirms=True,
    hidden_when_empty=True,
)
EXCEPTIONS = ReviewQueue(
    "exceptions",
    "Against a rule",
    "Labels that differ from the class that a rule gives, and that nobody has confirmed yet.",
    queue_items.of_outcomes(
        unsettled_exceptions, "A rule gives another class. Confirm this label or change it."
    ),
    reconfirms=True,
    hidden_when_empty=True,
)
MISFITS = ReviewQueue(
    "misfits",
    "Category does not fit",
    "Funds whose category contradicts their classes, or whose classes fit no category.",
    queue_items.of_outcomes(
        lambda taxonomy: in_conflict(taxonomy, Conflict.CONTRADICTION, Conflict.NO_CATEGORY),
        "This fund's classes and its category do not match. Change one or the other.",
    ),
    reconfirms=True,
    hidden_when_empty=True,
)
SPLIT = ReviewQueue(
    "split",
    "Split classes",
    "Funds whose class was split. They keep the old class until someone picks a new one.",
    queue_items.of_labels(in_split, "This fund's class was split. Pick one of the new classes."),
    hidden_when_empty=True,
)
UNMERGED = ReviewQueue(
    "unmerged",
    "Decided during a merge",
    "Funds that were labelled while two classes were merged. The classes are separate again.",
    queue_items.of_labels(
        decided_during_a_merge,
        "This label was given while two classes were merged. Check which one is right.",
    ),
    reconfirms=True,
    hidden_when_empty=True,
)
MINE = ReviewQueue(
    "mine",
    "My work",
    "Your share of the batches, and your changes that were not approved.",
    queue_items.mine,
    hidden_when_empty=True,
)
FRESH = ReviewQueue(
    "fresh",
    "Due a fresh look",
    "Labels that are old enough to be checked again. The oldest come first.",
    queue_items.fresh_looks,
    reconfirms=True,
    hidden_when_empty=True,
)
CHANGED = ReviewQueue(
    "changed",
    "Changed text",
    "Funds with a new text. Those whose labels it may affect come first.",
    queue_items.changed,
)
AUDIT = ReviewQueue(
    BlindCheck.Kind.AUDIT.value,
    "Blind audit",
    "A random check of classes that the model or a rule gave. That answer is hidden from you.",
    queue_items.blind,
    blind=True,
)
SECOND = ReviewQueue(
    BlindCheck.Kind.SECOND.value,
    "Second opinions",
    "A random check of a colleague's labels. Their answer is hidden from you.",
    queue_items.blind,
    blind=True,
)
EXPERT = ReviewQueue(
    "expert",
    "Sent to an expert",
    "Analysts' questions, and second opinions that disagree.",
    queue_items.referred,
    role=Role.EXPERT,
    reconfirms=True,
)
BUILT_IN_QUEUES = (
    MINE,
    UNSURE,
    LEARNING,
    SUSPECTS,
    GUARDRAILS,
    COMBINATIONS,
    DISAGREEMENTS,
    CONTRADICTIONS,
    EXCEPTIONS,
    MISFITS,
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
        yield queue_items.as_items(
            funds_matching(saved.query).order_by("pk"), taxonomy, queue.purpose
        )

    purpose = f"This fund matches the saved filter “{saved.name}”."
    return ReviewQueue(f"filter-{saved.pk}", saved.name, purpose, matching)


def all_queues() -> Iterator[ReviewQueue]:
    yield from BUILT_IN_QUEUES
    yield from map(filter_queue, SavedFilter.objects.all())


def offered_queues(user: User) -> list[ReviewQueue]:
    return [
        queue
        for queue in all_queues()
        if not queue.hidden_when_empty or any(items.exists() for items in queue.items(user))
    ]


def get_queue(key: str, user: User) -> ReviewQueue:
    queue = next((queue for queue in all_queues() if queue.key == key), None)
    if queue is None:
        raise Refused("There is no such queue. It may have been removed.")
    if not user.can(queue.role):
        raise Refused(f"The queue “{queue.title}” needs the {queue.role} role.")
    return queue
