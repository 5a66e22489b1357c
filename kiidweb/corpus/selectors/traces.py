"""How rules and categories came to each fund's classes, for the desk, the pages and the API."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from kiidweb.corpus.deciding import Reading
from kiidweb.corpus.derivation import NO_OUTCOME, Methodology, Outcomes
from kiidweb.corpus.explanations import Explanation, explain, explain_rule
from kiidweb.corpus.fund_inputs import FundInputs
from kiidweb.corpus.models import Conflict
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.taxonomy.decision_tables import Facts
from kiidweb.taxonomy.rules import Category


class Trace(NamedTuple):
    """The share classes of a fund that have one class for one reason."""

    category: Category | None
    source: str
    rule: str
    why: str
    evidence: str
    conflict: str
    codes: tuple[str, ...] = ()
    """Their ids. Empty where they are all of the fund's."""

    @property
    def text(self) -> str:
        if not self.codes:
            return self.why
        return f"{', '.join(self.codes)}: {self.category or 'no class yet'}. {self.why}".strip()


def traces_of(reader: Reader, fund_ids: Collection[int]) -> dict[tuple[int, int], list[Trace]]:
    """By fund id and taxonomy id, wherever a table has a say or the share classes differ."""
    funds = reader.inputs_of(fund_ids) if reader.has_tables else {}
    return {
        (fund_id, pk): traces
        for fund_id, fund in funds.items()
        for pk, traces in traces_in(reader, fund).items()
    }


def traces_in(methodology: Methodology, fund: FundInputs) -> dict[int, list[Trace]]:
    alike: dict[int, dict[Trace, list[str]]] = defaultdict(lambda: defaultdict(list))
    every = zip(methodology.outcomes(fund), methodology.readings(fund), strict=True)
    for (row, outcomes), readings in every:
        for pk, reading in readings.items():
            said = _explained(methodology, pk, reading, fund.facts.get(row.id, {}), outcomes)
            trace = Trace(
                reading.category, reading.source, reading.verdict.rule, *said, reading.conflict
            )
            alike[pk][trace].append(row.code)
    return {
        pk: [trace._replace(codes=tuple(own[trace]) if len(own) > 1 else ()) for trace in own]
        for pk, own in alike.items()
        if len(own) > 1 or any(trace.why for trace in own)
    }


def _explained(
    methodology: Methodology, pk: int, reading: Reading, facts: Facts, outcomes: Outcomes
) -> Explanation:
    rules, verdict = methodology.by_id[pk].rules, reading.verdict
    match reading.conflict:
        case Conflict.NO_CATEGORY:
            return Explanation("No category fits these classes.")
        case Conflict.CONTRADICTION:
            other = "its classes" if reading.choices is not None else "its category"
            return Explanation(
                f"“{reading.contradiction}” does not go with {other}, so it is not delivered."
            )
        case Conflict.EXCEPTION:
            why, evidence = explain_rule(methodology, pk, verdict.rule, facts, outcomes)
            ruled = rules.name_of(verdict.key)
            return Explanation(f"This overrules a rule that gives “{ruled}”. {why}", evidence)
        case Conflict.HELD if reading.pending:
            new = f"“{rules.name_of(reading.pending.key)}”" if reading.pending.key else "no class"
            return Explanation(f"The rules now give {new}, but it keeps its last approved class.")
    if outcomes.get(pk, NO_OUTCOME).by_table:
        return explain(methodology, pk, facts, outcomes)
    return Explanation("")
