from pathlib import Path
from typing import Any

from kiidweb.core.errors import Refused
from kiidweb.core.garbage import collector_paused
from kiidweb.corpus.services.census import save_census_after_import
from kiidweb.corpus.services.folds import reassign_folds
from kiidweb.jobs.files import store_table
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.transfer.exports import export_table
from kiidweb.transfer.imports.application import write_preview
from kiidweb.transfer.imports.running import run_import
from kiidweb.transfer.imports.undo import undo_import
from kiidweb.transfer.imports.uploads import delete_unused_originals
from kiidweb.transfer.models import Import
from kiidweb.transfer.signals import import_undone
from kiidweb.transfer.watching import import_arrivals


@job("Preview an import", queue=JobQueue.BULK)
def preview(progress: Progress, *, import_id: int) -> dict[str, int]:
    batch = _import(import_id)
    if batch.state == Import.State.DRAFT:
        with collector_paused():
            write_preview(batch, progress)
    return batch.counts


@job("Import", queue=JobQueue.BULK)
def apply(progress: Progress, *, import_id: int) -> dict[str, int]:
    batch = _import(import_id)
    run_import(batch, progress=progress)
    save_census_after_import()
    return batch.counts


@job("Undo an import", queue=JobQueue.BULK)
def undo(progress: Progress, *, import_id: int) -> None:
    batch = _import(import_id)
    if batch.state != Import.State.UNDONE:
        for undone in undo_import(batch, progress.job.by, progress):
            import_undone.send(Import, batch=undone)
            delete_unused_originals(undone)
    # Funds that were kept, or moved to another house since, may no longer fit the old folds.
    reassign_folds(progress.confirm)


@job("Import the watched folder", queue=JobQueue.BULK)
def watch(progress: Progress, *, folder: str, quiet: float) -> None:
    import_arrivals(Path(folder), quiet, progress)


@job("Export the funds", queue=JobQueue.BULK)
def export(progress: Progress, *, form: str, **options: Any) -> dict[str, Any]:
    return store_table(progress.job, *export_table(progress, by=progress.job.by, **options))


def _import(import_id: int) -> Import:
    if batch := Import.objects.filter(pk=import_id).first():
        return batch
    raise Refused("That upload was discarded. Upload the file again.")
