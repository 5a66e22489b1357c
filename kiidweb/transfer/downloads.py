from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused
from kiidweb.core.tables import MEDIA_TYPES
from kiidweb.jobs.models import Job
from kiidweb.review.services.sightings import note_all_seen


def export_file(job: Job, user: User) -> FileResponse:
    if job.state != Job.State.DONE:
        raise Refused(job.error or "That export is not ready.")
    if not default_storage.exists(job.result["file"]):
        raise Http404
    note_all_seen(user=user, as_of=job.finished_at or timezone.now())
    form = job.arguments["form"]
    return FileResponse(
        default_storage.open(job.result["file"]),
        as_attachment=True,
        filename=f"funds-{job.created_at:%Y-%m-%d}.{form}",
        content_type=MEDIA_TYPES[form],
    )
