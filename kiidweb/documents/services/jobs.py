from typing import Any

from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import enqueue, new_job


def start(kind: str, *, by: User | None, here: bool, **arguments: Any) -> Job:
    """`here` leaves the job for a command to run."""
    if not here:
        return enqueue(kind, by=by, **arguments)
    job = new_job(kind, arguments, by=by, dispatched_at=timezone.now())
    job.save()
    return job
