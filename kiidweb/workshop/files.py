"""The files that hold a methodology: a rules file in YAML, or a sheet of classes or of a table."""

import io
from collections.abc import Mapping
from pathlib import PurePath
from typing import IO, NamedTuple

from django.http import HttpResponse

from kiidweb.core import tables
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy import methodology, rulesfile, selectors, table_sheets
from kiidweb.taxonomy.rules import Rules
from kiidweb.taxonomy.scheme import Scheme
from kiidweb.workshop.selectors.rule_checks import check_headings

SHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".jsonl")
MAX_SHEET_BYTES = 10_000_000
MEDIA_TYPES = {"yaml": rulesfile.MEDIA_TYPE, **tables.MEDIA_TYPES}


class RulesFile(NamedTuple):
    content: bytes
    notes: list[str]
    """What the user should know about how a sheet was read."""


def as_rules_file(file: IO[bytes], name: str) -> RulesFile:
    """Read a rules file, or convert a sheet into one, so that both are loaded the same way."""
    if PurePath(name).suffix.lower() not in SHEETS:
        return RulesFile(file.read(rulesfile.MAX_FILE_BYTES + 1), [])
    known = {taxonomy.key: taxonomy for taxonomy in selectors.visible_taxonomies()}
    found = methodology.read(_sheet(file), name, {key: known[key].rules for key in known})
    notes = [
        f"The tab “{tab}” was left out, because it has no table of classes under a heading “name”."
        for tab in found.skipped_tabs
    ]
    return RulesFile(_written(found.taxonomies), notes)


def decision_table_file(file: IO[bytes], name: str) -> RulesFile:
    """Convert a decision table sheet into the rules file that has the same effect."""
    current = _current()
    changed = table_sheets.read_decision_table(_sheet(file), name, current)
    check_headings(Scheme(current | changed))
    notes = [
        f"The sheet does not name “{name}”, so its rules stay. To remove them all, add a row with "
        "nothing but the taxonomy."
        for name, rules in current.items()
        if rules.decision_table and name not in changed
    ]
    return RulesFile(_written(changed), notes)


def category_table_file(file: IO[bytes], name: str, taxonomy: str) -> RulesFile:
    """Convert a category table sheet into the rules file that has the same effect."""
    changed = table_sheets.read_category_table(_sheet(file), name, _current(), taxonomy)
    return RulesFile(_written(changed), [])


def decision_table() -> table_sheets.Sheet:
    return table_sheets.write_decision_table(
        selectors.scheme_of(selectors.live_taxonomies()).by_name
    )


def category_table(taxonomy: str) -> table_sheets.Sheet:
    return table_sheets.write_category_table(taxonomy, _current())


def download_sheet(sheet: table_sheets.Sheet, name: str, form: str) -> HttpResponse:
    if form not in tables.FORMATS:
        raise Refused(f"A table can be downloaded as {', '.join(tables.FORMATS)}.")
    tables.write_table(file := io.BytesIO(), form, *sheet, for_excel=True)
    headers = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return HttpResponse(file.getvalue(), MEDIA_TYPES[form], headers=headers)


def _current() -> dict[str, Rules]:
    return {taxonomy.name: taxonomy.rules for taxonomy in selectors.visible_taxonomies()}


def _sheet(file: IO[bytes]) -> bytes:
    if len(content := file.read(MAX_SHEET_BYTES + 1)) > MAX_SHEET_BYTES:
        raise Refused(f"A methodology sheet can have at most {MAX_SHEET_BYTES // 10**6} MB.")
    return content


def _written(taxonomies: Mapping[str, Rules]) -> bytes:
    archived = {each.key for each in selectors.visible_taxonomies() if each.is_archived}
    entries = [
        rulesfile.to_entry(name, rules, archived=spelling_key(name) in archived)
        for name, rules in taxonomies.items()
    ]
    return rulesfile.write(entries).encode()


def dumped(form: str) -> bytes:
    """Write every taxonomy as a sheet if `form` is a table format, or else as a rules file."""
    if form not in tables.FORMATS:
        if f".{form}" in SHEETS:
            raise Refused(f"A methodology sheet is written as xlsx, csv or jsonl, not {form}.")
        return selectors.rules_file().encode()
    scheme = selectors.scheme_of(selectors.live_taxonomies())
    taxonomies = {name: scheme.spelled_out(key) for key, name in scheme.names.items()}
    file = io.BytesIO()
    tables.write_table(file, form, *methodology.write(taxonomies))
    return file.getvalue()


def download(form: str) -> HttpResponse:
    if form not in MEDIA_TYPES:
        raise Refused(f"Taxonomies can be downloaded as {', '.join(MEDIA_TYPES)}.")
    headers = {"Content-Disposition": f'attachment; filename="taxonomies.{form}"'}
    return HttpResponse(dumped(form), MEDIA_TYPES[form], headers=headers)
