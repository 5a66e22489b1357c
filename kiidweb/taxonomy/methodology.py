"""Reading and writing a methodology sheet, which has one row per class.

A sheet can say less than a rules file, so loading one only adds and updates classes. A blank cell
changes nothing, and neither does a row for a class that has since been merged, dropped or split.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.readers.sheets.cleaning import heading_key
from kiidweb.readers.sheets.reading import read_table
from kiidweb.readers.sheets.table import Table
from kiidweb.readers.sheets.workbook import SIGNATURES, read_sheets
from kiidweb.taxonomy.classes import JOIN, MAX_CLASSES, Category
from kiidweb.taxonomy.edits import Add, known_class
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.structure import AllowSeveral, Describe, When, check_structure

HEADINGS = {
    "taxonomy": ("taxonomy", "taxonomy name", "classification", "dimension", "scheme"),
    "code": ("code", "class code", "class id", "id"),
    "parent": ("parent", "parent code", "parent class", "parent name", "parent id"),
    "name": ("name", "class", "class name", "label", "category"),
    "definition": ("definition", "description"),
    "multiple": ("multiple",),
    "applies_when": ("applies_when",),
    "otherwise": ("otherwise",),
}
CLASS_COLUMNS = ("taxonomy", "code", "parent", "name", "definition")
SETTING_COLUMNS = ("multiple", "applies_when", "otherwise")
NAME_IN = re.compile(r"(?:name|class)[\s_.:(\[-]+([a-z]{2}(?:-[a-z0-9]{2,8})?)[)\]]?", re.I)
YES, NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
MAX_ROWS = 10_000
AND = "|"
UNNAMED_TAB = re.compile(
    r"(?:sheet|feuille?|feuil|tabelle|foglio|hoja|blad|arkusz|folha) ?\d*", re.I
)
"""The default names that spreadsheets give a new tab. Such a name is not taken for a taxonomy."""


class MethodologyFile(NamedTuple):
    taxonomies: dict[str, Rules]
    """The new rules of each taxonomy in the file, by taxonomy name."""
    skipped_tabs: list[str]


@dataclass(frozen=True)
class _ClassRow:
    number: int
    cells: Mapping[str, str]
    """By the keys of HEADINGS, for the columns that the sheet has."""
    names: Mapping[str, str]
    name: str

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")


def read(content: bytes, filename: str, current: Mapping[str, Rules]) -> MethodologyFile:
    """Read a sheet into new rules. `current` has today's rules by taxonomy key."""
    tables, skipped = _tables(content, filename)
    if sum(len(table.rows) for table in tables.values()) > MAX_ROWS:
        raise Refused(f"A methodology sheet can have at most {MAX_ROWS:,} rows.")
    names: dict[str, str] = {}
    rows: dict[str, list[_ClassRow]] = {}
    for tab, table in tables.items():
        try:
            for taxonomy, row in _rows(table, tab):
                name = names.setdefault(spelling_key(taxonomy), taxonomy)
                rows.setdefault(name, []).append(row)
        except Refused as error:
            raise Refused(f"In the tab “{tab}”: {error}" if len(tables) > 1 else error) from error
    taxonomies = {
        name: _updated(current.get(spelling_key(name), Rules()), name, rows[name]) for name in rows
    }
    return MethodologyFile(taxonomies, skipped)


def write(taxonomies: Mapping[str, Rules]) -> tuple[list[str], list[list[str]]]:
    """Return a sheet's header and rows. A taxonomy's own settings go on its first row."""
    rows = []
    for name, rules in taxonomies.items():
        of_taxonomy = {
            "multiple": "yes" * rules.multiple,
            "applies_when": f" {AND} ".join(
                f"{c.taxonomy}: {f'{JOIN} '.join(c.classes)}" for c in rules.applies_when
            ),
            "otherwise": str(rules.resolve(rules.otherwise) or ""),
        }
        for category in rules.outline:
            parent = rules.parent_of(category)
            rows.append(
                {
                    "taxonomy": name,
                    "code": category.code,
                    "parent": parent.written("code") if parent else "",
                    "name": category.name,
                    "definition": category.definition,
                    **{f"name_{language}": name for language, name in category.names},
                    **(of_taxonomy if category is rules.outline[0] else {}),
                }
            )
    used = {heading for row in rows for heading, cell in row.items() if cell}
    translations = sorted(used - HEADINGS.keys())
    header = [*CLASS_COLUMNS, *translations, *(h for h in SETTING_COLUMNS if h in used)]
    return header, [[row.get(heading, "") for heading in header] for row in rows]


