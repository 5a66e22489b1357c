from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from tqdm import tqdm

from classifier.dataset import Texts
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.errors import Refused
from kiidweb.core.tables import Cell, format_of, save_table
from kiidweb.corpus.selectors.unstored import Unstored
from kiidweb.jobs.execution import BAR
from kiidweb.readers.language import language_of
from kiidweb.readers.pdf.batch import SUFFIXES
from kiidweb.readers.sheets.mapping import Mapping, guess_mapping
from kiidweb.readers.sheets.reading import load_bytes, read_funds_table
from kiidweb.readers.sheets.records import Record, read_records
from kiidweb.readers.sheets.repeats import with_annotators_agreed
from kiidweb.readers.sheets.table import Rejection
from kiidweb.runs.services.predictions import NO_CLASSES, Report
from kiidweb.taxonomy.selectors import live_taxonomies
from kiidweb.transfer.imports.pdfs import pdf_records
from kiidweb.transfer.management.columns import add_column_arguments, mapping_from
from kiidweb.transfer.predictions import predicted_columns


class Command(KiidwebCommand):
    help = "Classify the funds in a file with the active models, without importing them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a sheet, a PDF or a zip of PDFs")
        parser.add_argument("--output", type=Path, required=True, help=".csv, .xlsx or .jsonl")
        add_column_arguments(parser)

    def handle(self, *args: Any, file: Path, output: Path, **options: Any) -> None:
        format_of(output)
        if output.exists() and output.samefile(file):
            raise Refused("The output would replace the file to classify. Give it another name.")
        if not any(taxonomy.rules.classes for taxonomy in live_taxonomies()):
            raise Refused(NO_CLASSES)
        mapping = mapping_from(options, labels=[], split="")
        with tqdm(desc="Classify", total=1, bar_format=BAR, miniters=0, delay=0.5) as bar:

            def report(share: float, step: str) -> None:
                bar.update(share - bar.n)

            records, rejections = _read(
                file, mapping, options["sheet"], options["encoding"], report
            )
            if not any(record.texts for record in records):
                raise Refused(
                    f"Nothing in {file.name} can be classified: {rejections[0]}"
                    if rejections and not records
                    else "No column is known to hold the policy. Choose one with --text."
                )
            header, rows = _predictions(records, report)
        save_table(output, header, rows)
        rejections += [r.rejected("No text, so no suggestion.") for r in records if not r.texts]
        for rejection in rejections:
            self.stderr.write(f"Not classified: {rejection}")
        self.stdout.write(f"Wrote {len(rows):,} rows to {output}.")


def _read(
    file: Path, mapping: Mapping, sheet: str, encoding: str, report: Report
) -> tuple[list[Record], list[Rejection]]:
    if file.suffix.lower() in SUFFIXES:
        return pdf_records([(file, file.name)], report)
    table = read_funds_table(
        load_bytes(file), file.name, mapping.columns, sheet=sheet, encoding=encoding
    )
    records, rejections = read_records(table, guess_mapping(table, mapping))
    return with_annotators_agreed(records)[0], rejections


def _predictions(records: list[Record], report: Report) -> tuple[list[str], list[list[Cell]]]:
    readable = [record for record in records if record.texts]
    texts = _texts(readable, "policy")
    excerpts = _texts(readable, "excerpt") if any(len(r.texts) > 1 for r in readable) else None
    about = [
        Unstored(r.name, text, language, r.house, r.isin, r.attributes, r.sentences)
        for r, text, language in zip(readable, texts.policies, texts.languages, strict=True)
    ]
    columns = predicted_columns(texts, excerpts, about, report)
    cells = zip(*(column.cells for column in columns), strict=True)
    blanks = [column.blank for column in columns]
    rows = [[record.id, *(next(cells) if record.texts else blanks)] for record in records]
    return ["fund_id", *(column.heading for column in columns)], rows


def _texts(records: list[Record], kind: str) -> Texts:
    """Return each record's text of this kind, or its other text if it has none."""
    texts = [r.texts.get(kind) or next(iter(r.texts.values())) for r in records]
    languages = [r.language or language_of(t) for r, t in zip(records, texts, strict=True)]
    return Texts([record.name for record in records], texts, languages)
