"""How a running job reports its progress and heartbeat, and learns that it was cancelled."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.jobs.models import Job

HEARTBEAT_SECONDS = 1.0

log = logging.getLogger(__name__)
current: ContextVar["Progress | None"] = ContextVar("current", default=None)


class Stopped(BaseException):
    """The job was cancelled or given to another worker. `except Exception` does not catch this."""


class Progress:
    """Reports a job's progress.

    Call it often with the share done and the current step: a call makes no query.
    """

    def __init__(self, job: Job, display: Callable[[float, str], None] | None = None) -> None:
        self.job = job
        self.display = display
        self.share, self.step = 0.0, ""
        self._stopped = False

    def __call__(self, share: float, step: str = "") -> None:
        if self._stopped:
            raise Stopped
        self.share, self.step = min(max(float(share), 0), 1), step or self.step
        if self.display:
            self.display(self.share, self.step)

    def between(self, start: float, end: float) -> Callable[[float, str], None]:
        """Return a callback that maps one part's progress, from 0 to 1, onto `start` to `end`."""
        return lambda share, step: self(start + share * (end - start), step)

    def checking_between(self, start: float, end: float) -> Callable[[float, str], None]:
        """Like `between`, but each call also queries whether the job was cancelled.

        Use it for work that must stop at once, such as paid requests.
        """

        def report(share: float, step: str) -> None:
            self.between(start, end)(share, step)
            if not self.row.filter(cancel_requested=False).exists():
                raise Stopped

        return report

    def confirm(self) -> None:
        """Raise `Stopped` unless this attempt still owns the job.

        Call it first in the transaction that publishes the work, so that the work takes effect only
        once.
        """
        if not self._beat():
            raise Stopped

    @property
    def row(self) -> QuerySet[Job]:
        """The job's row, for as long as this attempt owns it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Send heartbeats from a background thread while the block runs."""
        finished = threading.Event()
        heart = threading.Thread(target=self._beat_until, args=[finished], daemon=True)
        heart.start()
        outer = current.set(self)
        try:
            yield
        finally:
            current.reset(outer)
            finished.set()
            heart.join()

    def _beat_until(self, finished: threading.Event) -> None:
        while not (finished.wait(HEARTBEAT_SECONDS) or self._stopped):
            try:
                self._stopped = not self._beat()
            except DatabaseError:
                log.warning("Missed a heartbeat", extra={"job": self.job.pk})
                connection.close()
        connection.close()

    def _beat(self) -> bool:
        wanted = self.row.filter(cancel_requested=False)
        return bool(wanted.update(heartbeat_at=timezone.now(), progress=self.share, step=self.step))
