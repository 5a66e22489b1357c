from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandParser

from kiidweb.batches.forms import NamedBatchForm
from kiidweb.batches.services import end_of_month, put_in_batch
from kiidweb.core.commands import KiidwebCommand
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import RULE, Document
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.jobs.execution import run_here
from kiidweb.runs.definitions.services import suggest_without_labels_now
from kiidweb.transfer import services
from kiidweb.transfer.folders import files_under, is_readable
from kiidweb.transfer.management.columns import add_column_arguments, mapping_from
from kiidweb.transfer.models import Import, Remark
from kiidweb.transfer.selectors import funds_in

SHOWN = 20


class Command(KiidwebCommand):
    help = "Import funds from sheets, text files, and KIID or KID PDFs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder"
        )
        add_column_arguments(parser)
        parser.add_argument(
            "--label", action="append", metavar="COLUMN", help="a taxonomy; repeat for each"
        )
        parser.add_argument(
            "--keep", action="append", metavar="COLUMN", help="an attribute; repeat for each"
        )
        parser.add_argument(
            "--ignore",
            action="append",
            metavar="COLUMN",
            help="a column to leave out; repeat for each",
        )
        parser.add_argument("--text-kind", choices=Document.Kind.values, default="policy")
        parser.add_argument(
            "--batch", metavar="NAME", help="put the funds in this batch, creating it if needed"
        )
        parser.add_argument(
            "--due",
            type=date.fromisoformat,
            metavar="YYYY-MM-DD",
            help="the batch's due date (default for a new batch: the end of this month)",
        )
        parser.add_argument(
            "--source", default="", help="who sent the sheets (default: taken from the file names)"
        )
        parser.add_argument("--dry-run", action="store_true", help="show what would change")
        self.add_json_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["batch"] is not None or options["due"]:
            cleaned(
                NamedBatchForm({"name": options["batch"], "due": options["due"] or end_of_month()})
            )
        files, passed_over = _files_in(options["paths"])
        parts = {part: options[part] for part in ("keep", "ignore", "text_kind")}
        batch = services.upload(
            files=_opened(files),
            passed_over=passed_over,
            mapping=mapping_from(options, labels=options["label"], **parts),
            sheet=options["sheet"],
            encoding=options["encoding"],
            source=options["source"],
            by=None,
        )
        try:
            if options["dry_run"]:
                run_here(services.preview(batch=batch, here=True))
            else:
                run_here(services.apply(batch=batch, by=None, here=True))
            batch.refresh_from_db()
            remarks = list(batch.remarks.all())
            result = _result(batch, remarks) if options["json"] else {}
            summary = _summary(batch, remarks)
            if options["batch"] and not options["dry_run"] and (fund_ids := funds_in(batch)):
                work = put_in_batch(
                    name=options["batch"].strip(), due=options["due"], fund_ids=fund_ids
                )
                result["batch"] = work.pk
                summary += f"\nThe funds are in the batch “{work}”, which is due on {work.due}."
            self.report(options, result, summary)
            if not options["dry_run"]:
                suggest_without_labels_now()
        finally:
            batch.refresh_from_db()
            if batch.state == Import.State.DRAFT and not batch.is_busy:
                services.discard(batch=batch)


def _files_in(paths: list[Path]) -> tuple[list[Path], list[str]]:
    """Return the files to read, and the names of a folder's files that cannot be imported."""
    files, passed_over = [], []
    for given in paths:
        if not given.is_dir():
            files.append(given)
        for path in files_under(given):
            if is_readable(path):
                files.append(path)
            else:
                passed_over.append(path.relative_to(given).as_posix())
    return files, passed_over


def _opened(paths: list[Path]) -> Iterator[tuple[str, IO[bytes]]]:
    for path in paths:
        with path.open("rb") as file:
            yield path.name, file


def _result(batch: Import, remarks: list[Remark]) -> dict[str, Any]:
    return {
        **batch.counts,
        "import": batch.pk if batch.state == Import.State.APPLIED else None,
        "mapping": batch.layout.get("mapping"),
        "encoding": batch.layout.get("encoding") or None,
        "notes": batch.notes,
        "changes": list(batch.changes.values("file", "row", "code", "field", "before", "after")),
        "remarks": [
            {"kind": remark.kind, "file": remark.file, "row": remark.row, "reason": remark.reason}
            for remark in remarks
        ],
    }


def _summary(batch: Import, remarks: list[Remark]) -> str:
    counts = "{created:,} new, {updated:,} changed, {unchanged:,} unchanged, {rejected:,} rejected"
    done = "Imported" if batch.state == Import.State.APPLIED else "Would import"
    lines = [f"{done} {batch}: {counts.format(**batch.counts)}.", *batch.notes]
    if batch.changeset and (proposed := batch.changeset.proposals.count()):
        lines.append(f"Labels that wait for approval: {proposed:,}.")
    by_rules = open_proposals().filter(source=RULE, changeset__by=batch.by)
    if batch.applied_at and (held := by_rules.filter(changeset__at__gte=batch.applied_at).count()):
        lines.append(f"Classes that rules would now change, and that wait for approval: {held:,}.")
    is_draft = batch.state == Import.State.DRAFT
    if is_draft:
        lines += _guesses(batch)
        lines += _first_lines("Change", list(batch.changes.all()[:SHOWN]), batch.changes.count())
    for kind in Remark.Kind:
        of_kind = [remark for remark in remarks if remark.kind == kind]
        lines += _first_lines(str(kind.label), of_kind, len(of_kind))
    if not is_draft and any(remark.is_open for remark in remarks):
        lines.append("To settle the conflicts, see `kiidweb conflicts list`.")
    return "\n".join(lines)


def _guesses(batch: Import) -> Iterator[str]:
    for table in batch.layout.get("tables", ()):
        mapping = table["mapping"]
        for part, kind in (("labels", "Taxonomy"), ("keep", "Attribute"), ("ignore", "Left out")):
            yield from (f"{kind} “{own}”: {mapping['reasons'][own]}" for own in mapping[part])


def _first_lines(title: str, items: Sequence[object], count: int) -> list[str]:
    more = [f"{title}: {count - SHOWN:,} more, which --json lists."] if count > SHOWN else []
    return [*(f"{title}: {item}" for item in items[:SHOWN]), *more]