def _tables(content: bytes, filename: str) -> tuple[dict[str, Table], list[str]]:
    """Return the tabs that list classes, by name, and the names of the tabs that do not."""
    expected = [heading for headings in HEADINGS.values() for heading in headings]
    if content.startswith(SIGNATURES):
        tabs = read_sheets(content, set(map(heading_key, expected)))
        tables = {tab: table for tab, table in tabs.items() if table and _lists_classes(table, tab)}
        if tables:
            return tables, [tab for tab in tabs if tab not in tables]
    table = read_table(content, name=filename, expected=expected)
    if table.rejections:
        raise Refused(f"The sheet cannot be read at {table.rejections[0]}")
    return {"": table}, []


def _lists_classes(table: Table, tab: str) -> bool:
    """Whether a tab lists classes. A tab of contacts or funds may have a column “name” too."""
    found, languages = _columns(table, tab)
    mostly_ours = 2 * len({*found.values(), *languages.values()}) > len(table.header)
    telling = "taxonomy" in found or table.find("parent", "definition")
    return bool(table.rows and "name" in found and (mostly_ours or telling))


def _columns(table: Table, tab: str) -> tuple[dict[str, str], dict[str, str]]:
    """Find a table's headings: those of HEADINGS by field, and translated names by language."""
    found = {field: heading for field in HEADINGS if (heading := table.find(*HEADINGS[field]))}
    languages = {
        match[1].lower(): heading
        for heading in table.header
        if heading not in found.values() and (match := NAME_IN.fullmatch(heading))
    }
    if "name" not in found and languages:
        found["name"] = languages.get("en") or next(iter(languages.values()))
    if "name" not in found and tab and (named_as_tab := table.find(tab)):
        found["name"] = named_as_tab
    return found, languages


def _rows(table: Table, tab: str) -> Iterator[tuple[str, _ClassRow]]:
    """Yield each row with its taxonomy, which is the tab's name unless a column gives it."""
    found, languages = _columns(table, tab)
    taxonomy = "" if "taxonomy" in found or UNNAMED_TAB.fullmatch(tab) else tab
    if "name" not in found or not (taxonomy or "taxonomy" in found):
        lacking = "a tab named after each taxonomy, or a column “taxonomy”"
        raise Refused(
            f"A methodology sheet needs {lacking if 'name' in found else 'a column “name”'}, and "
            f"may have code, parent and definition. This one has: {', '.join(table.header)}."
        )
    for row in table.rows:
        own = dict(zip(table.header, (" ".join(cell.split()) for cell in row.cells), strict=True))
        cells = {field: own[heading] for field, heading in found.items()}
        # A merged cell, or a heading row, names the taxonomy once for all its rows.
        taxonomy = cells.pop("taxonomy", "") or taxonomy
        if not any(cells.values()):
            continue
        if not (taxonomy and cells["name"]):
            raise Refused(f"Row {row.number} has no {'name' if taxonomy else 'taxonomy'}.")
        names = {language: own[heading] for language, heading in languages.items()}
        yield clean_name(taxonomy), _ClassRow(row.number, cells, names, cells["name"])


def _updated(rules: Rules, taxonomy: str, rows: Sequence[_ClassRow]) -> Rules:
    if len(rows) > MAX_CLASSES:
        raise Refused(f"“{taxonomy}” has {len(rows):,} rows, and can have {MAX_CLASSES} classes.")
    rows, place = _with_unique_names(rows), ""
    seen: dict[str, int] = {}
    try:
        for row in rows:
            place = f", row {row.number}"
            rules = _with_class(rules, row, rows)
            for name in dict.fromkeys(map(spelling_key, filter(None, (row.name, row["code"])))):
                if (first := seen.setdefault(name, row.number)) != row.number:
                    raise Refused(f"Row {first} has the same name or code.")
        for row in (row for row in rows if row["parent"]):
            place = f", row {row.number}"
            rules = _with_parent(rules, row, rows)
        place = ""
        rules = _with_settings(rules, rows)
        check_structure(rules)
    except Refused as error:
        raise Refused(f"In the taxonomy “{taxonomy}”{place}: {error}") from error
    return rules


