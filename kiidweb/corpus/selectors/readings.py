"""What a fund's labels read as today. Merges, splits and conditions are resolved here alone.

`conditions.py` asks the same questions of the database, for filters and counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kiidweb.corpus.models import UNSTATED, Label, Source
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category, Rules
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of

RULE = "rule"
"""The source of an answer that follows from a condition. It is never stored."""


class Stored(NamedTuple):
    key: str = ""
    source: str = ""
    revision: int = 0


NOTHING_STORED = Stored()


class Reading(NamedTuple):
    """A fund in one taxonomy."""

    category: Category | None
    source: str
    """Blank where there is no answer."""
    stored: Stored
    applies: bool | None = True
    """None while a ruling answer is missing: the taxonomy is then asked, and its label counts."""
    contradiction: Category | None = None
    """The class that a person or a file gave although the taxonomy does not apply."""

    @property
    def revision(self) -> int:
        return self.stored.revision

    @property
    def unstated(self) -> bool:
        return self.stored.key == UNSTATED and self.applies is not False

    @property
    def is_split(self) -> bool:
        """Whether it reads as a class that was split, until someone chooses among the new ones."""
        return self.category is not None and not self.category.is_live

    @property
    def is_open(self) -> bool:
        return not self.source or self.is_split


class Reader:
    """Reads under the live taxonomies, or under copies that carry other rules."""

    def __init__(self, taxonomies: Sequence[Taxonomy] | None = None) -> None:
        self.taxonomies = list(live_taxonomies() if taxonomies is None else taxonomies)
        self.scheme = scheme_of(self.taxonomies)
        self.ids = {taxonomy.key: taxonomy.pk for taxonomy in self.taxonomies}
        self.has_conditions = any(self.scheme.conditions.values())
        self._columns = [(t.pk, t.key, t.rules) for t in self.taxonomies]

    def of_funds(self, fund_ids: Iterable[int]) -> dict[int, dict[int, Reading]]:
        """By fund id, then by taxonomy id, in one query."""
        fund_ids = list(fund_ids)
        stored: dict[int, dict[int, Stored]] = defaultdict(dict)
        for fund_id, taxonomy_id, *label in Label.objects.filter(fund__in=fund_ids).values_list(
            "fund", "taxonomy", "category", "source", "revision"
        ):
            stored[fund_id][taxonomy_id] = Stored._make(label)
        return {fund_id: self.read(stored[fund_id]) for fund_id in fund_ids}

    def read(self, labels: Mapping[int, Stored]) -> dict[int, Reading]:
        """One fund's labels, by taxonomy id. They need not be saved."""
        rulings = self.scheme.rulings(
            {key: labels[pk].key for pk, key, _ in self._columns if pk in labels}
        )
        return {
            pk: _reading(rules, labels.get(pk, NOTHING_STORED), rulings[key].applies)
            for pk, key, rules in self._columns
        }


def _reading(rules: Rules, stored: Stored, applies: bool | None) -> Reading:
    category = rules.resolve(stored.key)
    if applies is False:
        ruled = rules.resolve(rules.otherwise)
        contradicts = stored.source != Source.MODEL and category != ruled
        return Reading(ruled, RULE, stored, False, category if contradicts else None)
    is_answered = category is not None or stored.key == UNSTATED
    return Reading(category, stored.source if is_answered else "", stored, applies)
