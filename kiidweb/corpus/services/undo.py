"""Undoing label changes. Every undo goes through here.

A label is the newest decision that nobody has taken back. So an undo leaves every label that was
decided since, and actions can be undone in any order: what was undone never returns.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Changeset, Label, LabelEvent, Source
from kiidweb.corpus.selectors.labels import standing_events
from kiidweb.corpus.services.labels import Decision, stage_labels, write_labels

Kind, State = Changeset.Kind, Changeset.State
SAME_LABEL = {"fund": OuterRef("fund"), "taxonomy": OuterRef("taxonomy")}
COPY_FROM_UNDONE_IMPORT = Q(
    changeset__kind=Kind.SPLIT, copied_from__kind=Kind.IMPORT, copied_from__state=State.UNDONE
)
"""The undo of an import reaches the funds that were split off since, so this must not return."""


class Undone(NamedTuple):
    changeset: Changeset
    restored: int
    stayed: QuerySet[LabelEvent]
    """The undone events whose labels were decided since, and were left as they are."""


def undo_labels(*, changeset: Changeset, by: User | None) -> Undone:
    undoing = _undoing(changeset, by)
    restored = write_labels(changeset=undoing, decisions=_earlier_decisions(changeset))
    return Undone(undoing, restored, left_by(undoing))


def stage_undo(*, changeset: Changeset, by: User | None) -> Changeset:
    """Stage an undo that is part of a larger one. Pass the result to `publish_labels`."""
    undoing = _undoing(changeset, by)
    undoing.save()
    stage_labels(changeset=undoing, decisions=_earlier_decisions(changeset))
    return undoing


def left_by(undoing: Changeset) -> QuerySet[LabelEvent]:
    """The events of an undone changeset whose labels its undo did not touch."""
    # Search by fund, which has few events. SQLite would otherwise scan the changeset's many.
    touched = LabelEvent.every.filter(**SAME_LABEL).alias(of=F("changeset") + 0)
    undone = LabelEvent.every.filter(changeset=undoing.undoes_id)
    return undone.exclude(Exists(touched.filter(of=undoing.pk)))


def _undoing(changeset: Changeset, by: User | None) -> Changeset:
    if changeset.kind == Kind.UNDO or changeset.state != State.PUBLISHED:
        raise Refused("That was undone already.")
    return Changeset(kind=Kind.UNDO, by=by, undoes=changeset)


def _earlier_decisions(changeset: Changeset) -> Iterator[Decision]:
    current = Label.objects.filter(**SAME_LABEL, event=OuterRef("pk"))
    earlier = standing_events().filter(**SAME_LABEL, revision__lt=OuterRef("revision"))
    earlier = earlier.exclude(COPY_FROM_UNDONE_IMPORT)
    rows = changeset.events.annotate(
        seen=current.values("revision"), earlier=earlier.order_by("-revision").values("pk")[:1]
    ).values_list("fund", "taxonomy", "seen", "earlier")
    withdrawn = Changeset.objects.filter(
        withdraws=OuterRef("taxonomy"), state=State.PUBLISHED, at__gt=OuterRef("changeset__at")
    ).exclude(pk=changeset.pk)
    restorable = LabelEvent.every.exclude(Q(source=Source.MODEL) & Exists(withdrawn))
    for batch in batches(
        (fund_id, pk, seen, event_id)
        for fund_id, pk, seen, event_id in list(rows)
        if seen is not None
    ):
        events = restorable.filter(pk__in=[event_id for *_, event_id in batch if event_id])
        answers = {
            row.pk: row for row in events.values_list("pk", "category", "source", named=True)
        }
        for fund_id, taxonomy_id, seen, event_id in batch:
            copies, category, source = answers.get(event_id, (None, "", ""))
            yield Decision(fund_id, taxonomy_id, category, seen, source, copies=copies)
