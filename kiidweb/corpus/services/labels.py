"""Every write of a label.

Events are staged under a changeset, unseen, and one statement then makes them the current labels.
`record_labels` does both for a person's save, and `write_labels` for bulk work. Work that must
publish more in the same transaction calls `stage_labels`, and then `publish_labels` inside its own
`changing` block.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import batches, delete_rows, insert_rows
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import UNSTATED, Changeset, Fund, Label, LabelEvent, Source
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.precedence import is_merged_name, kept_key, may_replace
from kiidweb.corpus.selectors.readings import Reader, Stored
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.publishing import publish
from kiidweb.taxonomy.models import Taxonomy

Kind, State = Changeset.Kind, Changeset.State

GROUNDS = ("reason", "evidence", "evidence_document", "merged_version")
EVENT_FIELDS = (
    *("changeset", "fund", "taxonomy", "revision", "previous", "previous_source"),
    *("category", "source", "suggested", "restores", *GROUNDS, "copied_from"),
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

    @property
    def place(self) -> tuple[int, int]:
        return self.fund_id, self.taxonomy_id


class _Stored(NamedTuple):
    revision: int = 0
    category: str = ""
    source: str = ""
    merged_version: int | None = None


def record_labels(
    *,
    decisions: Sequence[Decision],
    by: User | None,
    kind: str = Kind.REVIEW,
    approved_by: User | None = None,
) -> Changeset:
    """Record a person's decisions: all of them or, if someone else decided since, none."""
    changeset = Changeset(kind=kind, by=by, approved_by=approved_by, state=State.PUBLISHED)
    with changing(Action.of(changeset)) as change:
        fund_ids = {decision.fund_id for decision in decisions}
        change.relabel(fund_ids)
        reader = change.reader
        for decision in decisions:
            check_answer(reader.by_id.get(decision.taxonomy_id), decision.category)
        if len({decision.place for decision in decisions}) < len(decisions):
            raise Refused("A fund can have only one answer in a taxonomy.")
        _check_conditions(decisions, reader)
        changeset.at = timezone.now()  # The funds' locks may have taken a while.
        changeset.save()
        events = list(_events(changeset, decisions, reader.by_id))
        if len(events) < len(decisions):
            raise Stale("Someone else changed this label since you looked, so nothing was saved.")
        insert_rows(LabelEvent, EVENT_FIELDS, events)
        publish(changeset, change, fund_ids)
    return changeset


def check_answer(taxonomy: Taxonomy | None, category: str) -> None:
    """Refuse what a person cannot give as an answer today."""
    rules = taxonomy.rules if taxonomy and taxonomy.state == Taxonomy.State.LIVE else None
    if not rules or not (category in ("", UNSTATED) or rules.can_give(category)):
        raise Stale("The taxonomy changed since you looked, and that class is no longer in it.")


def _check_conditions(decisions: Sequence[Decision], reader: Reader) -> None:
    """Refuse a class that no share class could have, once all the decisions are saved."""
    if not (reader.has_conditions or reader.has_categories):
        return
    given: dict[int, dict[int, Stored]] = defaultdict(dict)
    for decision in decisions:
        given[decision.fund_id][decision.taxonomy_id] = Stored(decision.category, decision.source)
    for fund_id, fund in reader.inputs_of(given).items():
        for pk, why in reader.impossible(fund, given[fund_id]).items():
            name = reader.by_id[pk].rules.resolve(given[fund_id][pk].key)
            raise Refused(
                f"{why}, so “{Fund.every.get(pk=fund_id)}” cannot have “{name}”. Nothing was saved."
            )


def write_labels(*, changeset: Changeset, decisions: Iterable[Decision]) -> int:
    """Save a new changeset with the decisions that are allowed, and return their number."""
    changeset.save()
    try:
        stage_labels(changeset=changeset, decisions=decisions)
        return publish_labels(changeset=changeset)
    finally:
        discard_labels(changeset=changeset)


