"""The corpus as it would be delivered now."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from kiidweb.corpus.derivation import Outcomes
from kiidweb.corpus.models import ShareClass
from kiidweb.corpus.selectors.outcomes import outcomes_of
from kiidweb.corpus.selectors.releases import DeliveredRow
from kiidweb.taxonomy.models import Taxonomy


class CurrentShareClass(NamedTuple):
    """A share class with its stored outcomes."""

    code: str
    fund: int
    isin: str
    name: str
    company: str
    lifecycle: str
    document: int | None
    outcomes: Outcomes

    def as_released(self, taxonomies: Sequence[Taxonomy]) -> DeliveredRow:
        naming = self.code, self.isin, self.name, self.company
        row = DeliveredRow(*naming, self.fund, {}, {}, [], {}, self.document, self.lifecycle)
        for taxonomy in taxonomies:
            if outcome := self.outcomes.get(taxonomy.pk):
                pk = str(taxonomy.pk)
                if outcome.category:
                    row.answers[pk], row.sources[pk] = outcome.category, outcome.source
                if outcome.label != outcome.category:
                    row.stored[pk] = outcome.label
                if not outcome.applies:
                    row.ruled.append(pk)
        return row


def delivered(share_classes: QuerySet[ShareClass]) -> Iterator[CurrentShareClass]:
    """Yield these share classes with their stored outcomes. Pass one batch at a time."""
    rows = list(
        share_classes.values_list(
            "pk",
            "code",
            "fund",
            "isin",
            "name",
            "fund__house",
            "lifecycle",
            Coalesce("fund__policy", "fund__excerpt"),
        )
    )
    outcomes = outcomes_of(pk for pk, *_ in rows)
    for pk, *cells in rows:
        yield CurrentShareClass._make([*cells, outcomes[pk]])


def frozen_taxonomies(taxonomies: Iterable[Taxonomy]) -> list[list[object]]:
    """Return the value of `Release.frozen_taxonomies` for these taxonomies."""
    return [[str(t.pk), t.name, t.version, t.rules_json] for t in taxonomies]
