"""A fund's label and suggestions in each taxonomy, for the table, its page and the API."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from kiidweb.corpus.models import UNSTATED, Fund
from kiidweb.corpus.selectors.readings import Reader, Reading
from kiidweb.corpus.selectors.traces import Trace, traces_of
from kiidweb.runs.selectors.ruled import BLANK, ruled_suggestions
from kiidweb.runs.selectors.suggestions import Suggested
from kiidweb.runs.sources.base import Opinion
from kiidweb.runs.sources.selectors import other_opinions
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


@dataclass(frozen=True)
class Classification:
    taxonomy: Taxonomy
    reading: Reading
    suggested: Suggested | None
    opinions: Sequence[Opinion] = ()
    """The suggestions of sources other than the local model."""
    traces: Sequence[Trace] = ()
    """What rules and category tables say, for each group of share classes that they treat alike."""

    @property
    def all_classes(self) -> list[Category | None]:
        """The different classes of the fund's share classes, or an empty list if they agree."""
        classes = list(dict.fromkeys(trace.category for trace in self.traces))
        return classes if len(classes) > 1 else []

    @property
    def given(self) -> Category | None:
        """The class that the editor opens with.

        A contradicted label shows, so it can be cleared.
        """
        if self.all_classes and self.reading.by_table:
            return None
        return self.reading.contradiction or self.reading.category

    @property
    def given_key(self) -> str:
        return self.given.key if self.given else UNSTATED if self.reading.unstated else ""

    @property
    def path(self) -> tuple[Category, ...]:
        """The classes from the top level down to the fund's class."""
        category = self.reading.category
        return self.taxonomy.rules.path(category) if category else ()

    @property
    def classes(self) -> list[dict[str, object]]:
        parts = self.reading.category.parts if self.reading.category else ()
        return [
            {"name": c.name, "code": c.code, "path": self.taxonomy.rules.path(c)} for c in parts
        ]

    def rolled_up(self, level: int | None) -> Self:
        rules, reading = self.taxonomy.rules, self.reading
        if reading.category:
            reading = reading._replace(category=rules.roll_up(reading.category, level))
        suggested = self.suggested.rolled_up(rules, level) if self.suggested else None
        traces = [
            trace._replace(category=trace.category and rules.roll_up(trace.category, level))
            for trace in self.traces
        ]
        return replace(self, reading=reading, suggested=suggested, traces=traces)


def classifications_of(
    funds: Sequence[Fund], taxonomies: Sequence[Taxonomy]
) -> dict[int, list[Classification]]:
    """Return each fund's classifications, in the order of the taxonomies, by fund id."""
    reader = Reader()
    readings = reader.of_funds(fund.pk for fund in funds)
    found = ruled_suggestions(reader, readings.keys())
    suggestions = {place: found[place] for place in found if found[place].category != BLANK}
    others = other_opinions(readings.keys(), taxonomies)
    traces = traces_of(reader, readings.keys())
    return {
        pk: [
            Classification(
                t, own[t.pk], suggestions.get(place), others.get(place, ()), traces.get(place, ())
            )
            for t in taxonomies
            for place in [(pk, t.pk)]
        ]
        for pk, own in readings.items()
    }