def stage_labels(*, changeset: Changeset, decisions: Iterable[Decision]) -> None:
    """Write events unseen, at most one per label.

    A decision is left out if it is stale, or would replace a label from a stronger source.
    """
    taxonomies = Taxonomy.objects.in_bulk()
    for batch in batches(decisions):
        insert_rows(LabelEvent, EVENT_FIELDS, _events(changeset, batch, taxonomies))


def publish_labels(*, changeset: Changeset) -> int:
    """Make staged events current, but for labels that changed meanwhile. Returns how many."""
    with changing(Action.of(changeset)) as change:
        fund_ids = set(changeset.events.values_list("fund", flat=True).distinct())
        change.relabel(fund_ids)
        _drop_overtaken_events(changeset)
        changeset.state, changeset.at = State.PUBLISHED, timezone.now()
        staged = Changeset.objects.filter(pk=changeset.pk, state=State.STAGED)
        if not staged.update(state=changeset.state, at=changeset.at):
            raise Stale("These changes were applied already.")
        return publish(changeset, change, fund_ids)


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


def _events(
    changeset: Changeset, decisions: Sequence[Decision], taxonomies: Mapping[int, Taxonomy]
) -> Iterator[tuple[object, ...]]:
    labels = _current_labels({decision.fund_id for decision in decisions})
    current = {
        (fund_id, pk): _Stored(revision, category, source, merged_version)
        for fund_id, pk, revision, category, source, merged_version in labels
    }
    undoing = changeset.kind == Kind.UNDO
    grounds_of = {}
    if not undoing and (copied := [d.copies for d in decisions if d.copies]):
        events = LabelEvent.every.filter(pk__in=copied).values_list(
            "pk", *GROUNDS, of_decision(event="")
        )
        grounds_of = {pk: grounds for pk, *grounds in events}
    nothing, changeset_id = _Stored(), changeset.pk
    # An import gives a few hundred different answers to many thousands of funds.
    answer = cache(lambda pk, said, source, stored: _answer(taxonomies[pk], said, source, stored))
    for fund_id, pk, said, seen, source, suggested, reason, passage, document, copies in decisions:
        stored, source = current.get((fund_id, pk), nothing), str(source)
        if stored.revision != seen or not (undoing or may_replace(stored.source, source)):
            continue
        key, merged_version = (
            (said, None) if undoing or copies else answer(pk, said, source, stored)
        )
        yield (
            *(changeset_id, fund_id, pk, seen + 1, stored.category, stored.source),
            *(key, source if key or source == Source.PERSON else ""),
            *(suggested, copies if undoing else None),
            *grounds_of.get(copies, (reason, passage, document, merged_version, None)),
        )


def _answer(taxonomy: Taxonomy, said: str, source: str, stored: _Stored) -> tuple[str, int | None]:
    """The key to store, and the taxonomy's version if a merge kept the answer from being exact."""
    rules = taxonomy.rules
    if not is_merged_name(rules, said):
        return said, None
    # The model's class from before the merge was never chosen by anyone, so a person's replaces it.
    if stored.source == Source.MODEL and source != Source.MODEL:
        return said, taxonomy.version
    kept = kept_key(rules, said, stored.category)
    return kept, stored.merged_version if kept == stored.category else taxonomy.version


def _drop_overtaken_events(changeset: Changeset) -> None:
    """Leave out the staged events whose label someone else has changed since they were staged."""
    newer = Label.objects.filter(
        fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), revision__gte=OuterRef("revision")
    )
    changeset.events.filter(Exists(newer), changeset__state=State.STAGED).delete()


@compiled_once
def _current_labels(fund_ids: Parameter) -> QuerySet[Any]:
    return Label.objects.filter(fund__in=fund_ids).values_list(
        "fund", "taxonomy", "revision", "category", "source", "event__merged_version"
    )
