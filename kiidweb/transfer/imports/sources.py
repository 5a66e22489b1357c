"""Read an import's sheets and PDFs as records."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from kiidweb.core.errors import Refused
from kiidweb.core.storage import fetch_folder
from kiidweb.readers.pdf.batch import SUFFIXES
from kiidweb.readers.sheets.mapping import HEADINGS, Mapping, guess_mapping, unused_columns
from kiidweb.readers.sheets.mending import mend
from kiidweb.readers.sheets.reading import load_table
from kiidweb.readers.sheets.records import Record, read_records
from kiidweb.readers.sheets.table import Rejection, Table
from kiidweb.readers.sheets.workbook import SeveralSheets
from kiidweb.taxonomy.selectors import visible_taxonomies
from kiidweb.transfer.imports.pdfs import pdf_records
from kiidweb.transfer.models import Import

Report = Callable[[float, str], None]

DOCUMENTS_SHOWN = 50

_EXTRACTS = TypeAdapter(tuple[list[Record], list[Rejection]])


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_contents(batch: Import, report: Report) -> Contents:
    folder = fetch_folder(batch.upload)
    files = [(folder / str(index), name) for index, name in enumerate(batch.files)]
    pdfs = [(path, name) for path, name in files if name.lower().endswith(SUFFIXES)]
    sheets = [(path, name) for path, name in files if not name.lower().endswith(SUFFIXES)]
    contents = Contents()
    for done, (path, name) in enumerate(sheets):
        report(done / len(files), f"Reading {name}")
        try:
            _add_sheet(contents, batch, path, name, alone=len(files) == 1)
        except Refused as refusal:
            raise Refused(f"{name}: {refusal}") from refusal
    if pdfs:
        records, rejections = _extracts(batch, pdfs, report)
        kind = Mapping(**batch.chosen).text_kind
        contents.records += [replace(r, texts={kind: r.texts["policy"]}) for r in records]
        contents.rejections += rejections
    return contents


def _add_sheet(contents: Contents, batch: Import, path: Path, name: str, *, alone: bool) -> None:
    chosen = Mapping(**batch.chosen)
    try:
        table = load_table(
            path, name=name, expected=[*HEADINGS, *chosen.columns], sheet=batch.sheet
        )
    except SeveralSheets as choice:
        _show(batch, sheets=choice.names)
        raise
    mapping = guess_mapping(table, chosen, [taxonomy.name for taxonomy in visible_taxonomies()])
    if alone:
        # Shown even if the mapping is then refused, since that is when it has to be changed.
        _show(batch, sheets=table.sheets, columns=_samples(table), mapping=asdict(mapping))
    records, rejections = read_records(table, mapping, "" if alone else name)
    contents.records += records
    contents.rejections += rejections
    contents.label_columns += mapping.labels or ()
    notes = list(table.notes)
    if unused := unused_columns(table, mapping):
        notes.append(f"Columns left out: {', '.join(unused)}.")
    contents.notes += notes if alone else [f"{name}: {note}" for note in notes]


def _samples(table: Table) -> list[tuple[str, list[str]]]:
    top = [row.cells for row in table.rows[:200]]
    return [
        (heading, list(dict.fromkeys(mend(row[index][:200]) for row in top if row[index]))[:4])
        for index, heading in enumerate(table.header)
    ]


def _show(batch: Import, **layout: object) -> None:
    batch.layout = layout
    batch.save(update_fields=["layout"])


def _extracts(
    batch: Import, pdfs: list[tuple[Path, str]], report: Report
) -> tuple[list[Record], list[Rejection]]:
    if not batch.extracts:
        records, rejections = pdf_records(pdfs, report, keep=True)
        batch.extracts = _EXTRACTS.dump_json((records, rejections)).decode()
        batch.originals = sorted({record.original for record in records})
        documents = {record.file: record for record in records}.values()
        batch.layout["documents"] = [
            {
                "file": r.file,
                "id": r.id,
                "name": r.name,
                "house": r.house,
                "policy": r.texts["policy"][:300],
            }
            for r in islice(documents, DOCUMENTS_SHOWN)
        ]
        batch.save(update_fields=["extracts", "originals", "layout"])
    return _EXTRACTS.validate_json(batch.extracts)
