"""Read an import's sheets, text files and PDFs as records."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from django.db.models import Q
from pydantic import TypeAdapter

from kiidweb.core.errors import Refused
from kiidweb.core.storage import fetch_folder
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.readers.pdf.batch import SUFFIXES
from kiidweb.readers.sheets.cleaning import repair_text
from kiidweb.readers.sheets.decoding import decode
from kiidweb.readers.sheets.mapping import Mapping, added_by_export
from kiidweb.readers.sheets.reading import (
    is_plain_text,
    load_bytes,
    read_funds_table,
    zipped_sheets,
)
from kiidweb.readers.sheets.records import Record, read_records, text_record
from kiidweb.readers.sheets.repeats import in_one_language, with_annotators_agreed
from kiidweb.readers.sheets.table import Rejection, Table
from kiidweb.readers.sheets.workbook import SeveralSheets
from kiidweb.transfer.folders import has_known_suffix
from kiidweb.transfer.imports.mappings import chosen_for, mapping_for, remembered_encoding
from kiidweb.transfer.imports.pdfs import take_in
from kiidweb.transfer.imports.senders import LONGEST_SENDER, sender_of, source_of
from kiidweb.transfer.models import Import, QueuedDocument

Report = Callable[[float, str], None]

DOCUMENTS_SHOWN = 50
NAMES_SHOWN = 3

_EXTRACTS = TypeAdapter(tuple[list[Record], list[Rejection]])


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    disputes: list[Rejection] = field(default_factory=list)  # answers that annotators differ on
    passed_over: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    attribute_columns: list[str] = field(default_factory=list)
    mappings: dict[str, Mapping] = field(default_factory=dict)  # to remember, by signature
    notes: list[str] = field(default_factory=list)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)  # to show, by signature
    sheets: list[str] = field(default_factory=list)
    code_page: str = ""


def read_contents(batch: Import, report: Report) -> Contents:
    folder = fetch_folder(batch.upload)
    files = [(folder / str(index), name) for index, name in enumerate(batch.files)]
    pdfs = [(path, name) for path, name in files if name.lower().endswith(SUFFIXES)]
    contents = Contents(passed_over=list(batch.passed_over))
    alone = len(files) == 1 and not pdfs
    texts, read, unreadable = [], set(), []
    try:
        for share, name, data in _sheets(files):
            report(share, f"Reading {name}")
            read.add(name)
            try:
                if is_plain_text(data, name, Mapping(**batch.chosen).columns, batch.encoding):
                    texts.append((name, data))
                else:
                    _add_sheet(contents, batch, data, name, alone=alone)
            except Refused as refusal:
                unreadable.append(Rejection(0, str(refusal), name))
    finally:
        # Shown even if the mapping is then refused, since that is when it has to be changed.
        _show(batch, contents)
    contents.records, contents.disputes = with_annotators_agreed(contents.records)
    if contents.disputes:
        contents.notes.append(
            f"Answers left out because their annotators disagree: {len(contents.disputes):,}."
        )
    records, rejections = _extracts(batch, pdfs, report) if pdfs else ([], [])
    _add_texts(contents, batch, texts, others=len(read) - len(texts) + len(batch.originals))
    if waiting := batch.queued.count():
        contents.notes.append(
            f"Documents for an analyst to check or complete, under Documents: {waiting:,}."
        )
    kind = Mapping(**batch.chosen).text_kind
    contents.records += [replace(r, texts={kind: r.texts["policy"]}) for r in records]
    contents.rejections += unreadable
    # The PDF reader rejects everything else in a zip, including the sheets that were read above.
    for rejection in (each for each in rejections if each.file not in read):
        if has_known_suffix(rejection.file) or ".zip/" not in rejection.file.lower():
            contents.rejections.append(rejection)
        else:
            contents.passed_over.append(rejection.file)
    if unreadable and not contents.records:
        raise Refused(str(unreadable[0]))
    _show(batch, contents)
    return contents


def _sheets(files: list[tuple[Path, str]]) -> Iterator[tuple[float, str, bytes]]:
    for done, (path, name) in enumerate(files):
        if name.lower().endswith(".zip"):
            for member, data in zipped_sheets(path):
                yield done / len(files), f"{name}/{member}", data
        elif not name.lower().endswith(SUFFIXES):
            yield done / len(files), name, load_bytes(path)


def _add_sheet(contents: Contents, batch: Import, data: bytes, name: str, *, alone: bool) -> None:
    read = partial(read_funds_table, data, name, Mapping(**batch.chosen).columns, sheet=batch.sheet)
    try:
        table = read(encoding=batch.encoding)
    except SeveralSheets as choice:
        contents.sheets = choice.names
        raise
    sender = batch.source.casefold()[:LONGEST_SENDER] or sender_of(name)
    source = source_of(table.signature, sender)
    if table.code_page and not batch.encoding and (earlier := remembered_encoding(source)):
        table = read(encoding=earlier)
    contents.sheets = contents.sheets or table.sheets
    chosen = chosen_for(batch, table)
    mapping, is_remembered = mapping_for(table, chosen)
    shown = {"files": [], "columns": _samples(table), "mapping": asdict(mapping)}
    contents.tables.setdefault(table.signature, shown)["files"].append(name)
    notes = list(table.notes)
    if table.code_page:
        contents.code_page = table.code_page
        notes.append(_code_page_note(table.code_page, _accented(table, mapping)))

    records, rejections = read_records(table, mapping, "" if alone else name, source)
    if mapping.language:
        in_all, records = len(records), in_one_language(records, language_order())
        if translations := in_all - len(records):
            notes.append(
                f"Rows left out because they only translate another row: {translations:,}. The "
                "order of languages, under Documents, decides which row is read."
            )
    contents.records += records
    contents.rejections += rejections
    contents.label_columns += mapping.labels or ()
    contents.attribute_columns += mapping.keep or ()
    if chosen.text_kind == "policy" and (is_remembered or chosen != Mapping()):
        contents.mappings[table.signature] = mapping
    if is_remembered:
        notes.append(
            "The columns are read in the same way as in the last file with these headings."
        )
    if mapping.ignore:
        notes.append(f"Columns left out: {', '.join(mapping.ignore)}.")
    contents.notes += notes if alone else [f"{name}: {note}" for note in notes]


def _add_texts(
    contents: Contents, batch: Import, texts: list[tuple[str, bytes]], *, others: int
) -> None:
    """Add text files as records. Beside other files, one counts only if it is named by an id."""
    ids = {record.id for record in contents.records}
    kind = Mapping(**batch.chosen).text_kind
    garbled: dict[str, list[str]] = {}
    for name, data in texts:
        stem = PurePosixPath(name).stem
        try:
            content, code_page = decode(data, batch.encoding)
            record = text_record(stem, content, kind, name)
        except Refused as refusal:
            contents.rejections.append(Rejection(0, str(refusal), name))
            continue
        if stem.casefold() == "readme" or not (len(texts) > others or record.isin or stem in ids):
            contents.passed_over.append(name)
            continue
        contents.records.append(record)
        if code_page:
            contents.code_page = code_page
            garbled.setdefault(code_page, []).extend(w for w in content.split() if not w.isascii())
    contents.notes += [_code_page_note(*each) for each in garbled.items()]


def _accented(table: Table, mapping: Mapping) -> list[str]:
    """Return accented names or words, which show a user whether the encoding is right."""
    columns = [table.column(heading) for heading in (mapping.name, mapping.company) if heading]
    names = (cell for column in columns for cell in column if not cell.isascii())
    cells = (cell for row in table.rows for cell in row.cells if not cell.isascii())
    words = (word for cell in cells for word in cell.split() if not word.isascii())
    return list(islice(names, 100)) or list(islice(words, 100))


def _code_page_note(code_page: str, samples: list[str]) -> str:
    shown = ", ".join(
        f"“{repair_text(each[:80])}”" for each in list(dict.fromkeys(samples))[:NAMES_SHOWN]
    )
    return (
        f"Read as {code_page}{f', which gives {shown}' if shown else ''}. If that is wrong, choose "
        "another encoding (--encoding on the command line)."
    )


def _samples(table: Table) -> list[tuple[str, list[str]]]:
    top, added = [row.cells for row in table.rows[:200]], added_by_export(table)
    return [
        (heading, [repair_text(c[:200]) for c in list({row[i]: 0 for row in top if row[i]})[:4]])
        for i, heading in enumerate(table.header)
        if heading not in added
    ]


def _show(batch: Import, contents: Contents) -> None:
    first = next(iter(contents.tables.values()), {})
    batch.layout = {
        "sheets": contents.sheets,
        "encoding": contents.code_page,
        "tables": [{"signature": key, **table} for key, table in contents.tables.items()],
        "documents": batch.layout.get("documents", []),
        **{part: first[part] for part in ("columns", "mapping") if first},
    }
    batch.save(update_fields=["layout"])


def _extracts(
    batch: Import, pdfs: list[tuple[Path, str]], report: Report
) -> tuple[list[Record], list[Rejection]]:
    if not batch.extracts:
        intake = take_in(pdfs, report)
        records, rejections = intake.records, intake.rejections
        _queue(batch, intake.queued)
        batch.extracts = _EXTRACTS.dump_json((records, rejections)).decode()
        batch.originals = sorted(
            {record.original for record in records} | {q.original for q in intake.queued}
        )
        documents = {(r.file, r.page, r.texts["policy"]): r for r in reversed(records)}.values()
        batch.layout["documents"] = [
            {
                "file": r.file,
                "id": r.id,
                "name": r.name,
                "house": r.house,
                "policy": r.texts["policy"][:300],
            }
            for r in islice(reversed(documents), DOCUMENTS_SHOWN)
        ]
        batch.save(update_fields=["extracts", "originals", "layout"])
    return _EXTRACTS.validate_json(batch.extracts)


def _queue(batch: Import, documents: list[QueuedDocument]) -> None:
    """Queue documents for analysts, who see them once the import is applied.

    A document that is already waiting or was answered is not queued again.
    """
    batch.queued.all().delete()
    left_out = Q(settled=QueuedDocument.Settled.DISMISSED) & ~Q(kind=QueuedDocument.Kind.DOUBTFUL)
    earlier = QueuedDocument.objects.imported().exclude(left_out)
    asked = set(earlier.values_list("original", "page", "found__name"))
    new = {(each.original, each.page, each.found["name"]): each for each in documents}
    for key, document in new.items():
        if key not in asked:
            document.batch = batch
            document.save()
