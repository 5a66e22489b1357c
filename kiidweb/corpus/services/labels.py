"""Every write of a label.

Events are staged under a changeset, unseen, and one statement then makes them the current labels.
`record_labels` does both for a person's save, and `write_labels` for bulk work. Work that must
publish more in the same transaction calls `stage_labels` and `publish_labels` itself.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Label, LabelEvent, Source
from kiidweb.corpus.precedence import is_merged_name, kept_key, may_replace
from kiidweb.corpus.selectors.readings import Reader, Stored
from kiidweb.corpus.signals import about_to_publish, labels_changed, undo_published
from kiidweb.taxonomy.models import Taxonomy

Kind, State = Changeset.Kind, Changeset.State

# In one order, so that two of these cannot deadlock.
PUBLISH = """
    INSERT INTO corpus_label
        (fund_id, taxonomy_id, category, source, revision, changeset_id, event_id)
    SELECT fund_id, taxonomy_id, category, source, revision, changeset_id, COALESCE(restores_id, id)
    FROM corpus_labelevent WHERE changeset_id = %s ORDER BY fund_id, taxonomy_id
    ON CONFLICT (fund_id, taxonomy_id) DO UPDATE
    SET category = excluded.category, source = excluded.source, revision = excluded.revision,
        changeset_id = excluded.changeset_id, event_id = excluded.event_id
    WHERE corpus_label.revision = excluded.revision - 1
"""
GROUNDS = ("reason", "evidence", "evidence_document", "merged_version")
EVENT_FIELDS = (
    *("changeset", "fund", "taxonomy", "revision", "previous", "previous_source"),
    *("category", "source", "suggested", "restores", *GROUNDS),
)


class Decision(NamedTuple):
    """`category` is a class key, UNSTATED, or blank to clear the label.

    `evidence` is a passage of the document with the id `evidence_document`. `copies` is the id of
    an event whose answer this one repeats as it is, with its reason and evidence.
    """

    fund_id: int
    taxonomy_id: int
    category: str
    seen_revision: int
    source: str = Source.PERSON.value
    suggested: str = ""
    reason: str = ""
    evidence: str = ""
    evidence_document: int | None = None
    copies: int | None = None


class _Stored(NamedTuple):
    revision: int = 0
    category: str = ""
    source: str = ""
    merged_version: int | None = None


@transaction.atomic
def record_labels(
    *,
    decisions: Sequence[Decision],
    by: User | None,
    kind: str = Kind.REVIEW,
    approved_by: User | None = None,
    reader: Reader | None = None,
) -> Changeset:
    """Record a person's decisions: all of them or, if someone else decided since, none."""
    reader = reader or Reader()
    taxonomies = {taxonomy.pk: taxonomy for taxonomy in reader.taxonomies}
    for decision in decisions:
        check_answer(taxonomies.get(decision.taxonomy_id), decision.category)
    if len({decision[:2] for decision in decisions}) < len(decisions):
        raise Refused("A fund can have only one answer in a taxonomy.")
    _check_conditions(decisions, reader)
    changeset = Changeset.objects.create(kind=kind, by=by, approved_by=approved_by)
    _stage(changeset, decisions, taxonomies)
    if sum(_publish(changeset)) < len(decisions):
        raise Stale("Someone else changed this label since you looked, so nothing was saved.")
    return changeset


def check_answer(taxonomy: Taxonomy | None, category: str) -> None:
    """Refuse what a person cannot give as an answer today."""
    rules = taxonomy.rules if taxonomy and taxonomy.state == Taxonomy.State.LIVE else None
    if not rules or not (category in ("", UNSTATED) or rules.can_give(category)):
        raise Stale("The taxonomy changed since you looked, and that class is no longer in it.")


def _check_conditions(decisions: Sequence[Decision], reader: Reader) -> None:
    """Refuse a class in a taxonomy that would not apply, once all the decisions are saved."""
    if not reader.has_conditions:
        return
    readings = reader.of_funds({decision.fund_id for decision in decisions})
    labels = {fund: {pk: r.stored for pk, r in own.items()} for fund, own in readings.items()}
    for decision in decisions:
        labels[decision.fund_id][decision.taxonomy_id] = Stored(decision.category, decision.source)
    for taxonomy in reader.taxonomies:
        for fund_id in (d.fund_id for d in decisions if d.taxonomy_id == taxonomy.pk):
            if given := reader.read(labels[fund_id])[taxonomy.pk].contradiction:
                raise Refused(
                    f"{taxonomy} applies only where {reader.scheme.where(taxonomy.key)}, so "
                    f"“{Fund.every.get(pk=fund_id)}” cannot have “{given}”. Nothing was saved."
                )


def write_labels(*, changeset: Changeset, decisions: Iterable[Decision]) -> int:
    """Save a new changeset with those of the decisions that may stand. Returns how many."""
    changeset.save()
    try:
        stage_labels(changeset=changeset, decisions=decisions)
        with transaction.atomic():
            return publish_labels(changeset=changeset)
    finally:
        discard_labels(changeset=changeset)


def stage_labels(*, changeset: Changeset, decisions: Iterable[Decision]) -> None:
    """Write events unseen, at most one per label.

    A decision is left out if it is stale, or would replace a label from a stronger source.
    """
    _stage(changeset, decisions, Taxonomy.objects.in_bulk())


