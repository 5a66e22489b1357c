"""Recovery: the sweeper requeues the jobs that a dead worker or the broker has lost."""

import logging
import socket
from datetime import timedelta

import psutil
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from kiidweb.jobs.models import Job, JobQueue, Worker
from kiidweb.jobs.services import dispatch

MOST_CRASHES = 3
WAKE_AGAIN_AFTER = timedelta(seconds=30)
JOBS_KEPT = timedelta(days=30)
ANSWERS_KEPT = timedelta(days=1)
AWAITED_BY_A_COMMAND = Q(state=Job.State.QUEUED, foreground=True, parent=None)

log = logging.getLogger(__name__)


def sweep(queue: str) -> None:
    requeue_the_dead()
    now = timezone.now()
    unheard = Q(dispatched_at=None) | Q(dispatched_at__lt=now - WAKE_AGAIN_AFTER)
    due = Job.objects.filter(unheard, queue=queue, state=Job.State.QUEUED, due_at__lte=now)
    for job in due.exclude(AWAITED_BY_A_COMMAND).order_by("pk"):
        if not dispatch(job):
            break


def requeue_the_dead() -> None:
    silent_since = timezone.now() - settings.JOB_SILENCE
    for job in Job.objects.filter(Q(state=Job.State.RUNNING) | AWAITED_BY_A_COMMAND):
        silent = job.heartbeat_at is not None and job.heartbeat_at < silent_since
        if silent or (job.host == socket.gethostname() and not _is_alive(job.pid)):
            requeue(job)


def requeue(job: Job) -> None:
    """Give a job whose process died another try, unless it keeps dying."""
    log.warning("A job's process died", extra={"job": job.pk, "kind": job.kind})
    row = Job.objects.filter(pk=job.pk, attempt=job.attempt, state=job.state)
    row.filter(cancel_requested=True).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    if job.foreground and job.parent_id is None:
        # Do not retry: the user saw the command stop, and may since have imported newer data.
        error = "The command that ran this job was stopped."
    elif job.crashes + 1 >= MOST_CRASHES:
        error = f"The job's process died {MOST_CRASHES} times. The machine may be short of memory."
    else:
        row.update(state=Job.State.QUEUED, crashes=job.crashes + 1, dispatched_at=None, progress=0)
        return
    row.update(state=Job.State.FAILED, error=error, finished_at=timezone.now())


def forget_old_jobs() -> None:
    now = timezone.now()
    answered = Q(queue=JobQueue.INTERACTIVE, finished_at__lt=now - ANSWERS_KEPT)
    Job.objects.filter(answered | Q(finished_at__lt=now - JOBS_KEPT)).delete()
    Worker.objects.filter(seen_at__lt=now - ANSWERS_KEPT).delete()


def _is_alive(pid: int | None) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
