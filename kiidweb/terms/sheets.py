"""Reading a file of terms, and finding its repeats."""

from dataclasses import dataclass, field
from typing import IO

from classifier.terms.examples import LabelledTerm
from classifier.terms.wording import term_key
from kiidweb.core.errors import Refused
from kiidweb.readers.sheets.cleaning import repair_text
from kiidweb.readers.sheets.reading import read_table
from kiidweb.readers.sheets.table import Table
from kiidweb.terms.selectors.glossary import all_concepts, concept_key
from kiidweb.terms.services.glossary import clean_phrase

TERM_HEADINGS = ("term", "terms", "phrase")
CONCEPT_HEADINGS = ("concept", "label", "hypernym", "category", "class")
MAX_BYTES = 5 * 2**20
MAX_ROWS = 10_000


@dataclass(frozen=True)
class RowNote:
    row: int
    text: str

    def __str__(self) -> str:
        return f"Row {self.row}: {self.text}"


@dataclass
class TermSheet:
    """`terms` has each term once, by row number. A term's concept is blank where none is given."""

    terms: dict[int, LabelledTerm] = field(default_factory=dict)
    repeats: list[RowNote] = field(default_factory=list)
    conflicts: list[RowNote] = field(default_factory=list)
    rejections: list[RowNote] = field(default_factory=list)


def read_sheet(file: IO[bytes], *, name: str) -> TermSheet:
    """Read a file of terms. If a term is repeated, its first row with a concept is used."""
    table = _table(file, name)
    texts = table.column(table.find(*TERM_HEADINGS) or "term")
    heading = table.find(*CONCEPT_HEADINGS)
    if heading is None and len(table.header) > 1:
        raise Refused(
            f"There is no column “concept”. The file's columns are: {', '.join(table.header)}."
        )
    labels = table.column(heading) if heading else [""] * len(texts)

    sheet = TermSheet(rejections=[RowNote(r.row, r.reason) for r in table.rejections])
    spellings = {concept_key(concept.name): concept.name for concept in all_concepts()}
    first_rows: dict[str, int] = {}
    for row, text, label in zip(table.rows, texts, labels, strict=True):
        try:
            text = clean_phrase(repair_text(text))
            label = clean_phrase(repair_text(label)) if concept_key(label) else ""
        except Refused as error:
            sheet.rejections.append(RowNote(row.number, str(error)))
            continue
        label = label and spellings.setdefault(concept_key(label), label)
        first = first_rows.setdefault(term_key(text), row.number)
        earlier = sheet.terms.setdefault(first, LabelledTerm(text, label))
        if label and earlier.concept not in ("", label):
            reason = (
                f"This row puts “{text}” under {label}, but row {first} has {earlier.concept}. The "
                "earlier row is used."
            )
            sheet.conflicts.append(RowNote(row.number, reason))
        elif first != row.number:
            sheet.terms[first] = LabelledTerm(earlier.term, earlier.concept or label)
            sheet.repeats.append(RowNote(row.number, f"“{text}” repeats row {first}."))
    return sheet


def _table(file: IO[bytes], name: str) -> Table:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refused(f"A file of terms can have at most {MAX_BYTES // 2**20} MB.")
    table = read_table(data, name=name, expected=TERM_HEADINGS + CONCEPT_HEADINGS)
    if len(table.rows) > MAX_ROWS:
        raise Refused(f"A file of terms can have at most {MAX_ROWS:,} rows. Split this one.")
    return table
