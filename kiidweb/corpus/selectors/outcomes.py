"""Reading stored outcomes, and finding funds by them.

`fund` names the field that holds the fund's id: "pk" in a query of funds, and "fund" in one of
labels or suggestions.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.core.bulk import among
from kiidweb.corpus.models import ANSWERED, NOT_APPLICABLE, Outcome, OutcomeValue, Status
from kiidweb.readers.sheets.records import UNSTATED_SOURCE
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules

NO_FUND = Q(pk__in=[])
SETTLED = (*ANSWERED, *NOT_APPLICABLE)


def fund_outcomes(taxonomy: Any) -> QuerySet[Outcome]:
    """Return the outcomes that represent their funds in a taxonomy, which may be an OuterRef."""
    return Outcome.objects.filter(taxonomy=taxonomy, for_fund=True)


def has_outcome(taxonomy: Taxonomy | OuterRef, fund: str = "pk", **conditions: Any) -> Q:
    return Q(Exists(fund_outcomes(taxonomy).filter(fund=OuterRef(fund), **conditions)))


def ruled_out(taxonomy: Taxonomy, fund: str = "pk") -> Q:
    """The funds to which the taxonomy does not apply."""
    if not taxonomy.rules.applies_when:
        return NO_FUND
    return has_outcome(taxonomy, fund, status__in=NOT_APPLICABLE)


def open_in(taxonomy: Taxonomy) -> Q:
    """For a query of funds: those that still wait for an answer."""
    return ~has_outcome(taxonomy, status__in=SETTLED)


def outcomes_of(share_class_ids: Iterable[int]) -> dict[int, dict[int, OutcomeValue]]:
    """Return outcomes by share class id, then by taxonomy id. Every id given has an entry."""
    found: dict[int, dict[int, OutcomeValue]] = defaultdict(dict)
    rows = Outcome.objects.filter(share_class__in=among(share_class_ids))
    for share_class, taxonomy, *value in rows.values_list(
        "share_class", "taxonomy", *OutcomeValue._fields
    ):
        found[share_class][taxonomy] = OutcomeValue._make(value)
    return found


def written_outcome(
    rules: Rules, outcome: OutcomeValue, level: int | None = None, names: str = ""
) -> tuple[str, str]:
    """The class and the source, as the export and the change feed write them."""
    if category := rules.resolve(outcome.category):
        return rules.roll_up(category, level).written(names), outcome.source
    return "", UNSTATED_SOURCE if outcome.status == Status.UNSTATED else outcome.source