def publish_labels(*, changeset: Changeset) -> int:
    """Make staged events current, but for labels that changed meanwhile. Returns how many."""
    published, _ = _publish(changeset)
    return published


@transaction.atomic(savepoint=False)
def _publish(changeset: Changeset) -> tuple[int, int]:
    """How many events were published, and how many were held back for approval."""
    changeset.state, changeset.at = State.PUBLISHED, timezone.now()
    staged = Changeset.objects.filter(pk=changeset.pk, state=State.STAGED)
    if not staged.update(state=changeset.state, at=changeset.at):
        raise Stale("These changes were applied already.")
    if changeset.undoes_id:
        standing = Changeset.objects.filter(pk=changeset.undoes_id, state=State.PUBLISHED)
        if not standing.update(state=State.UNDONE):
            raise Stale("That was undone already.")
    held = sum(
        int(count or 0) for _, count in about_to_publish.send(Changeset, changeset=changeset)
    )
    with connection.cursor() as cursor:
        cursor.execute(PUBLISH, [changeset.pk])
        published = cursor.rowcount
    if published < changeset.events.count():
        took = Label.objects.filter(
            fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), changeset=changeset
        )
        changeset.events.exclude(Exists(took)).delete()
    if changeset.undoes_id:
        _check_no_undo_crossed(changeset)
        undo_published.send(Changeset, changeset=changeset)
    transaction.on_commit(lambda: labels_changed.send(Changeset, changeset=changeset), robust=True)
    return published, held


def discard_labels(*, changeset: Changeset) -> None:
    """Throw away what was staged and never published."""
    if Changeset.objects.filter(pk=changeset.pk, state=State.STAGED).exists():
        delete_rows(changeset.events.all())
        changeset.delete()


def note_merged_repeats(*, taxonomy: Taxonomy, fund_ids: Collection[int]) -> None:
    """A file gave these funds the name that their class is merged into.

    Their labels stay. Should the merge be undone, they are listed, as the file may have meant it.
    """
    for batch in batches(fund_ids, 900):
        events = taxonomy.labels.filter(fund__in=batch).values("event")
        LabelEvent.every.filter(pk__in=events).update(merged_version=taxonomy.version)


def _stage(
    changeset: Changeset, decisions: Iterable[Decision], taxonomies: Mapping[int, Taxonomy]
) -> None:
    for batch in batches(decisions):
        insert_rows(LabelEvent, EVENT_FIELDS, _events(changeset, batch, taxonomies))


def _events(
    changeset: Changeset, decisions: list[Decision], taxonomies: Mapping[int, Taxonomy]
) -> Iterator[tuple[object, ...]]:
    labels = Label.objects.filter(fund__in={d.fund_id for d in decisions}).values_list(
        "fund", "taxonomy", "revision", "category", "source", "event__merged_version"
    )
    current = {row[:2]: _Stored(*row[2:]) for row in labels}
    undoing = changeset.kind == Kind.UNDO
    grounds_of = {}
    if not undoing and (copied := [d.copies for d in decisions if d.copies]):
        events = LabelEvent.every.filter(pk__in=copied).values_list("pk", *GROUNDS)
        grounds_of = {row[0]: row[1:] for row in events}
    nothing = _Stored()
    for decision in decisions:
        stored, source = current.get(decision[:2], nothing), str(decision.source)
        if stored.revision != decision.seen_revision:
            continue
        if undoing or decision.copies:
            category, merged_version = decision.category, None
        else:
            category, merged_version = _answer(taxonomies[decision.taxonomy_id], decision, stored)
        if undoing or may_replace(stored.source, source):
            given = (decision.reason, decision.evidence, decision.evidence_document, merged_version)
            yield (
                *(changeset.pk, *decision[:2], stored.revision + 1, stored.category, stored.source),
                *(category, source if category or source == Source.PERSON else ""),
                *(decision.suggested, decision.copies if undoing else None),
                *grounds_of.get(decision.copies, given),
            )


def _answer(taxonomy: Taxonomy, decision: Decision, stored: _Stored) -> tuple[str, int | None]:
    """The key to store, and the taxonomy's version if a merge kept the answer from being exact."""
    rules, said = taxonomy.rules, decision.category
    if not is_merged_name(rules, said):
        return said, None
    # Nobody chose the class that a model gave before the merge, so a person's word replaces it.
    if stored.source == Source.MODEL and decision.source != Source.MODEL:
        return said, taxonomy.version
    kept = kept_key(rules, said, stored.category)
    return kept, stored.merged_version if kept == stored.category else taxonomy.version


def _check_no_undo_crossed(undoing: Changeset) -> None:
    """Two undos staged side by side could each leave a decision that the other took back."""
    put_back = Changeset.objects.filter(pk__in=undoing.events.values("restores__changeset"))
    states = put_back.select_for_update(no_key=True).order_by("-pk").values_list("state", flat=True)
    still_current = Label.objects.filter(
        fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), event=OuterRef("pk")
    )
    left = LabelEvent.every.filter(Exists(still_current), changeset=undoing.undoes_id)
    if State.UNDONE in list(states) or left.exists():
        raise Stale("Another undo changed these labels meanwhile. Try again.")
