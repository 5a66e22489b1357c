"""Clearing the labels that must not pass for an answer once their taxonomy applies again.

While a taxonomy did not apply, its label could only repeat "Not applicable" or be an old guess of
the model's. The taxonomy can come to apply through another label, or through a fact that a rule
reads.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import F, Q

from kiidweb.core.bulk import among, batches
from kiidweb.corpus.actions import Action
from kiidweb.corpus.deciding import NOTHING_STORED, Stored
from kiidweb.corpus.derivation import Outcomes
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.models import Cause, Changeset, Label, LabelEvent, Source, Status
from kiidweb.corpus.selectors.outcomes import outcomes_of
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.current_labels import make_current

Kind = Changeset.Kind
ASKED_AGAIN = "This taxonomy now applies to the fund, so it is asked again."
DISPLACED = "This label does not fit the category that was picked."


def clear_stale_labels(changeset: Changeset, reader: Reader) -> None:
    """Have the changeset clear the labels that it makes stale, so that one undo covers both."""
    if not (reader.has_conditions or reader.has_categories):
        return
    ruling = [pk for pk, reach in reader.reach.items() if len(reach) > 1]
    unchanged: list[F | str] = [F("category")]
    if not (reader.has_tables or any(map(reader.above, ruling))):
        # A first answer only rules taxonomies out, unless one of those rules another in turn.
        unchanged.append("")
    changed = Q(taxonomy__in=ruling if reader.has_conditions else []) & ~Q(previous__in=unchanged)
    categories = [reader.ids[key] for key in reader.scheme.category_tables]
    picks = changeset.kind != Kind.MERGE
    changed |= Q(taxonomy__in=categories if picks else [], source=Source.PERSON)
    for batch in batches(set(changeset.events.filter(changed).values_list("fund", flat=True))):
        given: dict[int, dict[int, Stored]] = defaultdict(dict)
        events = changeset.events.filter(fund__in=among(batch))
        for fund_id, pk, key, source in events.values_list(
            "fund", "taxonomy", "category", "source"
        ):
            given[fund_id][pk] = Stored(key, source)
        reasons: dict[tuple[int, int], str] = {}
        for fund_id, fund in reader.inputs_of(batch).items():
            stale = reader.stale_answers(fund, given[fund_id]) if fund.labels else ()
            displaced = reader.displaced_classes(fund, given[fund_id]) if picks else ()
            reasons |= {(fund_id, pk): ASKED_AGAIN for pk in stale}
            reasons |= {(fund_id, pk): DISPLACED for pk in displaced}
        labels = Label.objects.filter(fund__in=among({fund_id for fund_id, _ in reasons}))
        LabelEvent.every.bulk_create(
            _clearing(changeset, label, reason)
            for label in labels
            if (reason := reasons.get((label.fund_id, label.taxonomy_id)))
        )


@dataclass
class StaleLabels:
    """The labels that one action makes stale by changing what a rule gives.

    The facts from before the action are gone by now, so the stored outcomes say what applied.
    """

    action: Action
    changesets: Collection[int]
    """The ids of the action's own changesets. A label that it has just given is not stale."""

    def without(self, reader: Reader, funds: Mapping[int, FundInputs]) -> dict[int, FundInputs]:
        """Return the funds as they would be without their stale labels. Nothing is written."""
        return {**funds, **_without(funds, self._find(reader, funds))}

    def clear(self, reader: Reader, funds: dict[int, FundInputs]) -> None:
        """Clear the stale labels, in the database and in `funds`."""
        if labels := self._find(reader, funds):
            changeset = Changeset.objects.create(
                kind=Kind.RULE, by=self.action.by, state=Changeset.State.PUBLISHED
            )
            events = [_clearing(changeset, label, ASKED_AGAIN) for label in labels]
            LabelEvent.every.bulk_create(events, batch_size=500)
            make_current(changeset)
            funds |= _without(funds, labels)

    def _find(self, reader: Reader, funds: Mapping[int, FundInputs]) -> list[Label]:
        # An undo puts back what was there, and an edit of the methodology rewrites no label.
        leaves_labels = self.action.is_undo or self.action.cause == Cause.TAXONOMY
        if leaves_labels or not (reader.has_rules and reader.has_conditions):
            return []
        labelled = {fund_id: fund for fund_id, fund in funds.items() if fund.labels}
        stored = outcomes_of(row.id for fund in labelled.values() for row in fund.share_classes)
        stale = {
            (fund_id, pk)
            for fund_id, fund in labelled.items()
            for pk in _applying_again(reader, fund, stored)
        }
        if not stale:
            return []
        labels = Label.objects.filter(fund__in=among({fund_id for fund_id, _ in stale}))
        if self.action.is_automatic:
            labels = labels.filter(source=Source.MODEL)
        older = labels.exclude(changeset__in=self.changesets)
        return [label for label in older if (label.fund_id, label.taxonomy_id) in stale]


def _applying_again(
    reader: Reader, fund: FundInputs, stored: Mapping[int, Outcomes]
) -> Iterator[int]:
    """Yield the labelled taxonomies that applied to none of a fund's share classes, and now do."""
    before = [stored[row.id] for row in fund.share_classes]
    for pk, key, _ in fund.labels:
        if (
            {own[pk].status for own in before if pk in own} == {Status.RULED_OUT}
            and pk in reader.by_id
            and reader.by_id[pk].rules.resolve(key)
            and reader.read_fund(fund)[pk].applies is not False
        ):
            yield pk


def _without(funds: Mapping[int, FundInputs], labels: Collection[Label]) -> dict[int, FundInputs]:
    """Return the funds that have these labels, without them."""
    cleared: dict[int, dict[int, Stored]] = defaultdict(dict)
    for label in labels:
        cleared[label.fund_id][label.taxonomy_id] = NOTHING_STORED
    return {fund_id: funds[fund_id].with_labels(blanks) for fund_id, blanks in cleared.items()}


def _clearing(changeset: Changeset, label: Label, reason: str) -> LabelEvent:
    return LabelEvent(
        changeset=changeset,
        fund_id=label.fund_id,
        taxonomy_id=label.taxonomy_id,
        revision=label.revision + 1,
        previous=label.category,
        previous_source=label.source,
        reason=reason,
    )
