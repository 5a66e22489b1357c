from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandParser

from kiidweb.core.commands import KiidwebCommand
from kiidweb.corpus.models import Document
from kiidweb.jobs.execution import run_here
from kiidweb.transfer import services
from kiidweb.transfer.management.columns import add_column_arguments, mapping_from
from kiidweb.transfer.models import Import, Remark

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".pdf", ".zip")
SHOWN = 20


class Command(KiidwebCommand):
    help = "Import funds from CSV, xlsx or JSON Lines files, and from KIID or KID PDFs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder"
        )
        add_column_arguments(parser)
        parser.add_argument(
            "--label", action="append", metavar="COLUMN", help="a taxonomy; repeat for each"
        )
        parser.add_argument("--text-kind", choices=Document.Kind.values, default="policy")
        parser.add_argument("--dry-run", action="store_true", help="show what would change")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        batch = services.upload(
            files=_opened(options["paths"]),
            mapping=mapping_from(options, labels=options["label"], text_kind=options["text_kind"]),
            sheet=options["sheet"],
            by=None,
        )
        try:
            if options["dry_run"]:
                run_here(services.preview(batch=batch, here=True))
            else:
                run_here(services.apply(batch=batch, by=None, here=True))
            batch.refresh_from_db()
            remarks = list(batch.remarks.all())
            self.report(options, _result(batch, remarks), _summary(batch, remarks))
        finally:
            batch.refresh_from_db()
            if batch.state == Import.State.DRAFT and not batch.is_busy:
                services.discard(batch=batch)


def _opened(paths: list[Path]) -> Iterator[tuple[str, IO[bytes]]]:
    for given in paths:
        inside = (
            path
            for path in sorted(given.rglob("*"))
            if path.suffix.lower() in SUFFIXES and not path.name.startswith((".", "~$"))
        )
        for path in inside if given.is_dir() else [given]:
            with path.open("rb") as file:
                yield path.name, file


def _result(batch: Import, remarks: list[Remark]) -> dict[str, Any]:
    return {
        **batch.counts,
        "import": batch.pk if batch.state == Import.State.APPLIED else None,
        "mapping": batch.layout.get("mapping"),
        "notes": batch.notes,
        "remarks": [
            {"kind": remark.kind, "file": remark.file, "row": remark.row, "reason": remark.reason}
            for remark in remarks
        ],
    }


def _summary(batch: Import, remarks: list[Remark]) -> str:
    counts = "{created:,} new, {updated:,} changed, {unchanged:,} unchanged, {rejected:,} rejected"
    done = "Imported" if batch.state == Import.State.APPLIED else "Would import"
    lines = [f"{done} {batch}: {counts.format(**batch.counts)}.", *batch.notes]
    for kind in Remark.Kind:
        of_kind = [remark for remark in remarks if remark.kind == kind]
        lines += [f"{kind.label}: {remark}" for remark in of_kind[:SHOWN]]
        if len(of_kind) > SHOWN:
            lines.append(f"{kind.label}: {len(of_kind) - SHOWN:,} more, which --json lists.")
    return "\n".join(lines)
