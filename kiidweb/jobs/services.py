"""Starting, cancelling and retrying background jobs."""

import logging
import os
import socket
import time
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Refused
from kiidweb.jobs.handlers import handler_for
from kiidweb.jobs.models import Job
from kiidweb.jobs.progress import current

ABOUT_TO_START = timedelta(seconds=1)
BROKER_LEFT_ALONE = 10
"""Seconds to leave the broker alone after a failure, so that it delays only one request."""

log = logging.getLogger(__name__)
_broker_failed_at = float("-inf")


def enqueue(
    kind: str, *, by: User | None = None, title: str = "", key: str = "", **arguments: Any
) -> Job:
    """Write a job's row now, and wake a worker when the transaction commits.

    If a job with the same `key` is still waiting, that job is returned and no new one is made.
    """
    inside = current.get()
    parent, foreground = (inside.job, inside.job.foreground) if inside else (None, False)
    if key and (waiting := Job.objects.filter(key=key, state=Job.State.QUEUED).first()):
        if foreground:
            Job.objects.filter(pk=waiting.pk).update(parent=parent)
        return waiting
    # A job started by a command's job is run by that command too, so no worker is woken.
    dispatched_at = timezone.now() if foreground else None
    job = new_job(
        kind, arguments, by=by, title=title, key=key, parent=parent, dispatched_at=dispatched_at
    )
    job.save()
    if not foreground:
        transaction.on_commit(lambda: dispatch(job))
    return job


def start_job(kind: str, arguments: dict[str, Any], *, here: bool, **fields: Any) -> Job:
    """Create a new job for a worker or, with `here`, for the calling command to run itself.

    No worker takes a command's job, and the job fails if the command is stopped while it waits.
    """
    job = new_job(kind, arguments, **fields)
    if here:
        job.foreground, job.host, job.pid = True, socket.gethostname(), os.getpid()
        job.heartbeat_at = timezone.now()
    job.save()
    if not here:
        transaction.on_commit(lambda: dispatch(job))
    return job


@compiled_once
def _times_of_queued(key: Parameter) -> QuerySet[Any]:
    return Job.objects.filter(key=key, state=Job.State.QUEUED).values_list("created_at", "due_at")[
        :1
    ]


def debounce(kind: str, *, quiet: float, at_most: float) -> None:
    """Schedule a job for when calls stop for `quiet` seconds, or `at_most` after the first."""
    due = timezone.now() + timedelta(seconds=quiet)
    for asked_at, due_at in _times_of_queued(kind):
        due = min(due, asked_at + timedelta(seconds=at_most))
        if due_at < timezone.now() + ABOUT_TO_START:
            due = due_at
        # A busy team would otherwise write this row with every save. Outside a transaction, what
        # the job is to read has been committed while the job was still waiting.
        if abs(due - due_at) < ABOUT_TO_START and connection.get_autocommit():
            return
        if Job.objects.filter(key=kind, state=Job.State.QUEUED).update(due_at=due):
            return
    new_job(kind, {}, key=kind, due_at=due).save()


def new_job(kind: str, arguments: dict[str, Any], *, title: str = "", **fields: Any) -> Job:
    handler = handler_for(kind)
    title = title or handler.title
    return Job(kind=kind, arguments=arguments, title=title, queue=handler.queue, **fields)


def dispatch(job: Job) -> bool:
    """Wake a worker. If the broker is down the row stays queued, and the sweeper tries again."""
    from kiidweb.jobs.broker import wake_worker  # Celery takes a while to import.

    global _broker_failed_at
    if time.monotonic() - _broker_failed_at < BROKER_LEFT_ALONE:
        return False
    try:
        wake_worker(job.pk, job.queue)
    except Exception:
        _broker_failed_at = time.monotonic()
        log.warning("The broker took no message", extra={"job": job.pk}, exc_info=True)
        return False
    Job.objects.filter(pk=job.pk).update(dispatched_at=timezone.now())
    return True


def wait_for(job: Job, seconds: float = 8) -> Job:
    """Wait up to `seconds` for a job to finish, and return it in its current state."""
    deadline = time.monotonic() + seconds
    while not job.is_finished and time.monotonic() < deadline:
        time.sleep(0.05)
        job.refresh_from_db()
    return job


def cancel(*, job: Job) -> None:
    """Cancel a job and its children. A running job stops at its next report of progress."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    row.filter(state=Job.State.RUNNING).update(cancel_requested=True)
    for child in job.children.filter(state__in=Job.UNFINISHED):
        cancel(job=child)
    job.refresh_from_db()


def retry(*, job: Job) -> None:
    if not job.can_retry:
        raise Refused("Only a job that failed or was cancelled can be tried again.")
    Job.objects.filter(pk=job.pk, state=job.state).update(
        state=Job.State.QUEUED,
        cancel_requested=False,
        foreground=False,
        crashes=0,
        error="",
        progress=0,
        step="",
        dispatched_at=None,
        started_at=None,
        finished_at=None,
    )
    job.refresh_from_db()
    transaction.on_commit(lambda: dispatch(job))
