"""Taxonomies as the sheet that experts keep: a row per class.

A sheet says less than a rules file, so it adds and updates, and leaves all else as it is.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import clean_name, spelling_key
from kiidweb.readers.sheets.reading import read_table
from kiidweb.readers.sheets.table import Table
from kiidweb.taxonomy.classes import JOIN, MAX_CLASSES, Category
from kiidweb.taxonomy.edits import Add, BringBack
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
NAME_IN = re.compile(r"(?:name|class)[\s_.:(\[-]+([a-z]{2}(?:-[a-z0-9]{2,8})?)[)\]]?", re.I)
YES, NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")
MAX_ROWS = 10_000
AND = "|"


@dataclass(frozen=True)
class _Row:
    number: int
    cells: Mapping[str, str]
    """By the keys of HEADINGS, for the columns that the sheet has."""
    names: Mapping[str, str]
    name: str

    def __getitem__(self, field: str) -> str:
        return self.cells.get(field, "")


def read(content: bytes, filename: str, current: Mapping[str, Rules]) -> dict[str, Rules]:
    """By name, the rules of each taxonomy in the sheet. `current` is by taxonomy key."""
    expected = [heading for headings in HEADINGS.values() for heading in headings]
    table = read_table(content, name=filename, expected=expected)
    if table.rejections:
        raise Refused(f"The sheet cannot be read at {table.rejections[0]}")
    if len(table.rows) > MAX_ROWS:
        raise Refused(f"A methodology sheet can have at most {MAX_ROWS:,} rows.")
    names: dict[str, str] = {}
    rows: dict[str, list[_Row]] = {}
    for taxonomy, row in _rows(table):
        rows.setdefault(names.setdefault(spelling_key(taxonomy), taxonomy), []).append(row)
    return {
        name: _updated(current.get(spelling_key(name), Rules()), name, rows[name]) for name in rows
    }


def write(taxonomies: Mapping[str, Rules]) -> tuple[list[str], list[list[str]]]:
    """A header and rows. What holds for a whole taxonomy is on its first row."""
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
    always, others = list(HEADINGS)[:5], list(HEADINGS)[5:]
    header = [*always, *sorted(used - HEADINGS.keys()), *(h for h in others if h in used)]
    return header, [[row.get(heading, "") for heading in header] for row in rows]


def _rows(table: Table) -> Iterator[tuple[str, _Row]]:
    found = {field: heading for field in HEADINGS if (heading := table.find(*HEADINGS[field]))}
    languages = {
        match[1].lower(): heading
        for heading in table.header
        if heading not in found.values() and (match := NAME_IN.fullmatch(heading))
    }
    if "name" not in found and languages:
        found["name"] = languages.get("en") or next(iter(languages.values()))
    for field in ("taxonomy", "name"):
        if field not in found:
            raise Refused(
                f"A methodology sheet needs a column “{field}”, and may have code, parent and "
                f"definition. This one has: {', '.join(table.header)}."
            )
    taxonomy = ""
    for row in table.rows:
        own = dict(zip(table.header, (" ".join(cell.split()) for cell in row.cells), strict=True))
        cells = {field: own[heading] for field, heading in found.items()}
        # A merged cell, or a heading row, names the taxonomy once for all its rows.
        taxonomy = cells.pop("taxonomy") or taxonomy
        if not any(cells.values()):
            continue
        if not (taxonomy and cells["name"]):
            raise Refused(f"Row {row.number} has no {'name' if taxonomy else 'taxonomy'}.")
        names = {language: own[heading] for language, heading in languages.items()}
        yield clean_name(taxonomy), _Row(row.number, cells, names, cells["name"])


def _updated(rules: Rules, taxonomy: str, rows: Sequence[_Row]) -> Rules:
    if len(rows) > MAX_CLASSES:
        raise Refused(f"“{taxonomy}” has {len(rows):,} rows, and can have {MAX_CLASSES} classes.")
    rows, place = _told_apart(rows), ""
    seen: dict[str, int] = {}
    try:
        for row in rows:
            place = f", row {row.number}"
            rules = _with_class(rules, row, rows)
            for name in dict.fromkeys(map(spelling_key, filter(None, (row.name, row["code"])))):
                if (first := seen.setdefault(name, row.number)) != row.number:
                    raise Refused(f"Row {first} has the same name or code.")
        for row in rows if "parent" in rows[0].cells else ():
            place = f", row {row.number}"
            rules = _with_parent(rules, row, rows)
        place = ""
        rules = _with_settings(rules, rows)
        check_structure(rules)
    except Refused as error:
        raise Refused(f"In the taxonomy “{taxonomy}”{place}: {error}") from error
    return rules


def _told_apart(rows: Sequence[_Row]) -> list[_Row]:
    """A name may come under several parents, as "Other" does. A label needs one of its own."""
    distinct = list({(*row.cells.values(), *row.names.values()): row for row in rows}.values())
    by_code = {row["code"]: row.name for row in distinct if row["code"]}

    def marked(rows: list[_Row], marks: list[str]) -> list[_Row]:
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


def _with_class(rules: Rules, row: _Row, rows: Sequence[_Row]) -> Rules:
    category = _existing(rules, row, rows)
    if category is None:
        rules = Add(row.name).apply(rules)
    elif not category.is_live:
        rules = BringBack(category.key).apply(rules)
    return Describe(
        category.key if category else row.name,
        to=row.name,
        definition=row["definition"] or None,
        code=row["code"] or None,
        names={language: name for language, name in row.names.items() if name},
    ).apply(rules)


def _existing(rules: Rules, row: _Row, rows: Sequence[_Row]) -> Category | None:
    """By name or else by code, so that a known code with a new name is a rename."""
    if rules.is_key(spelling_key(row.name)):
        return rules.named(row.name)
    coded = rules.named(row["code"]) if row["code"] else None
    has_own_row = coded and any(rules.named(other.name) is coded for other in rows if other != row)
    return None if has_own_row else coded or rules.named(row.name)


def _with_parent(rules: Rules, row: _Row, rows: Sequence[_Row]) -> Rules:
    """A parent that has no row is added, unless parents go by code: then it is a slip."""
    codes = {other["code"] for other in rows} - {""}
    by_code = row["parent"].isdigit() or any(other["parent"] in codes for other in rows)
    if row["parent"] and by_code and rules.named(row["parent"]) is None:
        raise Refused(f"No row has the code or name “{row['parent']}”, which is its parent.")
    parent = rules.named(row["parent"]) or row["parent"]
    return Describe(row.name, parent=str(parent)).apply(rules)


def _with_settings(rules: Rules, rows: Sequence[_Row]) -> Rules:
    said = {field: next((r[field] for r in rows if r[field]), "") for field in rows[0].cells}
    if "multiple" in said:
        if said["multiple"].lower() not in (*YES, *NO):
            raise Refused(f"“multiple” is yes or no, not “{said['multiple']}”.")
        rules = AllowSeveral(said["multiple"].lower() in YES).apply(rules)
    if "applies_when" in said:
        parts = [part.partition(":") for part in said["applies_when"].split(AND) if part.strip()]
        if not all(colon for _, colon, _ in parts):
            raise Refused("Write a condition as “asset: Equity; Mixed”.")
        wanted = {name: [c for c in cell.split(JOIN) if c.strip()] for name, _, cell in parts}
        rules = When(wanted, said.get("otherwise", rules.otherwise)).apply(rules)
    return rules
