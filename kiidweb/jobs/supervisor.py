"""Keeping a set of worker processes running for as long as this one does."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from kiidweb.jobs.models import JobQueue

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WorkerSlot:
    """A place for one worker: its queue and, if it has one to itself, its GPU."""

    queue: str
    gpu: str | None = None

    def start(self) -> subprocess.Popen[bytes]:
        device = {} if self.gpu is None else {"CUDA_VISIBLE_DEVICES": self.gpu}
        command = [sys.executable, "-m", "kiidweb", "worker", "--queue", self.queue, "--supervised"]
        environment = {"KIIDWEB_LOG_LEVEL": "INFO", **os.environ, **device}
        # The worker watches this pipe, which closes however this process ends.
        return subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, start_new_session=True
        )


def slots_for(queues: Iterable[str]) -> list[WorkerSlot]:
    """A worker per queue, but for training one per GPU, so that each device has one fit."""
    slots = []
    for queue in dict.fromkeys(queues):
        devices = gpus() if queue == JobQueue.TRAINING else []
        slots += [WorkerSlot(queue, gpu) for gpu in devices] or [WorkerSlot(queue)]
    return slots


def gpus() -> list[str]:
    """The NVIDIA devices that this process may use, found without importing torch."""
    if (chosen := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [device for device in chosen.split(",") if device not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True, check=False)
    return [] if found.returncode else found.stdout.split()


@contextmanager
def supervised(slots: Iterable[WorkerSlot]) -> Iterator[None]:
    """Start a worker at each slot, and start it again whenever it dies."""
    workers = {slot: slot.start() for slot in slots}
    stopping = threading.Event()

    def restart_the_dead() -> None:
        while not stopping.wait(1):
            for slot, process in workers.items():
                if process.poll() is not None:
                    log.warning("Restarting a worker", extra={"queue": slot.queue})
                    workers[slot] = slot.start()

    watcher = threading.Thread(target=restart_the_dead, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for process in workers.values():
            process.communicate()


def leave_with_supervisor() -> None:
    """In a worker: end at once when the supervisor does. A job under way is requeued later."""

    def wait_and_leave() -> None:
        os.read(sys.stdin.fileno(), 1)
        for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    threading.Thread(target=wait_and_leave, daemon=True).start()
