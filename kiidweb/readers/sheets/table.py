"""A table of text cells, and where it starts among the rows of an untidy sheet."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from kiidweb.core.errors import Refused
from kiidweb.readers.sheets.mending import heading_key, mend, one_line

TOP_ROWS = 50
LONGEST_HEADING = 150
UNNAMED = "Unnamed column"


@dataclass(frozen=True, slots=True)
class Row:
    """`number` is the one that a spreadsheet shows beside the row."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True, slots=True)
class Rejection:
    """A row that was left out, and why. `file` matters where there are several."""

    row: int
    reason: str
    file: str = ""

    def __str__(self) -> str:
        return f"{place_of(self.file, self.row)}: {self.reason}"


def place_of(file: str, row: int | None) -> str:
    return ", ".join(filter(None, [file, f"row {row}" if row else ""]))


@dataclass(frozen=True)
class Table:
    """Every row has one cell per heading. Rows that could not be read are in `rejections`."""

    header: list[str]
    rows: list[Row]
    rejections: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)  # of a workbook, the one read coming first

    def find(self, *headings: str) -> str | None:
        """The first of these headings that the table has, as the table spells it."""
        spellings = {heading_key(own): own for own in reversed(self.header)}
        for heading in headings:
            if heading in self.header:
                return heading
            if heading_key(heading) in spellings:
                return spellings[heading_key(heading)]
        return None

    def require(self, heading: str) -> str:
        if found := self.find(heading):
            return found
        raise Refused(f"There is no column “{heading}”. The file has: {', '.join(self.header)}.")

    def column(self, heading: str) -> list[str]:
        index = self.header.index(self.require(heading))
        return [row.cells[index] for row in self.rows]


def known_headings(row: Row, expected: Collection[str]) -> int:
    """How many of the expected headings, given by their keys, this row holds."""
    keys = {heading_key(cell) for cell in row.cells if len(cell) <= LONGEST_HEADING}
    return len(keys.intersection(expected))


def find_header(rows: Sequence[Row], expected: Collection[str]) -> Row:
    """The row that names the most expected columns, or else the first as wide as a table."""
    top = rows[:TOP_ROWS]
    likeliest = max(top, key=lambda row: known_headings(row, expected))
    if known_headings(likeliest, expected) >= 2:
        return likeliest
    widest = max(row.filled for row in top)
    return next(row for row in top if 2 * row.filled > widest)


def tabulate(header: Row, body: Iterable[Row], rejections: Iterable[Rejection] = ()) -> Table:
    """Name the columns, dropping empty ones and the header's repeats in joined files."""
    if any(len(cell) > LONGEST_HEADING for cell in header.cells):
        raise Refused(
            f"Row {header.number} should name the columns, but holds a long text. "
            "Add a header row above the data."
        )
    rows = [row for row in body if row.cells != header.cells]
    kept = [
        index
        for index, heading in enumerate(header.cells)
        if heading or any(row.cells[index] for row in rows)
    ]
    headings = [one_line(mend(header.cells[index])) or f"{UNNAMED} {index + 1}" for index in kept]
    for heading, count in Counter(heading.casefold() for heading in headings).items():
        if count > 1:
            raise Refused(f"{count} columns are called “{heading}”. Rename or delete all but one.")
    if len(kept) < len(header.cells):
        rows = [Row(row.number, [row.cells[index] for index in kept]) for row in rows]
    return Table(headings, rows, sorted(rejections, key=lambda rejection: rejection.row))
