"""Every write of a label.

Events are staged under a changeset, unseen, and one statement then makes them the current labels.
`record` does both at once for a person's save; bulk work calls `stage` and then `publish`.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import UNSTATED, Changeset, Label, LabelEvent, Source
from kiidweb.corpus.signals import labels_changed
from kiidweb.taxonomy.selectors import live_taxonomies

Kind, State = Changeset.Kind, Changeset.State

# In one order, so that two of these cannot deadlock.
PUBLISH = """
    INSERT INTO corpus_label (fund_id, taxonomy_id, category, source, revision, changeset_id)
    SELECT fund_id, taxonomy_id, category, source, revision, changeset_id
    FROM corpus_labelevent WHERE changeset_id = %s ORDER BY fund_id, taxonomy_id
    ON CONFLICT (fund_id, taxonomy_id) DO UPDATE
    SET category = excluded.category, source = excluded.source,
        revision = excluded.revision, changeset_id = excluded.changeset_id
    WHERE corpus_label.revision = excluded.revision - 1
"""
EVENT_FIELDS = (
    *("changeset", "fund", "taxonomy", "revision"),
    *("previous", "previous_source", "category", "source", "suggested"),
)


class Decision(NamedTuple):
    """`category` is a class key, UNSTATED, or blank to clear the label."""

    fund_id: int
    taxonomy_id: int
    category: str
    seen_revision: int
    source: str = Source.PERSON.value
    suggested: str = ""


@transaction.atomic
def record_labels(
    *, decisions: Sequence[Decision], by: User | None, kind: str = Kind.REVIEW
) -> Changeset:
    """Record a person's decisions: all of them or, if someone else decided since, none."""
    taxonomies = live_taxonomies().in_bulk()
    for decision in decisions:
        taxonomy = taxonomies.get(decision.taxonomy_id)
        if not taxonomy or decision.category not in ("", UNSTATED, *taxonomy.rules.live_keys):
            raise Stale("The taxonomy changed since you looked, and that class is no longer in it.")
    if len({decision[:2] for decision in decisions}) < len(decisions):
        raise Refused("A fund can have only one class in a taxonomy.")
    changeset = Changeset.objects.create(kind=kind, by=by)
    stage_labels(changeset=changeset, decisions=decisions)
    if publish_labels(changeset=changeset) < len(decisions):
        raise Stale("Someone else changed this label since you looked, so nothing was saved.")
    return changeset


def stage_labels(*, changeset: Changeset, decisions: Iterable[Decision]) -> None:
    """Write events unseen, at most one per label.

    A decision is left out if it is stale, or would replace a label from a stronger source.
    """
    for batch in batches(decisions):
        insert_rows(LabelEvent, EVENT_FIELDS, _events(changeset, batch))


@transaction.atomic(savepoint=False)
def publish_labels(*, changeset: Changeset) -> int:
    """Make staged events current, but for labels that changed meanwhile. Returns how many."""
    changeset.state, changeset.at = State.PUBLISHED, timezone.now()
    staged = Changeset.objects.filter(pk=changeset.pk, state=State.STAGED)
    if not staged.update(state=changeset.state, at=changeset.at):
        raise Stale("These changes were applied already.")
    if changeset.undoes_id:
        standing = Changeset.objects.filter(pk=changeset.undoes_id, state=State.PUBLISHED)
        if not standing.update(state=State.UNDONE):
            raise Stale("That was undone already.")
    with connection.cursor() as cursor:
        cursor.execute(PUBLISH, [changeset.pk])
        published = cursor.rowcount
    if published < changeset.events.count():
        took = Label.objects.filter(
            fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), changeset=changeset
        )
        changeset.events.exclude(Exists(took)).delete()
    transaction.on_commit(lambda: labels_changed.send(Changeset, changeset=changeset), robust=True)
    return published


def discard_labels(*, changeset: Changeset) -> None:
    """Throw away what was staged and never published."""
    if Changeset.objects.filter(pk=changeset.pk, state=State.STAGED).exists():
        delete_rows(changeset.events.all())
        changeset.delete()


def undo_labels(*, changeset: Changeset, by: User | None) -> int:
    """Put back what a changeset replaced, where nobody has decided since. Returns how many."""
    return publish_labels(changeset=stage_undo(changeset=changeset, by=by))


def stage_undo(*, changeset: Changeset, by: User | None) -> Changeset:
    if changeset.kind == Kind.UNDO or changeset.state != State.PUBLISHED:
        raise Refused("That was undone already.")
    same_label = {"fund": OuterRef("fund"), "taxonomy": OuterRef("taxonomy")}
    decided_since = LabelEvent.every.filter(
        **same_label, revision__gt=OuterRef("revision"), changeset__state=State.PUBLISHED
    ).exclude(changeset__kind=Kind.UNDO)
    rows = (
        changeset.events.exclude(Exists(decided_since))
        .annotate(seen=Label.objects.filter(**same_label).values("revision"))
        .values_list("fund", "taxonomy", "previous", "seen", "previous_source")
    )
    undoing = Changeset.objects.create(kind=Kind.UNDO, by=by, undoes=changeset)
    stage_labels(changeset=undoing, decisions=[Decision(*row) for row in rows])
    return undoing


def _events(changeset: Changeset, decisions: list[Decision]) -> Iterator[tuple[int | str, ...]]:
    labels = Label.objects.filter(fund__in={decision.fund_id for decision in decisions})
    current = {
        row[:2]: row[2:]
        for row in labels.values_list("fund", "taxonomy", "revision", "category", "source")
    }
    weakness = {source: rank for rank, source in enumerate([*Source.values, ""])}
    undoing = changeset.kind == Kind.UNDO
    for fund_id, taxonomy_id, category, seen_revision, source, suggested in decisions:
        revision, previous, previous_source = current.get((fund_id, taxonomy_id), (0, "", ""))
        if revision == seen_revision and (undoing or weakness[source] <= weakness[previous_source]):
            change = (previous, previous_source, category, str(source) if category else "")
            yield (changeset.pk, fund_id, taxonomy_id, revision + 1, *change, suggested)
