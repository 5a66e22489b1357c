"""Claiming a job and running it, in a worker or in the foreground."""

import logging
import os
import socket
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone
from tqdm import tqdm

from kiidweb.core.errors import REFUSALS, Refused
from kiidweb.core.installing import StillInstalling
from kiidweb.core.outages import outage_behind
from kiidweb.jobs.handlers import handler_for
from kiidweb.jobs.models import Job
from kiidweb.jobs.progress import Progress, Stopped
from kiidweb.jobs.services import cancel, start_job
from kiidweb.jobs.sweeper import AWAITED_BY_A_COMMAND, requeue_the_dead

log = logging.getLogger(__name__)

INSTALLATION_AWAITED = timedelta(seconds=20)
BAR = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}"


def claim(job_id: int, *, foreground: bool = False) -> Job | None:
    """Mark a queued job as running and return it, or return None if another worker got it first."""
    now = timezone.now()
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    try:
        with transaction.atomic():
            taken = queued.update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                foreground=foreground,
                host=socket.gethostname(),
                pid=os.getpid(),
                started_at=now,
                heartbeat_at=now,
            )
            if not taken:
                return None
            job = Job.objects.get(pk=job_id)
            if job.key == job.kind:
                # Simultaneous requests may each have queued this job. One run is enough, so delete
                # the duplicates.
                waiting = Job.objects.filter(key=job.key, state=Job.State.QUEUED, attempt=0)
                waiting.filter(arguments=job.arguments).delete()
            return job
    except IntegrityError:  # Another job with its key is running.
        queued.update(dispatched_at=None)
        return None


def execute(job: Job, display: Callable[[float, str], None] | None = None) -> None:
    """Run a claimed job to its end, and record how it ended."""
    progress = Progress(job, display)
    ending: dict[str, Any]
    try:
        with progress.beating():
            result = handler_for(job.kind).function(progress, **job.arguments)
        ending = {"state": Job.State.DONE, "result": result, "progress": 1, "step": ""}
    except Stopped:
        ending = {"state": Job.State.CANCELLED}
    except StillInstalling as error:
        later = timezone.now() + INSTALLATION_AWAITED
        progress.row.update(
            state=Job.State.QUEUED, due_at=later, dispatched_at=None, step=str(error)
        )
        return
    except REFUSALS as error:
        ending = {"state": Job.State.FAILED, "error": str(error)}
    except Exception as error:
        log.exception("A job failed", extra={"job": job.pk, "kind": job.kind})
        ending = {"state": Job.State.FAILED, "error": _reason(error)}
    progress.row.update(finished_at=timezone.now(), **ending)
    log.info("A job ended", extra={"job": job.pk, "kind": job.kind, "state": ending["state"]})


def run_now(kind: str, *, title: str = "", **arguments: Any) -> Any:
    """Run a new job in the foreground and return its result."""
    return run_here(start_job(kind, arguments, here=True, title=title))


def run_here(job: Job) -> Any:
    """Run a job and its child jobs in this process, with progress on stderr.

    If a worker has taken one of them, this waits for it. A job that fails raises `Refused`.
    """
    try:
        while not job.is_finished:
            if claimed := claim(job.pk, foreground=True):
                _execute_with_progress_bar(claimed)
            else:
                time.sleep(0.2)
                own = Job.objects.filter(AWAITED_BY_A_COMMAND, pk=job.pk, pid=os.getpid())
                own.update(heartbeat_at=timezone.now())
                requeue_the_dead()
            job.refresh_from_db()
            if job.state == Job.State.QUEUED and job.step == str(StillInstalling()):
                return _leave_for_later(job)
    except KeyboardInterrupt:
        cancel(job=job)
        raise
    if job.state != Job.State.DONE:
        raise Refused(job.error or f"“{job}” was cancelled.")
    for child in job.children.order_by("pk"):
        run_here(child)
    return job.result


def _leave_for_later(job: Job) -> None:
    """Handle a job that needs libraries which are still being installed.

    The command's own job fails. A follow-up job stays queued for a worker.
    """
    if job.parent_id is None:
        cancel(job=job)
        raise StillInstalling
    print(f"A worker will run “{job}” later. {job.step}", file=sys.stderr)


def _execute_with_progress_bar(job: Job) -> None:
    # Progress goes to a terminal as a bar, and to a file as a line now and then.
    interval = 0.2 if sys.stderr.isatty() else 5
    with tqdm(
        desc=job.title, total=1, bar_format=BAR, mininterval=interval, miniters=0, delay=0.5
    ) as bar:

        def display(share: float, step: str) -> None:
            bar.set_postfix_str(step, refresh=False)
            bar.update(share - bar.n)

        execute(job, display)
        if Job.objects.filter(pk=job.pk, state=Job.State.DONE).exists():
            display(1, "")


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}."
    if outage := outage_behind(error):
        return outage
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    return (
        f"The job stopped with an unexpected {type(error).__name__}. The worker's log shows where "
        "it happened."
    )
