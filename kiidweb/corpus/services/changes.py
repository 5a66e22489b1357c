"""The one path of every change to what the firm delivers.

Whatever writes a label, a share class, a fund's name or house, a rule's input or the methodology
does so inside `changing`. When the block ends, the outcomes of the affected funds are derived
again, checked for approval, and stored with their cause, all in the block's transaction.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.core.bulk import batches, one_instant
from kiidweb.core.compiled import compiled_once
from kiidweb.corpus.actions import Action, Causes
from kiidweb.corpus.fund_inputs import ShareClassRow
from kiidweb.corpus.models import Cause, Fund, Grounds, Proposal
from kiidweb.corpus.selectors.approval import Guard
from kiidweb.corpus.selectors.previews import funds_affected
from kiidweb.corpus.selectors.readings import Reader, share_class_rows
from kiidweb.corpus.selectors.rule_inputs import masters_first
from kiidweb.corpus.services.closed_funds import update_closed
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.corpus.services.holds import Holds
from kiidweb.corpus.services.locks import lock_everything, lock_funds
from kiidweb.corpus.services.outcomes import Differences
from kiidweb.corpus.services.stale_labels import StaleLabels
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import visible_taxonomies

REBUILDING = Action(Cause.TAXONOMY, None, "The outcomes were rebuilt from the labels.")

_current: ContextVar["OpenAction | None"] = ContextVar("change", default=None)


@dataclass
class OpenAction:
    """An action that is under way, and what it has touched so far."""

    action: Action
    funds: set[int] = field(default_factory=set)
    watched: set[int] = field(default_factory=set)
    """The funds of which more than the labels may change."""
    rows_before: dict[int, ShareClassRow] = field(default_factory=dict)
    """The share classes that the watched funds had, by id."""
    changesets: set[int] = field(default_factory=set)
    """The ids of the changesets that it has published."""
    methodology_before: Reader | None = None

    @cached_property
    def taxonomies(self) -> list[Taxonomy]:
        """The live and the archived ones."""
        return _visible_taxonomies()

    @cached_property
    def reader(self) -> Reader:
        return Reader([taxonomy for taxonomy in self.taxonomies if not taxonomy.is_archived])

    @property
    def reader_with_archived(self) -> Reader:
        """An archived taxonomy can be brought back, so its stale labels must be cleared too."""
        live = self.reader
        dependents = [
            taxonomy
            for taxonomy in self.taxonomies
            if taxonomy.is_archived and taxonomy.rules.applies_when
            if set(taxonomy.rules.depends_on) <= set(live.ids)
        ]
        return Reader([*live.taxonomies, *dependents]) if dependents else live

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.action)

    @cached_property
    def causes(self) -> Causes:
        return Causes(self.action.grounds)

    def watch(self, fund_ids: Iterable[int]) -> None:
        """Call this before changing these funds' share classes, names, house or state."""
        new = set(fund_ids) - self.watched
        self.relabel(new)
        self.watched |= new
        self.rows_before = {row.id: row for row in share_class_rows(new)} | self.rows_before

    def watch_every_fund(self) -> None:
        self.watch(Fund.every.values_list("pk", flat=True))

    def relabel(self, fund_ids: Iterable[int]) -> None:
        """Call this before changing these funds' labels."""
        if new := set(fund_ids) - self.funds:
            lock_funds(new)
            self.funds |= new

    def revise_input(self, key: str, fund_ids: Iterable[int]) -> None:
        """Call this before changing these funds' text, or their values of an attribute."""
        lock_funds(())  # So that no rule which reads it can be added meanwhile.
        if key in self.reader.scheme.decision_tables.inputs:
            self.relabel(fund_ids)

    def edit_methodology(self, taxonomy_id: int, grounds: Grounds | None) -> None:
        """Call this before saving a taxonomy. With no grounds, those of the action hold."""
        self.methodology_before = self.methodology_before or Reader()
        for outdated in ("taxonomies", "reader"):
            vars(self).pop(outdated, None)
        if grounds:
            self.causes.of_edits[taxonomy_id] = grounds

    def store(self) -> None:
        if self.methodology_before:
            self.funds |= funds_affected(self.methodology_before, self.reader)
        if self.watched and update_closed(self.watched):
            request_reassignment()
        left = dict(self.rows_before)
        had_rules = bool(self.methodology_before and self.methodology_before.has_rules)
        stale = StaleLabels(self.action, self.changesets)
        has_holds = self.funds and (had_rules or self.reader.has_rules)
        holds = Holds(self.guard, stale) if has_holds else None
        for batch in (batch for group in self._masters_first() for batch in batches(group)):
            differences = Differences(self.reader, self.causes)
            funds = self.reader.inputs_of(batch)
            if holds:
                holds.settle(self.reader, funds)
            stale.clear(self.reader, funds)
            rows = [row for fund in funds.values() for row in fund.share_classes]
            new = {row.id for row in rows if row.fund in self.watched and row.id not in left}
            differences.compare_outcomes(funds, new)
            for row in rows:
                if before := left.pop(row.id, None):
                    differences.compare_rows(before, row)
            self._approve_and_save(differences)
        for gone in batches(left.values()):
            differences = Differences(self.reader, self.causes)
            differences.remove(gone)
            self._approve_and_save(differences)

        if self.watched:
            _return_proposals_of_merged_funds()

    def _masters_first(self) -> list[list[int]]:
        """The funds to derive. A feeder comes after its master, whose class may just be held."""
        if not (self.funds and self.reader.scheme.decision_tables.following_masters):
            return [sorted(self.funds)]
        groups = masters_first(self.funds, {row.isin for row in self.rows_before.values()} - {""})
        self.relabel(pk for group in groups for pk in group)
        return groups

    def _approve_and_save(self, differences: Differences) -> None:
        self.guard.refuse_unapproved(differences.effects, self.reader)
        differences.save()


@contextmanager
def changing(action: Action) -> Iterator[OpenAction]:
    """One transaction for one action. Inside another such block, it is part of that action."""
    if change := _current.get():
        yield change
        return
    token = _current.set(change := OpenAction(action))
    try:
        with transaction.atomic():
            yield change
            change.store()
    finally:
        _current.reset(token)


def outdated_outcomes() -> int:
    """How many stored outcomes differ from those that the labels give today. None should."""
    outdated = 0
    with one_instant():
        reader = Reader()
        for batch in batches(Fund.every.values_list("pk", flat=True)):
            differences = Differences(reader, Causes(REBUILDING.grounds))
            differences.compare_outcomes(reader.inputs_of(batch))
            outdated += differences.count
    return outdated


def rebuild_outcomes() -> None:
    with changing(REBUILDING) as change:
        lock_everything()
        change.watch_every_fund()


def _return_proposals_of_merged_funds() -> None:
    """An approval would change nothing that is delivered, so the author has to propose it anew."""
    of_labels = Proposal.objects.filter(state=Proposal.State.OPEN, share_class=None)
    of_labels.filter(fund__state=Fund.State.MERGED).update(
        state=Proposal.State.RETURNED,
        decided_at=timezone.now(),
        comment="The share classes of this fund now belong to another fund. Make the change there.",
    )


@compiled_once
def _visible_taxonomies() -> QuerySet[Any]:
    return visible_taxonomies()
