"""Running an isolated job in a process of its own.

Importing the libraries takes longer than many fits do. So a launcher process imports them once, and
forks for each job.
"""

import multiprocessing
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import django

from kiidweb.core.garbage import collect_seldom
from kiidweb.jobs.kinds import PRELOADED


class Launcher:
    """A worker's connection to its launcher process, which starts with the first isolated job."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job_id: int, attempt: int) -> bool:
        """Run a job in a new process. Return whether that process ended without crashing."""
        if self._process is None or self._process.poll() is not None:
            self._pipe, its_end = multiprocessing.Pipe()
            with its_end:
                command = [sys.executable, "-m", __name__, str(its_end.fileno())]
                self._process = subprocess.Popen(command, pass_fds=[its_end.fileno()])
        try:
            self._pipe.send((job_id, attempt))
            return bool(self._pipe.recv() == 0)
        except (EOFError, OSError):
            return False


def launch_jobs(pipe: Connection) -> None:
    django.setup()
    for module in PRELOADED:
        import_module(module)
    collect_seldom()
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with suppress(EOFError, ConnectionError):
        while True:
            process = context.Process(target=_run, args=pipe.recv())
            process.start()
            process.join()
            pipe.send(process.exitcode)


def _run(job_id: int, attempt: int) -> None:
    django.setup()
    from kiidweb.jobs.execution import execute
    from kiidweb.jobs.models import Job

    # Record this process's id, so that the sweeper watches it instead of the worker.
    owned = Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)
    if owned.update(pid=os.getpid()):
        execute(owned.get())


if __name__ == "__main__":
    launch_jobs(Connection(int(sys.argv[1])))
