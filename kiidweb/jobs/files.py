"""A table that a job writes for someone to download. It is kept for a day."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils import timezone

from kiidweb.core.errors import Refused
from kiidweb.core.storage import scratch_folder, stored_files
from kiidweb.core.tables import MEDIA_TYPES, SHEET, Rows, write_table
from kiidweb.jobs.models import Job

FOLDER = "exports"
KEPT_FOR = timedelta(days=1)


def store_table(job: Job, header: Sequence[str], rows: Rows, sheet: str = SHEET) -> dict[str, Any]:
    """Write the table in the format of the job's argument `form`, and return the job's result."""
    for old in list(stored_files(FOLDER)):
        if default_storage.get_modified_time(old) < timezone.now() - KEPT_FOR:
            default_storage.delete(old)
    form = job.arguments["form"]
    with scratch_folder() as scratch, (scratch / "table").open("w+b") as file:
        write_table(file, form, header, rows, for_excel=True, sheet=sheet)
        name = default_storage.save(f"{FOLDER}/{job.pk}.{form}", File(file))
    return {"file": name, "bytes": default_storage.size(name)}


def stored_table(job: Job, name: str) -> FileResponse:
    """Return the job's table as a download, whose file name is `name` and the day."""
    if job.state != Job.State.DONE:
        raise Refused(job.error or "That file is not ready.")
    if not default_storage.exists(job.result["file"]):
        raise Http404
    form = job.arguments["form"]
    return FileResponse(
        default_storage.open(job.result["file"]),
        as_attachment=True,
        filename=f"{name}-{job.created_at:%Y-%m-%d}.{form}",
        content_type=MEDIA_TYPES[form],
    )
