"""Making a changeset's staged events the current labels, with all that has to go with that."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Stale
from kiidweb.corpus.actions import STANDING_REASONS
from kiidweb.corpus.models import Changeset, Fund, Label, LabelEvent
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.changes import OpenAction
from kiidweb.corpus.services.current_labels import make_current
from kiidweb.corpus.services.proposals import follow_undo, hold_for_approval
from kiidweb.corpus.services.stale_labels import clear_stale_labels
from kiidweb.corpus.signals import labels_changed, undo_published

Kind, State = Changeset.Kind, Changeset.State

BY_HAND_OR_FILE = (Kind.REVIEW, Kind.BULK, Kind.IMPORT)


def _check_no_undo_crossed(undoing: Changeset) -> None:
    """Refuse if another undo overlapped, since each could restore what the other took back."""
    put_back = Changeset.objects.filter(pk__in=undoing.events.values("restores__changeset"))
    states = put_back.select_for_update(no_key=True).order_by("-pk").values_list("state", flat=True)
    still_current = Label.objects.filter(
        fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), event=OuterRef("pk")
    )
    left = LabelEvent.every.filter(Exists(still_current), changeset=undoing.undoes_id)
    if State.UNDONE in list(states) or left.exists():
        raise Stale("Another undo changed these labels meanwhile. Try again.")


def publish(changeset: Changeset, change: OpenAction, fund_ids: Collection[int]) -> int:
    """Make a changeset's events the current labels, and return their number.

    The caller has locked the funds, dropped any stale events and marked the changeset as published.
    """
    if changeset.undoes_id:
        standing = Changeset.objects.filter(pk=changeset.undoes_id, state=State.PUBLISHED)
        if not standing.update(state=State.UNDONE):
            raise Stale("That was undone already.")
    if (changeset.undoes or changeset).kind == Kind.REVIEW or changeset.kind in BY_HAND_OR_FILE:
        _refuse_merged_funds(fund_ids)
    hold_for_approval(changeset=changeset, change=change, fund_ids=fund_ids)
    reader = change.reader
    if changeset.kind == Kind.REVIEW and reader.has_rules:
        _note_overruled_classes(changeset, reader, fund_ids)
    if changeset.kind not in (Kind.UNDO, Kind.SPLIT):
        clear_stale_labels(changeset, change.reader_with_archived)
    published = make_current(changeset)
    change.changesets.add(changeset.pk)
    if changeset.kind not in (Kind.SPLIT, Kind.MERGE):
        _note_grounds(changeset, change)
    if changeset.undoes:
        _check_no_undo_crossed(changeset)
        follow_undo(undone=changeset.undoes)
        undo_published.send(Changeset, changeset=changeset)
    said = {"changeset": changeset, "taxonomies": reader.taxonomies}
    transaction.on_commit(lambda: labels_changed.send(Changeset, **said), robust=True)
    return published


def _refuse_merged_funds(fund_ids: Collection[int]) -> None:
    """Refuse labels on a merged fund. It has no share classes, so they would never be delivered."""
    for (name,) in _names_of_merged(fund_ids):
        raise Stale(
            f"“{name}” is now part of another fund, so nothing was saved. Make the change there."
        )


def _note_overruled_classes(
    changeset: Changeset, reader: Reader, fund_ids: Collection[int]
) -> None:
    """A person who decides against a rule that was in sight has settled that exception."""
    funds = reader.inputs_of(fund_ids)
    for pk, fund_id, taxonomy_id in changeset.events.values_list("pk", "fund", "taxonomy"):
        readings = reader.readings(funds[fund_id]) if fund_id in funds else []
        verdicts = (own[taxonomy_id].pending or own[taxonomy_id].verdict for own in readings)
        if keys := sorted({verdict.key for verdict in verdicts} - {""}):
            LabelEvent.every.filter(pk=pk).update(overrules="\n".join(["", *keys, ""]))


def _note_grounds(changeset: Changeset, change: OpenAction) -> None:
    """Record each event's reason and evidence as its cause. An undo uses the restored event's."""
    action, causes = change.action.grounds, change.causes.of_labels
    if changeset.undoes_id:
        for fund_id, pk, reason, evidence, approver in changeset.events.exclude(
            restores=None
        ).values_list(
            *("fund", "taxonomy", "restores__reason", "restores__evidence"),
            of_decision("approved_by__username", "restores__"),
        ):
            causes[fund_id, pk] = action._replace(
                why=f"{action.why} {reason}".strip(), evidence=evidence, approved_by=approver or ""
            )
        return
    for fund_id, pk, key, reason, evidence in _events_with_own_grounds(changeset.pk):
        is_withdrawn = changeset.kind == Kind.AUTO and not key
        why = reason or (STANDING_REASONS[Kind.WITHDRAW] if is_withdrawn else action.why)
        causes[fund_id, pk] = action._replace(why=why, evidence=evidence)


@compiled_once
def _names_of_merged(fund_ids: Parameter) -> QuerySet[Any]:
    return Fund.every.filter(pk__in=fund_ids, state=Fund.State.MERGED).values_list("name")[:1]


@compiled_once
def _events_with_own_grounds(changeset_id: Parameter) -> QuerySet[Any]:
    is_withdrawn = Q(changeset__kind=Kind.AUTO, category="")
    events = LabelEvent.every.filter(
        ~Q(reason="", evidence="") | is_withdrawn, changeset=changeset_id
    )
    return events.values_list("fund", "taxonomy", "category", "reason", "evidence")
