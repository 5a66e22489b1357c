"""Holding a rule's old class while its change waits for approval.

A fact, a text or a master's class can change at any time, and cannot wait as a label can. Where
approval guards what the rules then give, a proposal keeps the old class. That proposal is an input
of the derivation, so rebuilding the outcomes gives the same.

A closed share class keeps its last classes in the same way, by a proposal that is returned at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from django.utils import timezone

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
from kiidweb.taxonomy.decision_tables import RuleMatch

Held = dict[int, dict[int, RuleMatch]]
"""By share class id and taxonomy id."""

CLOSED = "The share class is closed, so it keeps its class."


class Holds:
    """Brings the rules' proposals up to date with one action."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard

    @cached_property
    def changeset(self) -> Changeset:
        """It carries the author and the time of the new proposals, and has no events."""
        return Changeset.objects.create(
            kind=Changeset.Kind.RULE, by=self.guard.action.by, state=Changeset.State.PUBLISHED
        )

    def settle(self, reader: Reader, funds: dict[int, FundInputs]) -> None:
        """Add, renew and withdraw proposals, and give `funds` the holds that are left."""
        ids = [row.id for fund in funds.values() for row in fund.share_classes]
        earlier = {
            (proposal.share_class_id, proposal.taxonomy_id): proposal
            for proposal in holds().filter(share_class__in=among(ids))
        }
        _release_reopened(funds, earlier.values())
        wanted, new = self._newly_held(reader, funds, ids), []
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
                    and (proposal.comment == CLOSED) == (row.lifecycle != LIVE)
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
            ended.update(state=Proposal.State.WITHDRAWN)
        Proposal.objects.bulk_create(new, batch_size=500)

    def _newly_held(self, reader: Reader, funds: dict[int, FundInputs], ids: list[int]) -> Held:
        """Return the old verdicts to keep, because of approval or a closed share class."""
        rows = (row for fund in funds.values() for row in fund.share_classes)
        is_edit = self.guard.action.cause == Cause.TAXONOMY
        closed = {row.id for row in rows if row.lifecycle != LIVE and not is_edit}
        if not (closed or any(policy.needs_approval for policy in self.guard.policies.values())):
            return {}
        stored = outcomes_of(ids)
        effects = [
            Effect(row, pk, stored[row.id].get(pk, NO_OUTCOME), derived.get(pk, NO_OUTCOME))
            for fund in funds.values()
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
        is_closed = row.lifecycle != LIVE
        return Proposal(
            state=Proposal.State.RETURNED if is_closed else Proposal.State.OPEN,
            comment=CLOSED if is_closed else "",
            decided_at=timezone.now() if is_closed else None,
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


def _release_reopened(funds: dict[int, FundInputs], proposals: Iterable[Proposal]) -> None:
    """A share class that is live again follows its rules again."""
    kept = {(each.share_class_id, each.taxonomy_id) for each in proposals if each.comment == CLOSED}
    for fund_id, fund in funds.items() if kept else ():
        for row in (row for row in fund.share_classes if row.lifecycle == LIVE):
            if ended := [pk for pk in fund.holds.get(row.id, ()) if (row.id, pk) in kept]:
                funds[fund_id] = funds[fund_id].without_holds(row.id, ended)


def _still_needed(
    reader: Reader, fund: FundInputs
) -> Iterator[tuple[ShareClassRow, int, Outcomes]]:
    """Each hold that keeps back a change, with the outcomes that there would be with no hold."""
    unheld = reader.outcomes(fund._replace(holds={}))
    for (row, held), (_, free) in zip(reader.outcomes(fund), unheld, strict=True):
        pairs = {pk: (held.get(pk, NO_OUTCOME), free.get(pk, NO_OUTCOME)) for pk in reader.by_id}
        differing = {pk for pk, (one, other) in pairs.items() if one.answer != other.answer}
        for pk in fund.holds.get(row.id, ()):
            if pairs[pk][0].rule_category != pairs[pk][1].rule_category and (
                reader.reach[pk] & differing
            ):
                yield row, pk, free