def _with_unique_names(rows: Sequence[_ClassRow]) -> list[_ClassRow]:
    """Give unique names to classes that occur under several parents, as "Other" does."""
    distinct = list({(*row.cells.values(), *row.names.values()): row for row in rows}.values())
    by_code = {row["code"]: row.name for row in distinct if row["code"]}

    def marked(rows: list[_ClassRow], marks: list[str]) -> list[_ClassRow]:
        used = Counter(spelling_key(row.name) for row in rows)
        return [
            replace(
                row,
                name=f"{row['name']} ({mark})",
                names={k: name and f"{name} ({mark})" for k, name in row.names.items()},
            )
            if mark and used[spelling_key(row.name)] > 1
            else row
            for row, mark in zip(rows, marks, strict=True)
        ]

    parents = [by_code.get(row["parent"], row["parent"]) for row in distinct]
    marks = [row["code"] if p == row.name else p for row, p in zip(distinct, parents, strict=True)]
    return marked(distinct, marks)


def _with_class(rules: Rules, row: _ClassRow, rows: Sequence[_ClassRow]) -> Rules:
    category = _existing(rules, row, rows)
    if category is None:
        rules = Add(row.name).apply(rules)
    elif not category.is_live and rules.is_key(spelling_key(row.name)):
        return rules
    former_names = map(spelling_key, category.aliases if category else ())
    return Describe(
        category.key if category else row.name,
        to=None if spelling_key(row.name) in former_names else row.name,
        definition=row["definition"] or None,
        code=row["code"] or None,
        names={language: name for language, name in row.names.items() if name},
    ).apply(rules)


def _existing(rules: Rules, row: _ClassRow, rows: Sequence[_ClassRow]) -> Category | None:
    """Find a row's class by name, or else by code. A known code with a new name is a rename."""
    if rules.is_key(spelling_key(row.name)):
        return rules.named(row.name)
    coded = rules.named(row["code"]) if row["code"] else None
    has_own_row = coded and any(rules.named(other.name) is coded for other in rows if other != row)
    return None if has_own_row else coded or rules.named(row.name)


def _with_parent(rules: Rules, row: _ClassRow, rows: Sequence[_ClassRow]) -> Rules:
    """Put a row's class under its parent.

    An unknown parent is added as a new class, unless the sheet refers to parents by code, in which
    case it is refused as a typo.
    """
    codes = {other["code"] for other in rows} - {""}
    by_code = row["parent"].isdigit() or any(other["parent"] in codes for other in rows)
    category, parent = known_class(rules, row.name), rules.named(row["parent"])
    if parent is None and by_code:
        raise Refused(f"No row has the code or name “{row['parent']}”, which is its parent.")
    if not category.is_live or (parent and category.parent == parent.key):
        return rules
    # If the parent has since been merged, use the class that it was merged into.
    name = str(rules.follow(parent.key)) if parent else row["parent"]
    return Describe(row.name, parent=name).apply(rules)


def _with_settings(rules: Rules, rows: Sequence[_ClassRow]) -> Rules:
    said = {field: next((row[field] for row in rows if row[field]), "") for field in HEADINGS}
    if said["multiple"]:
        if said["multiple"].lower() not in (*YES, *NO):
            raise Refused(f"“multiple” is yes or no, not “{said['multiple']}”.")
        rules = AllowSeveral(said["multiple"].lower() in YES).apply(rules)
    wanted = {condition.taxonomy: list(condition.classes) for condition in rules.applies_when}
    if said["applies_when"]:
        parts = [part.partition(":") for part in said["applies_when"].split(AND) if part.strip()]
        if not all(colon for _, colon, _ in parts):
            raise Refused("Write a condition as “asset: Equity; Mixed”.")
        wanted = {name: [c for c in cell.split(JOIN) if c.strip()] for name, _, cell in parts}
    return When(wanted, said["otherwise"] or rules.otherwise).apply(rules)
