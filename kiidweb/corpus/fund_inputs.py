"""What a fund's outcomes are derived from, as plain values."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.deciding import Stored
from kiidweb.taxonomy.decision_tables import Facts, RuleMatch


class ShareClassRow(NamedTuple):
    """The cells of a share class that are delivered beside its classes."""

    id: int
    fund: int
    code: str
    isin: str
    name: str
    company: str
    fund_state: str
    lifecycle: str = LIVE


class FundLabel(NamedTuple):
    taxonomy_id: int
    key: str
    source: str


Labels = tuple[FundLabel, ...]
"""A fund's labels, sorted so that funds with the same labels can share a cached result."""


class FundInputs(NamedTuple):
    """All that a fund's outcomes depend on, apart from the methodology."""

    share_classes: Sequence[ShareClassRow]
    labels: Labels
    # The other fields are by share class id, and are loaded only if the methodology has rules.
    facts: Mapping[int, Facts] = MappingProxyType({})
    masters: Mapping[int, "Master"] = MappingProxyType({})
    holds: Mapping[int, Mapping[int, RuleMatch]] = MappingProxyType({})
    """By taxonomy id, the rule's old class that is kept although the rules now give another."""

    def with_labels(self, given: Mapping[int, Stored]) -> "FundInputs":
        """Return a copy in which these labels, by taxonomy id, replace the fund's own."""
        kept = (label for label in self.labels if label.taxonomy_id not in given)
        new = (FundLabel(pk, label.key, label.source) for pk, label in given.items())
        return self._replace(labels=tuple(sorted((*kept, *new))))

    def without_holds(self, share_class_id: int, taxonomy_ids: Collection[int]) -> "FundInputs":
        """Return a copy in which a share class follows its rules again in these taxonomies."""
        held = self.holds.get(share_class_id, {})
        left = {pk: verdict for pk, verdict in held.items() if pk not in taxonomy_ids}
        return self._replace(holds={**self.holds, share_class_id: left})


class Master(NamedTuple):
    """The share class in which a feeder invests."""

    share_class_id: int
    fund: FundInputs
