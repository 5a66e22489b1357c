"""Holding a rule's old class while its change waits for approval.

A fact, a text or a master's class can change at any time, and cannot wait as a label can. Where
approval guards what the rules then give, a proposal keeps the old class. That proposal is an input
of the derivation, so rebuilding the outcomes gives the same.

A closed share class keeps its last classes in the same way, by a proposal in the state FROZEN.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from django.db.models import Exists, OuterRef

from kiidweb.core.bulk import among
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.derivation import NO_OUTCOME, Outcomes
from kiidweb.corpus.explanations import Explanation, explain_rule
from kiidweb.corpus.fund_inputs import FundInputs, ShareClassRow
from kiidweb.corpus.models import RULE, Cause, Changeset, Proposal
from kiidweb.corpus.selectors.approval import Guard
from kiidweb.corpus.selectors.outcomes import outcomes_of
from kiidweb.corpus.selectors.readings import Effect, Reader
from kiidweb.corpus.selectors.rule_inputs import holds
from kiidweb.corpus.services.stale_labels import StaleLabels
from kiidweb.taxonomy.decision_tables import RuleMatch

State = Proposal.State
Held = dict[int, dict[int, RuleMatch]]
"""By share class id and taxonomy id."""


class Holds:
    """Brings the rules' proposals up to date with one action."""

    def __init__(self, guard: Guard, stale: StaleLabels) -> None:
        self.guard, self.stale = guard, stale
        self.is_edit = guard.action.cause == Cause.TAXONOMY

    @cached_property
    def changeset(self) -> Changeset:
        """It carries the author and the time of the new proposals, and has no events."""
        return Changeset.objects.create(
            kind=Changeset.Kind.RULE, by=self.guard.action.by, state=Changeset.State.PUBLISHED
        )

    def settle(self, reader: Reader, funds: dict[int, FundInputs]) -> None:
        """Add, renew and withdraw proposals, and give `funds` the holds that are left."""
        if self.is_edit and self.guard.action.is_undo:
            _restore_holds(reader, funds)
        ids = [row.id for row in _share_classes(funds)]
        earlier = {
            (proposal.share_class_id, proposal.taxonomy_id): proposal
            for proposal in holds().filter(share_class__in=among(ids))
        }
        _release_reopened(funds, earlier.values())
        wanted, new = self._newly_held(reader, funds), []
        for fund_id, fund in funds.items():
            held = {
                row.id: own
                for row in fund.share_classes
                if (own := {**wanted.get(row.id, {}), **fund.holds.get(row.id, {})})
            }
            kept: Held = defaultdict(dict)
            for row, pk, free in _still_needed(reader, fund._replace(holds=held)) if held else ():
                kept[row.id][pk] = verdict = held[row.id][pk]
                proposal = earlier.get((row.id, pk))
                if (
                    proposal
                    and proposal.category == free.get(pk, NO_OUTCOME).rule_category
                    and (proposal.state == State.FROZEN) == (row.lifecycle != LIVE)
                ):
                    del earlier[row.id, pk]
                    if proposal.fund_id != fund_id:  # Its share class was merged or split off.
                        Proposal.objects.filter(pk=proposal.pk).update(fund=fund_id)
                else:
                    new.append(self._proposal(reader, fund, row, pk, verdict, free))
            if held:
                funds[fund_id] = fund._replace(holds=dict(kept))
        if earlier:
            ended = Proposal.objects.filter(pk__in=among(each.pk for each in earlier.values()))
            ended.update(state=State.WITHDRAWN, ended_by=self.changeset if self.is_edit else None)
        Proposal.objects.bulk_create(new, batch_size=500)

    def _newly_held(self, reader: Reader, funds: Mapping[int, FundInputs]) -> Held:
        """Return the old classes to keep, because of approval or a closed share class."""
        rows = () if self.is_edit else _share_classes(funds)
        closed = {row.id: row.fund for row in rows if row.lifecycle != LIVE}
        if not any(policy.needs_approval for policy in self.guard.policies.values()):
            funds = {fund_id: funds[fund_id] for fund_id in closed.values()}
        if not funds:
            return {}
        stored = outcomes_of(row.id for row in _share_classes(funds))
        effects = [
            Effect(row, pk, stored[row.id].get(pk, NO_OUTCOME), derived.get(pk, NO_OUTCOME))
            for fund in self.stale.without(reader, funds).values()
            for row, derived in reader.outcomes(fund)
            for pk in reader.by_id
        ]
        changes = [effect for effect in effects if effect.changes_answer]
        guarded = defaultdict(set)
        for effect in self.guard.guarded(self.guard.released(changes), reader):
            guarded[effect.share_class.id].add(effect.taxonomy_id)
        held: Held = defaultdict(dict)
        for row, pk, before, after in effects:
            is_kept = (row.id in closed and before.by_table) or reader.reach[pk] & guarded[row.id]
            if is_kept and before.rule_category != after.rule_category:
                held[row.id][pk] = RuleMatch(before.rule, before.rule_category)
        return held

    def _proposal(
        self,
        reader: Reader,
        fund: FundInputs,
        row: ShareClassRow,
        taxonomy_id: int,
        held: RuleMatch,
        free: Outcomes,
    ) -> Proposal:
        outcome = free.get(taxonomy_id, NO_OUTCOME)
        explanation = Explanation(f"The rule “{held.rule}” no longer matches.")
        if outcome.rule:
            explanation = explain_rule(reader, taxonomy_id, outcome.rule, fund.facts[row.id], free)
        return Proposal(
            state=State.OPEN if row.lifecycle == LIVE else State.FROZEN,
            changeset=self.changeset,
            fund_id=row.fund,
            share_class_id=row.id,
            taxonomy_id=taxonomy_id,
            source=RULE,
            previous=held.key,
            previous_rule=held.rule,
            category=outcome.rule_category,
            reason=f"{explanation.why} {self.guard.action.why}".strip(),
            evidence=explanation.evidence,
        )


