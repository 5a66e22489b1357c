"""Comparing stored outcomes with derived ones, and storing the difference with its causes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import QuerySet

from kiidweb.core.bulk import among, insert_rows
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.lifecycle import LIVE, Lifecycle
from kiidweb.corpus.actions import Causes
from kiidweb.corpus.derivation import NO_OUTCOME, Methodology, Outcomes
from kiidweb.corpus.explanations import Explanation, explain, explain_loss
from kiidweb.corpus.fund_inputs import FundInputs, ShareClassRow
from kiidweb.corpus.models import (
    LIFECYCLE,
    WHOLE_ROW,
    Cause,
    CauseRecord,
    CellChange,
    Fund,
    Grounds,
    Outcome,
    OutcomeValue,
)
from kiidweb.corpus.selectors.readings import Effect

DELIVERED = (Fund.State.LIVE, Fund.State.WAITING, Fund.State.CLOSED)
NAMING_CELLS = ("isin", "name", "company")
OUTCOME_FIELDS = ("share_class", "fund", "taxonomy", *OutcomeValue._fields, "cause")
CHANGE_FIELDS = ("code", "fund", "cell", "before", "after", "cause")


class StoredOutcome(NamedTuple):
    id: int
    fund: int
    cause: int
    value: OutcomeValue


class Differences:
    """What has to be written for some share classes. Nothing is written before `save`."""

    def __init__(self, methodology: Methodology, causes: Causes) -> None:
        self.methodology, self.causes = methodology, causes
        self.effects: list[Effect] = []
        """The answers that change, apart from the first ones of new share classes."""
        self.count = 0
        """How many of the compared outcomes are missing, wrong or left over."""
        self.replaced: list[int] = []
        # By their cause: its grounds, or the id of a record that exists already.
        self.outcomes: dict[Grounds | int, list[tuple[object, ...]]] = defaultdict(list)
        self.cells: dict[Grounds, list[tuple[object, ...]]] = defaultdict(list)

    def compare_outcomes(self, funds: Mapping[int, FundInputs], new: Collection[int] = ()) -> None:
        """`new` holds the ids of the share classes that the action has brought."""
        stored = _stored_outcomes(row.id for fund in funds.values() for row in fund.share_classes)
        for fund in funds.values():
            oldest = stored.get(fund.share_classes[0].id, {})
            for row, derived in self.methodology.outcomes(fund):
                own = stored.get(row.id, {})
                if row.id in new and not own:
                    self._begin(fund, row, derived, oldest)
                else:
                    for pk in own.keys() | derived.keys():
                        self._compare(fund, row, pk, own.get(pk), derived)

    def compare_rows(self, before: ShareClassRow, after: ShareClassRow) -> None:
        was_delivered, is_delivered = (row.fund_state in DELIVERED for row in (before, after))
        if was_delivered and not (is_delivered and before.code == after.code):
            self._note_row(before, Cause.REMOVED)
        elif is_delivered and not was_delivered:
            self._note_row(after, Cause.BROUGHT_BACK)
        for cell in NAMING_CELLS:
            if (old := getattr(before, cell)) != (new := getattr(after, cell)):
                self.cells[self.causes.of_action].append((after.code, after.fund, cell, old, new))
        if (old := before.lifecycle) != (new := after.lifecycle):
            cause = Cause.REOPENED if new == LIVE else Cause(Lifecycle.parse(new).status)
            grounds = self.causes.of_action._replace(cause=cause.value)
            self.cells[grounds].append((after.code, after.fund, LIFECYCLE, old, new))

    def remove(self, rows: Collection[ShareClassRow]) -> None:
        """Record that share classes are gone, as after undoing the import that brought them."""
        stored = _stored_outcomes(row.id for row in rows)
        for row in rows:
            self._note_row(row, Cause.REMOVED)
            for pk, outcome in stored.get(row.id, {}).items():
                self.replaced.append(outcome.id)
                if outcome.value.answer:
                    self.effects.append(Effect(row, pk, outcome.value, NO_OUTCOME))

    def save(self) -> None:
        new = list({each for each in (*self.outcomes, *self.cells) if isinstance(each, Grounds)})
        records = CauseRecord.objects.bulk_create(CauseRecord(**each._asdict()) for each in new)
        ids: dict[Grounds | int, int] = {each.grounds: each.pk for each in records}
        if self.replaced:
            Outcome.objects.filter(pk__in=among(self.replaced)).delete()
        outcomes = (
            (*row, pk)
            for cause, rows in self.outcomes.items()
            for pk in [ids.get(cause, cause)]
            for row in rows
        )
        insert_rows(Outcome, OUTCOME_FIELDS, outcomes)
        cells = ((*row, ids[cause]) for cause, rows in self.cells.items() for row in rows)
        insert_rows(CellChange, CHANGE_FIELDS, cells)

    def _begin(
        self,
        fund: FundInputs,
        row: ShareClassRow,
        derived: Outcomes,
        sibling: Mapping[int, StoredOutcome],
    ) -> None:
        """A share class that joins a fund has its classes for the same reasons as the fund."""
        for pk, outcome in derived.items():
            cause: Grounds | int
            if pk in sibling and _is_same_label(sibling[pk].value, outcome):
                cause = sibling[pk].cause
            else:
                cause = self._grounds(fund, row, pk, NO_OUTCOME, derived)
            self.outcomes[cause].append((row.id, row.fund, pk, *outcome))

    def _compare(
        self,
        fund: FundInputs,
        row: ShareClassRow,
        pk: int,
        stored: StoredOutcome | None,
        derived: Outcomes,
    ) -> None:
        before, after = stored.value if stored else NO_OUTCOME, derived.get(pk, NO_OUTCOME)
        if stored and (before, stored.fund) == (after, row.fund):
            return
        self.count += 1
        effect = Effect(row, pk, before, after)
        grounds = self._grounds(fund, row, pk, before, derived)
        if effect.changes_answer:
            self.effects.append(effect)
        if effect.changes_answer or before.source != after.source:
            self.cells[grounds].append(
                (row.code, row.fund, str(pk), before.category, after.category)
            )
        if stored:
            self.replaced.append(stored.id)
        if after != NO_OUTCOME:
            cause = stored.cause if stored and _is_same_decision(before, after) else grounds
            self.outcomes[cause].append((row.id, row.fund, pk, *after))

    def _grounds(
        self, fund: FundInputs, row: ShareClassRow, pk: int, before: OutcomeValue, derived: Outcomes
    ) -> Grounds:
        methodology, after = self.methodology, derived.get(pk, NO_OUTCOME)
        explanation: Explanation | None = None
        if after.by_table:
            explanation = explain(methodology, pk, fund.facts.get(row.id, {}), derived)
        elif (before.by_table or after.conflict) and pk in methodology.by_id:
            explanation = explain_loss(before, after)
        if explanation:
            return self.causes.of_table(methodology, row.fund, pk, explanation)
        return self.causes.of_outcome(methodology, row.fund, pk, before, after)

    def _note_row(self, row: ShareClassRow, cause: Cause) -> None:
        grounds = self.causes.of_action._replace(cause=cause.value)
        self.cells[grounds].append((row.code, row.fund, WHOLE_ROW, "", ""))


def _is_same_label(sibling: OutcomeValue, outcome: OutcomeValue) -> bool:
    return sibling.answer == outcome.answer and not (sibling.by_table or outcome.by_table)


def _is_same_decision(before: OutcomeValue, after: OutcomeValue) -> bool:
    """A class that was only merged or moved along still rests on the decision behind it."""
    if before.source != after.source or before.by_table != after.by_table:
        return False
    if after.by_table:
        return (before.category, before.rule) == (after.category, after.rule)
    return before.label == after.label or before.answer == after.answer


def _stored_outcomes(share_class_ids: Iterable[int]) -> dict[int, dict[int, StoredOutcome]]:
    found: dict[int, dict[int, StoredOutcome]] = defaultdict(dict)
    for share_class, taxonomy, pk, fund, cause, *value in _outcome_rows(share_class_ids):
        found[share_class][taxonomy] = StoredOutcome(pk, fund, cause, OutcomeValue._make(value))
    return found


@compiled_once
def _outcome_rows(share_class_ids: Parameter) -> QuerySet[Any]:
    return Outcome.objects.filter(share_class__in=share_class_ids).values_list(
        "share_class", "taxonomy", "pk", "fund", "cause", *OutcomeValue._fields
    )
