"""One source on its own: the funds that it covers, its values, and its accuracy."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count

from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.autoaccept.selectors.acceptance import AcceptanceRule
from kiidweb.autoaccept.selectors.policies import policy_of
from kiidweb.autoaccept.selectors.source_records import SourceRecord
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.runs.sources.selectors import standing_answers


class SourceCoverage(NamedTuple):
    funds: int
    suggested: int
    discarded: dict[str, int]


def source_coverage(source: SuggestionSource) -> SourceCoverage:
    answers = standing_answers().filter(source=source)
    faults = Counter(dict(answers.values_list("fault").annotate(Count("pk"))))
    discarded = {fault: count for fault, count in faults.most_common() if fault}
    return SourceCoverage(faults.total(), answers.exclude(category="").count(), discarded)


class SourceValue(NamedTuple):
    value: str
    category: str
    funds: int


def values_of(source: SuggestionSource) -> list[SourceValue]:
    """Return an external source's values, each with its class key and its number of funds.

    Values that have no class yet come first.
    """
    rows = standing_answers().filter(source=source).values_list("value", "category")
    rules = source.taxonomy.rules
    found = [
        SourceValue(value, c.key if (c := rules.resolve(key)) and c.is_live else "", funds)
        for value, key, funds in rows.annotate(Count("pk"))
    ]
    return sorted(found, key=lambda row: (bool(row.category), -row.funds, row.value))


def record_of(source: SuggestionSource) -> tuple[SourceRecord, AutoAcceptPolicy]:
    """Return how often a source has been right, and the auto-accept policy that it must meet."""
    policy = policy_of(source.taxonomy)
    return SourceRecord.of(source, AcceptanceRule.of(source.taxonomy), policy.precision), policy