def _restore_holds(reader: Reader, funds: dict[int, FundInputs]) -> None:
    """Bring back the holds that an edit of the methodology ended, now that an edit is undone.

    An undo needs no approval, so it would otherwise deliver a change that nobody has approved.
    """
    same_cell = {"share_class": OuterRef("share_class"), "taxonomy": OuterRef("taxonomy")}
    approved_since = Proposal.objects.filter(
        **same_cell, state=State.APPROVED, pk__gt=OuterRef("pk")
    )
    rows = {row.id: row for row in _share_classes(funds)}
    ended = Proposal.objects.filter(
        ~Exists(approved_since),
        share_class__in=among(rows),
        state=State.WITHDRAWN,
        ended_by__isnull=False,
    )
    for proposal in ended:
        assert proposal.share_class_id
        row, pk = rows[proposal.share_class_id], proposal.taxonomy_id
        fund = funds[row.fund]
        free = dict(reader.outcomes(fund._replace(holds={})))[row]
        if free.get(pk, NO_OUTCOME).rule_category != proposal.category:
            continue
        holds().filter(share_class=row.id, taxonomy=pk).update(state=State.WITHDRAWN)
        if row.lifecycle != LIVE:
            proposal.state = State.FROZEN
        else:
            proposal.state = State.RETURNED if proposal.decided_by_id else State.OPEN
        proposal.ended_by = None
        proposal.save(update_fields=["state", "ended_by"])
        own = {
            **fund.holds.get(row.id, {}),
            pk: RuleMatch(proposal.previous_rule, proposal.previous),
        }
        funds[row.fund] = fund._replace(holds={**fund.holds, row.id: own})


def _share_classes(funds: Mapping[int, FundInputs]) -> Iterator[ShareClassRow]:
    return (row for fund in funds.values() for row in fund.share_classes)


def _release_reopened(funds: dict[int, FundInputs], proposals: Iterable[Proposal]) -> None:
    """A share class that is live again follows its rules again."""
    frozen = {(p.share_class_id, p.taxonomy_id) for p in proposals if p.state == State.FROZEN}
    for fund_id, fund in funds.items() if frozen else ():
        for row in (row for row in fund.share_classes if row.lifecycle == LIVE):
            if ended := [pk for pk in fund.holds.get(row.id, ()) if (row.id, pk) in frozen]:
                funds[fund_id] = funds[fund_id].without_holds(row.id, ended)


def _still_needed(
    reader: Reader, fund: FundInputs
) -> Iterator[tuple[ShareClassRow, int, Outcomes]]:
    """Each hold that keeps back a change, with the outcomes that there would be with no hold."""
    unheld = reader.outcomes(fund._replace(holds={}))
    for (row, held), (_, free) in zip(reader.outcomes(fund), unheld, strict=True):
        effects = {
            pk: Effect(row, pk, held.get(pk, NO_OUTCOME), free.get(pk, NO_OUTCOME))
            for pk in reader.by_id
        }
        differing = {pk for pk, effect in effects.items() if effect.changes_answer}
        for pk in fund.holds.get(row.id, {}).keys() & effects.keys():
            rules_differ = effects[pk].before.rule_category != effects[pk].after.rule_category
            if rules_differ and reader.reach[pk] & differing:
                yield row, pk, free
