"""Turning the label events that need approval into proposals, before they become labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from kiidweb.core.bulk import among, batches, insert_rows
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.deciding import Stored
from kiidweb.corpus.models import Changeset, Fund, LabelEvent, Proposal, Source
from kiidweb.corpus.precedence import may_replace
from kiidweb.corpus.selectors.readings import Effect, effects_of
from kiidweb.corpus.services.changes import OpenAction

Kind, State = Changeset.Kind, Proposal.State
CANNOT_WAIT = (Kind.SPLIT, Kind.MERGE, Kind.UNDO)
"""Changesets of these kinds are refused as a whole if they need approval."""
UNSETTLED = Q(share_class=None) & (Q(state=State.OPEN) | Q(state=State.RETURNED, ended_by=None))
"""Proposals of labels that wait for somebody. Those of rules are kept in `holds`."""


class Event(NamedTuple):
    id: int
    fund: int
    taxonomy: int
    previous: str
    category: str
    source: str
    suggested: str
    reason: str
    evidence: str
    evidence_document: int | None


PROPOSED_FIELDS = tuple(name for name in Event._fields if name != "id")
"""What a proposal copies from the event that it replaces."""


def hold_for_approval(
    *, changeset: Changeset, change: OpenAction, fund_ids: Collection[int]
) -> None:
    """Take out of a staged changeset the events that may not become labels yet."""
    if change.guard.policies and changeset.kind not in CANNOT_WAIT:
        for batch in batches(sorted(fund_ids), 500):
            _Sorting(changeset, change, batch).hold()


def follow_undo(*, undone: Changeset) -> None:
    """Withdraw what an action proposed, and bring back the proposals that it ended."""
    answered = undone.proposals.filter(state__in=[State.APPROVED, State.RETURNED]).first()
    if answered and undone.kind == Kind.REVIEW:
        raise Stale(
            f"{answered.decided_by} has {answered.state} this since. Change the label instead."
        )
    undone.proposals.filter(state__in=[State.OPEN, State.RETURNED]).update(state=State.WITHDRAWN)
    ended = Proposal.objects.filter(ended_by=undone)
    newer = Proposal.objects.filter(
        fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), state=State.OPEN, share_class=None
    )
    to_reopen = ended.filter(~Exists(newer), changeset__state=Changeset.State.PUBLISHED)
    to_reopen.exclude(state=State.RETURNED).update(
        state=State.OPEN, decided_by=None, decided_at=None
    )
    ended.update(ended_by=None)


def end_proposals(*, ids: Collection[int], by: Changeset) -> None:
    """Withdraw those that are open. Undoing the changeset brings them back."""
    if ids:
        ended = Proposal.objects.filter(pk__in=among(ids))
        ended.filter(state=State.RETURNED).update(ended_by=by)
        ended.filter(state=State.OPEN).update(state=State.WITHDRAWN, ended_by=by)


def copy_proposals(*, source: Fund, target: Fund) -> None:
    """Share classes that are split off keep the changes that were proposed for them."""
    for proposal in Proposal.objects.filter(fund=source, state=State.OPEN, share_class=None):
        proposal.pk, proposal.fund = None, target
        proposal.save()


class _Sorting:
    """Sorts one changeset's events on some funds into labels, proposals and those to leave out."""

    def __init__(self, changeset: Changeset, change: OpenAction, fund_ids: Collection[int]) -> None:
        self.changeset, self.reader, self.guard = changeset, change.reader, change.guard
        self.funds = self.reader.inputs_of(fund_ids)
        rows = changeset.events.filter(fund__in=among(self.funds), taxonomy__in=self.reader.by_id)
        self.events = list(map(Event._make, rows.values_list(*Event._fields)))
        self.earlier: dict[int, dict[int, Proposal]] = defaultdict(dict)
        unsettled = Proposal.objects.filter(UNSETTLED, fund__in=among(fund_ids))
        for proposal in unsettled.select_related("changeset"):
            self.earlier[proposal.fund_id][proposal.taxonomy_id] = proposal

    def hold(self) -> None:
        left_out = set(filter(self._gives_way, self.events))
        changes: dict[int, dict[int, Event]] = defaultdict(dict)
        for event in self.events:
            if self._changes_label(event) and event not in left_out:
                changes[event.fund][event.taxonomy] = event
        effects = {pk: self._effects(pk, events.values()) for pk, events in changes.items()}
        released = self.guard.released([effect for own in effects.values() for effect in own])
        guarded = set(self.guard.guarded(released, self.reader))

        proposed: list[Event] = []
        for fund_id, events in changes.items():
            # Answers that rule each other wait together, or none of them does.
            for group in self.reader.linked(events):
                together = [events[pk] for pk in sorted(group)]
                reach = set().union(*(self.reader.reach[pk] for pk in group))
                cells = [effect for effect in effects[fund_id] if effect.taxonomy_id in reach]
                must_wait = not guarded.isdisjoint(cells) or any(map(self._is_disputed, together))
                if all(map(self._repeats_proposal, together)) or (
                    must_wait and self.changeset.kind == Kind.AUTO
                ):
                    left_out.update(together)
                    continue
                self._check_reason(together, [cell for cell in cells if released.get(cell)])
                proposed += together if must_wait else ()

        self._end_earlier(event for event in self.events if event not in left_out)
        standing_reason = self.guard.action.why
        explained = (event._replace(reason=event.reason or standing_reason) for event in proposed)
        copied = attrgetter(*PROPOSED_FIELDS)
        rows = ((self.changeset.pk, State.OPEN.value, *copied(event)) for event in explained)
        insert_rows(Proposal, ("changeset", "state", *PROPOSED_FIELDS), rows)
        if held := [event.id for event in (*left_out, *proposed)]:
            LabelEvent.every.filter(pk__in=among(held)).delete()

    def _effects(self, fund_id: int, events: Iterable[Event]) -> list[Effect]:
        given = {event.taxonomy: Stored(event.category, event.source) for event in events}
        return effects_of(self.reader, self.funds[fund_id], given)

    def _earlier(self, event: Event) -> Proposal | None:
        return self.earlier[event.fund].get(event.taxonomy)

    def _changes_label(self, event: Event) -> bool:
        return not self.reader.by_id[event.taxonomy].rules.same(event.previous, event.category)

    def _gives_way(self, event: Event) -> bool:
        """Neither the model nor a file displaces what a stronger source has proposed."""
        if not (earlier := self._earlier(event)):
            return False
        is_weaker = earlier.state == State.OPEN and not may_replace(earlier.source, event.source)
        return self.changeset.kind == Kind.AUTO or (is_weaker and self._changes_label(event))

    def _repeats_proposal(self, event: Event) -> bool:
        earlier, rules = self._earlier(event), self.reader.by_id[event.taxonomy].rules
        if not earlier or earlier.state != State.OPEN or event.reason:
            return False
        return earlier.source == event.source and rules.same(earlier.category, event.category)

    def _is_disputed(self, event: Event) -> bool:
        """Once a label has had a proposal, the next change of it is one too."""
        policy = self.guard.policies.get(event.taxonomy)
        return bool(self._earlier(event) and policy and policy.needs_approval)

    def _check_reason(self, events: list[Event], released: list[Effect]) -> None:
        is_by_hand = self.changeset.kind in (Kind.REVIEW, Kind.BULK)
        if is_by_hand and released and not any(event.reason.strip() for event in events):
            taxonomy, row = self.reader.by_id[released[0].taxonomy_id], released[0].share_class
            raise Refused(
                f"This changes {taxonomy} of “{row.name or row.code}”, a class that clients have "
                "received. Please give a reason."
            )

    def _end_earlier(self, events: Iterable[Event]) -> None:
        """A new decision ends the proposal on its label, and the proposals that hung on it.

        Standing by the label ends one's own proposal, and leaves a colleague's.
        """
        ids = []
        for event in events:
            earlier = self._earlier(event)
            if earlier and (
                self._changes_label(event)
                or (earlier.state == State.RETURNED and may_replace(earlier.source, event.source))
                or (
                    event.source == Source.PERSON
                    and earlier.changeset.by_id == self.changeset.by_id
                )
            ):
                rules = self.reader.by_id[event.taxonomy].rules
                is_repeated = earlier.state == State.OPEN and rules.same(
                    earlier.category, event.category
                )
                ids += [earlier.pk] if is_repeated else self._with_dependents(earlier)
        end_proposals(ids=ids, by=self.changeset)

    def _with_dependents(self, proposal: Proposal) -> list[int]:
        return [
            other.pk
            for pk, other in self.earlier[proposal.fund_id].items()
            if pk in self.reader.reach[proposal.taxonomy_id]
            and other.changeset_id == proposal.changeset_id
        ]
