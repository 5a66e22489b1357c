"""Loading what outcomes are derived from, for the write service and for previews."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

from kiidweb.core.bulk import among
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.corpus.deciding import NO_CIRCUMSTANCES, NOTHING_STORED, Reading, Stored
from kiidweb.corpus.derivation import NO_OUTCOME, Methodology
from kiidweb.corpus.fund_inputs import FundInputs, FundLabel, Master, ShareClassRow
from kiidweb.corpus.models import Fund, Label, OutcomeValue, ShareClass
from kiidweb.corpus.selectors.rule_inputs import (
    MASTER_DEPTH,
    facts_of,
    holds,
    share_classes_by_isin,
)
from kiidweb.taxonomy.decision_tables import Facts, RuleMatch
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.taxonomy.tables import MASTER_ISIN


class Reader(Methodology):
    """Reads funds under the live taxonomies, or under copies that carry other rules."""

    def __init__(self, taxonomies: Sequence[Taxonomy] | None = None) -> None:
        super().__init__(_live_taxonomies() if taxonomies is None else taxonomies)

    def inputs_of(self, fund_ids: Collection[int]) -> dict[int, FundInputs]:
        """Return each fund's inputs by id.

        A fund with no share class has no outcomes, and is left out.
        """
        return self._inputs_of(fund_ids, MASTER_DEPTH)

    def of_funds(
        self, fund_ids: Iterable[int], given: Mapping[int, Mapping[int, Stored]] | None = None
    ) -> dict[int, dict[int, Reading]]:
        """By fund id and taxonomy id, the reading of the share class that stands for the fund.

        `given` holds labels that are not saved, by fund id and taxonomy id, to see their effect.
        """
        stored: dict[int, dict[int, Stored]] = {fund_id: {} for fund_id in fund_ids}
        for fund_id, taxonomy_id, *label in _labels(stored):
            stored[fund_id][taxonomy_id] = Stored._make(label)
        funds = self.inputs_of(stored) if self.has_tables else {}
        found = {}
        for fund_id, labels in stored.items():
            new = given.get(fund_id, {}) if given else {}
            labels = labels | dict(new)
            if fund := funds.get(fund_id):
                readings = self.read_fund(self.after(fund, new) if new else fund)
                found[fund_id] = {
                    pk: reading._replace(stored=labels.get(pk, NOTHING_STORED))
                    for pk, reading in readings.items()
                }
            else:
                found[fund_id] = self._read(labels, NO_CIRCUMSTANCES)
        return found

    def _inputs_of(self, fund_ids: Collection[int], depth: int) -> dict[int, FundInputs]:
        share_classes, labels = defaultdict(list), defaultdict(list)
        for row in (rows := share_class_rows(fund_ids)):
            share_classes[row.fund].append(row)
        for fund_id, taxonomy_id, key, source, _ in _labels(share_classes):
            if key:
                labels[fund_id].append(FundLabel(taxonomy_id, key, source))
        of_rules = self._rule_inputs(rows, depth) if self.has_rules else ()
        return {
            pk: FundInputs(own, tuple(sorted(labels[pk])), *of_rules)
            for pk, own in share_classes.items()
        }

    def _rule_inputs(
        self, rows: Sequence[ShareClassRow], depth: int
    ) -> tuple[Mapping[int, Facts], Mapping[int, Master], Mapping[int, Mapping[int, RuleMatch]]]:
        """The last fields of `FundInputs`. The funds of one batch share them."""
        tables = self.scheme.decision_tables
        facts = facts_of(tables.inputs, rows)
        held: dict[int, dict[int, RuleMatch]] = {}
        waiting = holds().filter(share_class__in=among(facts))
        for pk, taxonomy_id, *verdict in waiting.values_list(
            "share_class", "taxonomy", "previous_rule", "previous"
        ):
            held.setdefault(pk, {})[taxonomy_id] = RuleMatch._make(verdict)
        feeders = {
            pk: own[MASTER_ISIN].text.upper()
            for pk, own in (facts.items() if depth and tables.following_masters else ())
            if MASTER_ISIN in own
        }
        known = share_classes_by_isin(set(feeders.values()) - {""})
        master_funds = {master.fund_id for master in known.values()}
        funds = self._inputs_of(master_funds, depth - 1) if known else {}
        masters = {
            pk: Master(master.share_class_id, funds[master.fund_id])
            for pk, isin in feeders.items()
            if (master := known.get(isin)) and master.fund_id in funds
        }
        return facts, masters, held

    def with_taxonomy(self, changed: Taxonomy) -> "Reader":
        return Reader([changed if each.pk == changed.pk else each for each in self.taxonomies])


class Effect(NamedTuple):
    """What a change does to one share class in one taxonomy."""

    share_class: ShareClassRow
    taxonomy_id: int
    before: OutcomeValue
    after: OutcomeValue

    @property
    def changes_answer(self) -> bool:
        return self.before.answer != self.after.answer


def share_class_rows(fund_ids: Collection[int]) -> list[ShareClassRow]:
    """The share classes of these funds, oldest first, without those that an import still stages."""
    return list(map(ShareClassRow._make, _share_classes(fund_ids)))


def effects_of(reader: Reader, fund: FundInputs, given: Mapping[int, Stored]) -> list[Effect]:
    """Every answer that would change if the fund got these labels, by taxonomy id."""
    return effects_between(reader, fund, reader.after(fund, given))


def effects_between(reader: Reader, fund: FundInputs, changed: FundInputs) -> list[Effect]:
    before, after = map(reader.outcomes, (fund, changed))
    effects = (
        Effect(share_class, pk, old.get(pk, NO_OUTCOME), new.get(pk, NO_OUTCOME))
        for (share_class, old), (_, new) in zip(before, after, strict=True)
        for pk in reader.by_id
    )
    return [effect for effect in effects if effect.changes_answer]


@compiled_once
def _share_classes(fund_ids: Parameter) -> QuerySet[Any]:
    rows = ShareClass.objects.filter(fund__in=fund_ids).exclude(fund__state=Fund.State.STAGED)
    return rows.values_list(
        "pk", "fund", "code", "isin", "name", "fund__house", "fund__state", "lifecycle"
    )


@compiled_once
def _labels(fund_ids: Parameter) -> QuerySet[Any]:
    labels = Label.objects.filter(fund__in=fund_ids)
    return labels.values_list("fund", "taxonomy", "category", "source", "revision")


@compiled_once
def _live_taxonomies() -> QuerySet[Any]:
    return live_taxonomies()
