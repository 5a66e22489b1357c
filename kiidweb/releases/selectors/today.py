"""The corpus as it would be delivered now."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.corpus.models import ShareClass
from kiidweb.corpus.selectors.readings import RULE, Reader, Reading
from kiidweb.corpus.selectors.releases import Row


class Delivered(NamedTuple):
    """A share class with its fund's readings, by taxonomy id."""

    code: str
    fund: int
    isin: str
    name: str
    company: str
    readings: dict[int, Reading]

    def as_released(self) -> Row:
        answers, stored, ruled = {}, {}, []
        for pk, reading in self.readings.items():
            key = reading.category.key if reading.category else ""
            if key:
                answers[str(pk)] = key
            if reading.stored.key != key:
                stored[str(pk)] = reading.stored.key
            if reading.source == RULE:
                ruled.append(str(pk))
        return Row(self.code, self.isin, self.name, self.company, self.fund, answers, stored, ruled)


def delivered(reader: Reader, share_classes: QuerySet[ShareClass]) -> Iterator[Delivered]:
    """Give it a batch at a time."""
    rows = list(share_classes.values_list("code", "fund", "isin", "name", "fund__house"))
    readings = reader.of_funds({row[1] for row in rows})
    return (Delivered(*row, readings[row[1]]) for row in rows)
