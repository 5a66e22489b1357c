"""The passage that the desk shows for each taxonomy: its label's, or its suggestion's."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from kiidweb.corpus.models import Fund, Label
from kiidweb.review.selectors.rows import Row
from kiidweb.runs.selectors.evidence import quotes


class Passage(NamedTuple):
    """What speaks for one class. `text` has a sentence on each line, word for word."""

    category: str
    text: str
    document: int | None
    note: str


def passages_of(fund: Fund, rows: Iterable[Row], lost: Collection[int]) -> dict[int, list[Passage]]:
    """By taxonomy id, the label's first, unless it is `lost`. A blind row has none."""
    seen = [row for row in rows if not row.blind]
    found: dict[int, list[Passage]] = {row.taxonomy.pk: [] for row in seen}
    for passages in (
        _of_labels(fund, [row for row in seen if row.taxonomy.pk not in lost]),
        _of_suggestions(fund, seen),
    ):
        for taxonomy_id, passage in passages:
            found[taxonomy_id].append(passage)
    return found


def _of_labels(fund: Fund, rows: list[Row]) -> Iterable[tuple[int, Passage]]:
    labels = {row.taxonomy.pk: row.label.key for row in rows if row.label}
    cited = Label.objects.filter(fund=fund, taxonomy__in=labels).exclude(event__evidence="")
    stored = cited.values_list("taxonomy", "event__evidence", "event__evidence_document")
    for taxonomy_id, text, document in stored:
        if text:
            is_here = all(line in fund.document.text for line in text.splitlines())
            where = fund.document.pk if is_here else document
            yield taxonomy_id, Passage(labels[taxonomy_id], text, where, "Stored with the label")


def _of_suggestions(fund: Fund, rows: list[Row]) -> Iterable[tuple[int, Passage]]:
    document = fund.document
    asked = {
        row.fit: row.suggested.category
        for row in rows
        if row.fit and row.suggested and not row.suggested.from_definition
    }
    for fit, found in quotes(fund.name, document.text, asked).items():
        text = "\n".join(found.sentences(document.text))
        note = "The fund's name decided" if found.from_name else "The model's quote"
        yield fit.taxonomy_id, Passage(asked[fit].key, text, document.pk, note)
