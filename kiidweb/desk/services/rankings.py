"""Ranking the queues in a job, so that the desk only has to read their first rows."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import NamedTuple

from django.db import transaction

from classifier.dataset import Indices
from classifier.similar import TextIndex
from kiidweb.core.bulk import insert_rows
from kiidweb.corpus.models import Fund, Label
from kiidweb.desk.models import QueueItem
from kiidweb.desk.selectors.arrays import TaxonomyArrays
from kiidweb.desk.selectors.doubts.base import Doubt
from kiidweb.desk.selectors.doubts.contradictions import (
    guardrail_conflicts,
    source_disagreements,
    suspect_labels,
    unseen_pairs,
)
from kiidweb.desk.selectors.doubts.new_texts import with_lost_passages, with_new_texts
from kiidweb.desk.selectors.doubts.unlabelled import (
    least_sure,
    useful_to_learn,
    without_unlikely_taxonomies,
)
from kiidweb.desk.selectors.queue_items import ReviewQueue
from kiidweb.desk.selectors.queues import (
    CHANGED,
    COMBINATIONS,
    DISAGREEMENTS,
    GUARDRAILS,
    LEARNING,
    SUSPECTS,
    UNSURE,
)
from kiidweb.jobs.progress import Progress
from kiidweb.review.models import DeskAction
from kiidweb.review.selectors.guardrails import decided_despite_keyword
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.taxonomy.selectors import live_taxonomies

MOST_ITEMS = 5000
"""Per queue. The next ranking comes long before a team gets through them."""


class QueueRow(NamedTuple):
    """The fields of a `QueueItem`."""

    queue: str
    position: int
    fund: int
    taxonomy: int
    revision: int
    reason: str


def rank_queues(*, index: TextIndex, progress: Progress) -> None:
    ids, fits = index.ids, active_fits()
    taxonomies = [taxonomy for taxonomy in live_taxonomies() if taxonomy.rules.classes]
    columns = [TaxonomyArrays.of(taxonomy, fits.get(taxonomy.pk), ids) for taxonomy in taxonomies]
    columns = without_unlikely_taxonomies(columns)
    orders = {
        UNSURE: least_sure(columns),
        CHANGED: chain(with_lost_passages(columns, ids), with_new_texts(columns, ids)),
        LEARNING: useful_to_learn(columns, index),
        SUSPECTS: suspect_labels(columns, ids),
        GUARDRAILS: guardrail_conflicts(columns, ids),
        COMBINATIONS: unseen_pairs(columns),
        DISAGREEMENTS: source_disagreements(columns, ids),
    }
    for done, (queue, doubts) in enumerate(orders.items()):
        progress(0.5 + done / len(orders) / 2, f"Ranking: {queue.title}")
        _store(queue, _unsettled(queue, doubts, ids), ids, progress)


def _unsettled(queue: ReviewQueue, doubts: Iterable[Doubt], ids: Indices) -> Iterable[Doubt]:
    """Leave out the labels that a person has confirmed, or has decided in this queue."""
    if queue is GUARDRAILS:
        decided = decided_despite_keyword()
    # A disagreement is settled by its date, since the source may change its mind again.
    elif queue.reconfirms and queue is not DISAGREEMENTS:
        desk_actions = DeskAction.objects.filter(queue=queue.key).values("changeset")
        decided = Label.objects.filter(changeset__in=desk_actions)
        doubts = (doubt for doubt in doubts if not doubt.column.reconfirmed[doubt.row])
    else:
        return doubts
    places = set(decided.values_list("fund", "taxonomy"))
    return (doubt for doubt in doubts if (ids[doubt.row], doubt.column.taxonomy.pk) not in places)


def _store(queue: ReviewQueue, doubts: Iterable[Doubt], ids: Indices, progress: Progress) -> None:
    rows = [
        QueueRow(
            queue=queue.key,
            position=position,
            fund=int(ids[doubt.row]),
            taxonomy=doubt.column.taxonomy.pk,
            revision=int(doubt.column.revisions[doubt.row]),
            reason=doubt.reason,
        )
        for position, doubt in enumerate(islice(doubts, MOST_ITEMS))
    ]
    with transaction.atomic():
        progress.confirm()
        QueueItem.objects.filter(queue=queue.key).delete()
        present = Fund.every.only("pk").in_bulk({row.fund for row in rows})
        insert_rows(QueueItem, QueueRow._fields, (row for row in rows if row.fund in present))
