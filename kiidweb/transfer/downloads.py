from django.http import FileResponse
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.jobs.files import stored_table
from kiidweb.jobs.models import Job
from kiidweb.review.services.sightings import note_all_seen


def export_file(job: Job, user: User) -> FileResponse:
    response = stored_table(job, "funds")
    note_all_seen(user=user, as_of=job.finished_at or timezone.now())
    return response
