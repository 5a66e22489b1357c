"""Builds the rows of the funds that a desk loads together, with shared queries."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import Fund, Proposal
from kiidweb.corpus.selectors.documents import lost_passages
from kiidweb.corpus.selectors.proposals import open_proposals, policies, returned_proposals
from kiidweb.corpus.selectors.readings import Reader, Reading, Stored
from kiidweb.corpus.selectors.releases import released_classes
from kiidweb.desk.selectors.effects import effects_on
from kiidweb.desk.selectors.queues import AUDIT, EXPERT, MINE
from kiidweb.desk.selectors.rows import CardQuestion, stored_answer, taxonomies_json
from kiidweb.desk.services.claims import ClaimedFund
from kiidweb.review.selectors.blind_checks import open_checks, with_unchanged_label
from kiidweb.review.selectors.fresh_looks import due_a_fresh_look
from kiidweb.review.selectors.waiting import answer_of
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.selectors.ruled import fitting_suggestions
from kiidweb.runs.selectors.suggestions import suggestions_for
from kiidweb.runs.sources.selectors import other_opinions
from kiidweb.taxonomy.models import Taxonomy

Place = tuple[int, int]
"""A fund's id and a taxonomy's."""


class CardRows:
    def __init__(self, fund_ids: Collection[int]) -> None:
        self.reader = reader = Reader()
        self.taxonomies = sorted(reader.taxonomies, key=lambda t: reader.scheme.order.index(t.key))
        self.taxonomies_json = taxonomies_json(self.taxonomies)
        self.readings, self.fits = reader.of_funds(fund_ids), active_fits()
        self.funds = reader.inputs_of(fund_ids) if reader.has_tables else {}
        self.suggestions = suggestions_for(fund_ids, self.fits)
        if self.funds:
            self.suggestions = fitting_suggestions(reader, self.funds, self.suggestions)
        self.opinions = other_opinions(fund_ids, self.taxonomies)
        self.proposals: dict[Place, Proposal] = {}
        self.needs_reason: set[Place] = set()
        self.too_old: set[Place] = set()
        if by_taxonomy := policies():
            unsettled = (open_proposals() | returned_proposals()).filter(
                fund__in=fund_ids, share_class=None
            )
            for proposal in unsettled.select_related("changeset__by", "decided_by"):
                self.proposals[proposal.fund_id, proposal.taxonomy_id] = proposal
            guarded = {pk for pk, policy in by_taxonomy.items() if policy.needs_approval}
            released = released_classes(fund_ids)
            self.needs_reason = {
                (fund_id, changed)
                for fund_id, pk in released
                if pk in guarded
                for changed, reach in reader.reach.items()
                if pk in reach
            }
            self.too_old = set(
                due_a_fresh_look().filter(fund__in=fund_ids).values_list("fund", "taxonomy")
            )

    def of(self, claimed: ClaimedFund, fund: Fund) -> list[CardQuestion]:
        """A fund's rows. Each comes after the taxonomies that its conditions name."""
        readings = self.readings[fund.pk]
        blind = _asked_blind(claimed, self.reader, readings)
        doubted = {pk for pk, _ in claimed.doubts} if claimed.queue.reconfirms else set()
        if claimed.queue is MINE:
            doubted |= {pk for pk, reading in readings.items() if reading.contradiction}
        lost = {pk for _, pk in lost_passages([fund.pk])} if fund.changed_at else set()
        return [
            CardQuestion(taxonomy, Stored(revision=readings[taxonomy.pk].revision), blind=True)
            if taxonomy.pk in blind
            else self._row(fund, taxonomy, taxonomy.pk in doubted, taxonomy.pk in lost)
            for taxonomy in self.taxonomies
            if taxonomy.pk in blind or not claimed.queue.blind
        ]

    def effects(self, fund: Fund, rows: Sequence[CardQuestion]) -> dict[int, dict[str, Any]] | None:
        """What the rules make of the preselected classes. A blind card must not show that."""
        if fund.pk not in self.funds or any(row.blind for row in rows):
            return None
        guesses = {
            row.taxonomy.pk: row.preselected.key
            for row in rows
            if row.preselected and not row.label
        }
        proposed = [row.taxonomy.pk for row in rows if row.waiting]
        return effects_on(self.reader, self.funds[fund.pk], guesses=guesses, leave_out=proposed)

    def _is_alike(self, fund_id: int, taxonomy_id: int) -> bool:
        readings = self.reader.readings(self.funds[fund_id])
        return len({own[taxonomy_id].category for own in readings}) == 1

    def _row(
        self, fund: Fund, taxonomy: Taxonomy, in_doubt: bool, lost_passage: bool
    ) -> CardQuestion:
        place, rules = (fund.pk, taxonomy.pk), taxonomy.rules
        stored = stored_answer(reading := self.readings[fund.pk][taxonomy.pk])
        suggested, proposal = self.suggestions.get(place), self.proposals.get(place)
        answer = answer_of(rules, stored.key)
        believed = answer or (suggested.category if suggested else None)
        in_doubt = in_doubt or lost_passage or place in self.too_old
        if reading.by_table:
            # Confirming it makes a label, which no longer follows the rule's inputs.
            in_doubt = in_doubt and bool(reading.conflict) and self._is_alike(*place)
        return CardQuestion(
            taxonomy,
            stored,
            suggested,
            flags=rules.flags(
                f"{fund.name}\n{fund.document.text}", believed.key if believed else None
            ),
            fit=self.fits.get(taxonomy.pk),
            asks=bool(answer)
            and (proposal.state == Proposal.State.RETURNED if proposal else in_doubt),
            proposal=proposal,
            needs_reason=place in self.needs_reason,
            opinions=self.opinions.get(place, ()),
            lost_passage=lost_passage,
            in_conflict=bool(reading.conflict),
        )


def _asked_blind(claimed: ClaimedFund, reader: Reader, readings: Mapping[int, Reading]) -> set[int]:
    """The taxonomies to ask blind. No row may reveal the answer to another row of its card."""
    if claimed.queue is EXPERT:
        # The expert's answer counts in the audit.
        audits = with_unchanged_label(open_checks().filter(fund=claimed.fund_id, kind=AUDIT.key))
        audited = set(audits.values_list("taxonomy", flat=True))
        below = {pk for ruling in audited for pk in reader.reach[ruling]}
        return audited | {pk for pk in below if readings[pk].source not in BY_PEOPLE}
    checked = {pk for pk, _ in claimed.doubts if pk} if claimed.queue.blind else set()
    # A check that depends on another's answer comes on a later card, once that one is saved.
    asked = {pk for pk in checked if checked.isdisjoint(reader.above(pk))}
    if claimed.queue is AUDIT:
        # An accepted label counts in the audit only if it applies, so ask what that depends on.
        asked |= {above for pk in asked for above in reader.above(pk) if readings[above].is_open}
    return asked
