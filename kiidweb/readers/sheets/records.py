"""Turn a table's rows into records of share classes, or rejections that say why not."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name
from kiidweb.readers.language import language_code
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.mapping import Mapping, check_mapping
from kiidweb.readers.sheets.mending import mend, one_line
from kiidweb.readers.sheets.table import Rejection, Row, Table, place_of

LONGEST_ID = 200
LONGEST_NAME = 300
UNSTATED_SOURCE = "not stated"
SOURCES = ("person", "import", "model")
SPLITS = {
    "": "",
    **dict.fromkeys(["train", "training", "validation", "valid", "val", "dev"], "train"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
# What a failed formula leaves. "NA", "N/A" and "None" are classes like any other.
_FORMULA_ERRORS = frozenset(
    ["#N/A", "#N/D", "#NV", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!"]
)
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d\d+")


@dataclass(frozen=True, slots=True)
class Answer:
    """A class by name, or None where the text does not say, and who decided so."""

    name: str | None
    source: str = "import"


@dataclass(slots=True)
class Record:
    """What one source says about one share class. A blank says nothing, and clears nothing."""

    id: str
    name: str = ""
    house: str = ""
    texts: dict[str, str] = field(default_factory=dict)  # by kind of document
    labels: dict[str, Answer] = field(default_factory=dict)  # by taxonomy
    isin: str = ""
    language: str = ""
    split: str = ""
    file: str = ""
    row: int = 0
    original: str = ""  # the stored file that the texts were taken from
    page: int | None = None

    @property
    def place(self) -> str:
        return place_of(self.file, self.row)

    def rejected(self, reason: str) -> Rejection:
        return Rejection(self.row, reason, self.file)


def read_records(
    table: Table, mapping: Mapping, file: str = ""
) -> tuple[list[Record], list[Rejection]]:
    check_mapping(table, mapping)
    read = _row_reader(table, mapping, file)
    records = []
    rejections = [Rejection(broken.row, broken.reason, file) for broken in table.rejections]
    for row in table.rows:
        try:
            records.append(read(row))
        except Refused as refusal:
            rejections.append(Rejection(row.number, str(refusal), file))
    return records, rejections


def _row_reader(table: Table, mapping: Mapping, file: str) -> Callable[[Row], Record]:
    # Share classes repeat their cells, so each distinct one is mended, and kept, only once.
    text = cache(_text)
    answer = cache(_answer)
    sources = {label: table.find(f"{label}_source") for label in mapping.labels or ()}
    kinds = {"excerpt": mapping.excerpt, mapping.text_kind: mapping.text}

    def read(row: Row) -> Record:
        cells = dict(zip(table.header, row.cells, strict=True))

        def cell(heading: str | None) -> str:
            return text(cells[heading]) if heading else ""

        return Record(
            id=_join_id([one_line(cell(heading)) for heading in mapping.ids or ()]),
            name=_short(cell(mapping.name), "name", LONGEST_NAME),
            house=_short(cell(mapping.company), "house", LONGEST_NAME),
            texts={kind: found for kind, heading in kinds.items() if (found := cell(heading))},
            labels={
                label: given
                for label, source in sources.items()
                if (given := answer(cell(label), cell(source)))
            },
            isin=_isin(cell(mapping.isin)),
            language=language_code(cell(mapping.language)),
            split=_split(cell(mapping.split)),
            file=file,
            row=row.number,
        )

    return read


def _text(cell: str) -> str:
    if len(cell) > limits.CELL_CHARACTERS:
        raise Refused(f"A cell is past the limit of {limits.CELL_CHARACTERS:,} characters.")
    return "" if cell in _FORMULA_ERRORS else mend(cell)


def _short(text: str, what: str, longest: int) -> str:
    if len(text) > longest:
        raise Refused(f"The {what} is longer than {longest} characters. Are the columns shifted?")
    return one_line(text)


def _join_id(parts: list[str]) -> str:
    if not any(parts):
        raise Refused("The id is blank.")
    for part in parts:
        if _ROUNDED_NUMBER.fullmatch(part):
            raise Refused(
                f"A spreadsheet has rounded the id to {part}. "
                "Format the column as text, and enter it again."
            )
    if len(parts) > 1:
        parts = [re.sub(r"[\\|]", r"\\\g<0>", part) for part in parts]
    return _short("|".join(parts), "id", LONGEST_ID)


def _isin(cell: str) -> str:
    """Vendors write "n/a" or "-" where there is none, and that must not join two funds."""
    code = cell.upper()
    return code if re.fullmatch(r"[A-Z]{2}[A-Z0-9]{9}\d", code) else ""


def _split(cell: str) -> str:
    if cell.casefold() not in SPLITS:
        raise Refused(f"The split is “{cell[:40]}”. Write train or test, or leave it blank.")
    return SPLITS[cell.casefold()]


def _answer(name: str, source: str) -> Answer | None:
    source = source.casefold()
    if not name:
        return Answer(None, "person") if source == UNSTATED_SOURCE else None
    return Answer(clean_name(name), source if source in SOURCES else "import")
