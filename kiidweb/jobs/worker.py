"""A Celery worker for one queue, which runs one job at a time."""

import logging
import os
import socket
import threading
import time
import warnings

from celery.exceptions import SecurityWarning
from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import import_string

from kiidweb.jobs import broker
from kiidweb.jobs.execution import claim, execute
from kiidweb.jobs.handlers import handler_for
from kiidweb.jobs.isolated import Launcher
from kiidweb.jobs.kinds import HANDLERS, PERIODIC_CHECKS
from kiidweb.jobs.models import JobQueue, Worker
from kiidweb.jobs.sweeper import forget_old_jobs, requeue, sweep

SWEEP_SECONDS = 1
REPORT_SECONDS = 15
# Each queue's process priority. The desk and the queues that people wait for come first.
NICENESS = {JobQueue.INTERACTIVE: 0, JobQueue.BULK: 5, JobQueue.SCORING: 8, JobQueue.TRAINING: 15}

log = logging.getLogger(__name__)
launcher = Launcher()


def work(queue: JobQueue) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS[queue])
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"
    # The warning is about pickled messages, and we send none.
    warnings.simplefilter("ignore", SecurityWarning)
    logging.captureWarnings(True)
    broker.prepare()
    broker.app.task(name=broker.TASK)(take_job)
    threading.Thread(target=_keep_watch, args=[name, queue], daemon=True).start()
    try:
        # Prefork workers hang once torch has run in the parent.
        broker.app.Worker(
            hostname=name,
            queues=[queue.value],
            pool_cls="solo",
            concurrency=1,
            # The event loop acknowledges a message only after its job. If Redis went away
            # meanwhile, the worker would never take another.
            use_eventloop=False,
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        Worker.objects.filter(name=name).delete()


def take_job(job_id: int) -> None:
    close_old_connections()
    job = claim(job_id)
    if job is None:
        return
    if job.kind not in HANDLERS or not handler_for(job.kind).isolated:
        execute(job)
    elif not launcher.run(job.pk, job.attempt):
        requeue(job)


def _keep_watch(name: str, queue: JobQueue) -> None:
    """Run the sweeper for this queue, and periodically record that this worker is alive."""
    reported = float("-inf")
    while True:
        try:
            close_old_connections()
            sweep(queue)
            if time.monotonic() - reported > REPORT_SECONDS:
                Worker.objects.update_or_create(
                    {"queue": queue, "seen_at": timezone.now()}, name=name
                )
                forget_old_jobs()
                broker.forget_delivered()
                reported = time.monotonic()
                for check in PERIODIC_CHECKS.get(queue, ()):
                    import_string(check)()
        except Exception:
            log.exception("A sweep failed")
        time.sleep(SWEEP_SECONDS)
