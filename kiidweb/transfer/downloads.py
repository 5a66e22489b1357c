from django.core.files.storage import default_storage
from django.http import FileResponse, Http404

from kiidweb.core.errors import Refused
from kiidweb.jobs.models import Job

TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl; charset=utf-8",
}


def export_file(job: Job) -> FileResponse:
    if job.state != Job.State.DONE:
        raise Refused(job.error or "That export is not ready.")
    if not default_storage.exists(job.result["file"]):
        raise Http404
    form = job.arguments["form"]
    return FileResponse(
        default_storage.open(job.result["file"]),
        as_attachment=True,
        filename=f"funds-{job.created_at:%Y-%m-%d}.{form}",
        content_type=TYPES[form],
    )
