"""The decision table and a category table as sheets, which experts edit in a spreadsheet.

The `read_` functions take the current rules of every taxonomy, by name, and return the new rules of
the taxonomies that the sheet changes.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.readers.sheets.reading import read_table
from kiidweb.readers.sheets.table import UNNAMED, Table
from kiidweb.taxonomy.category_tables import class_names
from kiidweb.taxonomy.cells import BLANK, NOT
from kiidweb.taxonomy.edits import Add
from kiidweb.taxonomy.misspellings import likely_meant
from kiidweb.taxonomy.rules import MAX_CLASSES, Rules
from kiidweb.taxonomy.table_edits import SetCategory, SetRule, with_decision_table
from kiidweb.taxonomy.tables import MASTER, MAX_RULES, OF_THE_FUND, DecisionRule

FIXED_COLUMNS = ("rule", "taxonomy", "class")
Sheet = tuple[list[str], list[list[str]]]


class _Taxonomies:
    """The taxonomies while a sheet is read: their changed rules, or else their current ones."""

    def __init__(self, current: Mapping[str, Rules]) -> None:
        self.current, self.changed = current, dict[str, Rules]()
        self.names = {spelling_key(name): name for name in current}

    def name(self, given: str) -> str:
        """Return a taxonomy's name in its known spelling. An unknown name adds a new taxonomy."""
        key = spelling_key(given := clean_name(given))
        if key not in self.names:
            self.names[key], self.changed[given] = given, Rules()
        return self.names[key]

    def refuse_typo(self, given: str) -> None:
        """Refuse a new name that is only a letter or two away from a taxonomy's."""
        key = spelling_key(given)
        alike = [
            other for other in map(spelling_key, self.current) if abs(len(other) - len(key)) < 2
        ]
        for close in () if key in self.names else get_close_matches(key, alike, n=1, cutoff=0.8):
            raise Refused(
                f"There is no taxonomy “{given}”. Did you mean “{self.names[close]}”? "
                "If it is a new one, add it first."
            )

    def __getitem__(self, name: str) -> Rules:
        return self.changed[name] if name in self.changed else self.current[name]

    def add_classes(self, name: str, cell: str) -> None:
        for each in class_names(cell, self[name]):
            if self[name].named(each) is None:
                self._refuse_misspelt_class(name, each)
                self.changed[name] = Add(each).apply(self[name])

    def _refuse_misspelt_class(self, name: str, given: str) -> None:
        known = self.current[name].classes if name in self.current else ()
        if meant := likely_meant(known, given):
            raise Refused(
                f"“{name}” has no class “{given}”. Did you mean “{meant}”? "
                "If it is a new one, add it first."
            )


def read_decision_table(
    content: bytes, filename: str, current: Mapping[str, Rules]
) -> dict[str, Rules]:
    """Read a sheet that replaces the decision table of each taxonomy that it names.

    A new taxonomy gets the classes that the sheet names. In an existing one an unknown class is
    refused, because a typo would otherwise be delivered to clients as a new class.
    """
    table = _read(content, filename, FIXED_COLUMNS, MAX_RULES)
    fixed = [table.require(heading) for heading in FIXED_COLUMNS]
    found, rows = _Taxonomies(current), []
    for number, cells in _rows(table):
        rule, taxonomy, gives = (cells.pop(heading) for heading in fixed)
        with _in_row(number):
            if not taxonomy:
                raise Refused("The column “taxonomy” is blank.")
            found.refuse_typo(taxonomy)
            name = found.name(taxonomy)
            if name not in current and gives and spelling_key(gives) != MASTER:
                found.add_classes(name, gives)
        rows.append((number, name, SetRule(rule, gives, cells)))
    tables: dict[str, list[DecisionRule]] = defaultdict(list)
    for number, name, edit in rows:
        with _in_row(number):
            _add_classes_of_new_taxonomies(found, edit.when)
            is_empty = not (edit.name or edit.gives or any(edit.when.values()))
            tables[name] += [] if is_empty else [edit.rule(found[name])]
    return found.changed | {name: with_decision_table(found[name], tables[name]) for name in tables}


def read_category_table(
    content: bytes, filename: str, current: Mapping[str, Rules], taxonomy: str
) -> dict[str, Rules]:
    """Read a sheet that replaces a category table, adding any new taxonomy or class in it."""
    table = _read(content, filename, [taxonomy, "category", *current], 4 * MAX_CLASSES)
    found, rows = _Taxonomies(current), []
    name = found.name(taxonomy)
    first, *others = table.header
    columns = {heading: found.name(heading) for heading in others if any(table.column(heading))}
    if not columns or name in columns.values():
        raise Refused(
            f"A category table has the classes of “{name}” in its first column, and then a column "
            "for each taxonomy that they depend on."
        )
    for number, cells in _rows(table):
        with _in_row(number):
            if not cells[first]:
                raise Refused("The first column, which names the category, is blank.")
            if found[name].named(cells[first]) is None:
                found.changed[name] = Add(cells[first]).apply(found[name])
            for heading, column in columns.items():
                found.add_classes(column, cells[heading])
            stands_for = {column: cells[heading] for heading, column in columns.items()}
            rows.append(SetCategory(cells[first], stands_for).row(found[name]))
    return found.changed | {name: replace(found[name], category_table=tuple(dict.fromkeys(rows)))}


def write_decision_table(taxonomies: Mapping[str, Rules]) -> Sheet:
    every = [(name, rule) for name, rules in taxonomies.items() for rule in rules.decision_table]
    headings = {spelling_key(h): h for _, rule in every for h, _ in rule.cells}
    rows = []
    for name, rule in every:
        cells = {spelling_key(heading): cell for heading, cell in rule.cells}
        gives = taxonomies[name].name_of(rule.gives)
        rows.append([rule.name, name, gives, *(cells.get(key, "") for key in headings)])
    return [*FIXED_COLUMNS, *headings.values()], rows


def write_category_table(taxonomy: str, taxonomies: Mapping[str, Rules]) -> Sheet:
    rules = taxonomies[taxonomy]
    columns = [name for name in taxonomies if spelling_key(name) in rules.category_columns]
    rows = []
    for row in rules.category_table:
        cells = {spelling_key(heading): cell for heading, cell in row.cells}
        rows.append(
            [rules.name_of(row.category), *(cells.get(spelling_key(c), "") for c in columns)]
        )
    return [taxonomy, *columns], rows


def _add_classes_of_new_taxonomies(found: _Taxonomies, cells: Mapping[str, str]) -> None:
    for heading, cell in cells.items():
        name = found.names.get(key := spelling_key(heading))
        if name and name not in found.current and key not in OF_THE_FUND:
            for choice in class_names(cell.removeprefix(NOT), found[name]):
                if choice != BLANK and "*" not in choice:
                    found.add_classes(name, choice)


def _read(content: bytes, filename: str, expected: list[str] | tuple[str, ...], most: int) -> Table:
    table = read_table(content, name=filename, expected=expected)
    if table.rejections:
        raise Refused(f"The sheet cannot be read at {table.rejections[0]}")
    if not 0 < len(table.rows) <= most:
        raise Refused(f"The sheet has {len(table.rows):,} rows, and needs from 1 to {most:,}.")
    if any(h.startswith(UNNAMED) and any(table.column(h)) for h in table.header[1:]):
        raise Refused("A column has filled cells, but no heading.")
    return table


def _rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    for row in table.rows:
        yield row.number, dict(zip(table.header, row.cells, strict=True))


@contextmanager
def _in_row(number: int) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise Refused(f"Row {number}: {error}") from error
