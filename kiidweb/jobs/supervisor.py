"""Keeping a set of processes running for as long as this one does."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil

from kiidweb.jobs.models import JobQueue

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProcessSpec:
    """How to start one supervised process: its arguments, environment and shared sockets."""

    arguments: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    shared_sockets: tuple[int, ...] = ()

    def start(self) -> subprocess.Popen[bytes]:
        # The child watches its stdin pipe, which closes whenever this process ends, even by a
        # crash.
        return subprocess.Popen(
            [sys.executable, "-m", "kiidweb", *self.arguments],
            env={**os.environ, **self.environment},
            stdin=subprocess.PIPE,
            pass_fds=self.shared_sockets,
            # A new process group keeps Ctrl-C from reaching the child. A new session would too, but
            # Linux would then ignore the child's niceness.
            process_group=0,
        )


def worker_processes(queues: Iterable[str]) -> list[ProcessSpec]:
    """Return one worker for each queue, except that training gets one for each GPU."""
    logs = {"KIIDWEB_LOG_LEVEL": os.environ.get("KIIDWEB_LOG_LEVEL") or "INFO"}
    specs = []
    for queue in dict.fromkeys(queues):
        arguments = ("worker", "--queue", queue, "--supervised")
        devices = gpus() if queue == JobQueue.TRAINING else []
        own_gpus = [ProcessSpec(arguments, logs | {"CUDA_VISIBLE_DEVICES": gpu}) for gpu in devices]
        specs += own_gpus or [ProcessSpec(arguments, logs)]
    return specs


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
def supervised(specs: Sequence[ProcessSpec]) -> Iterator[None]:
    """Start these processes, and restart any that dies, until the block ends."""
    processes = [spec.start() for spec in specs]
    stopping = threading.Event()

    def restart_the_dead() -> None:
        while not stopping.wait(1):
            for index, spec in enumerate(specs):
                if processes[index].poll() is not None:
                    log.warning("Restarting a process", extra={"command": spec.arguments})
                    # If memory is short, for example, the next round tries again.
                    with suppress(OSError):
                        processes[index] = spec.start()

    watcher = threading.Thread(target=restart_the_dead, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()
        for process in processes:
            process.communicate()


def leave_with_supervisor() -> None:
    """Make this process exit as soon as its supervisor does. Its running job is requeued later."""

    def wait_and_leave() -> None:
        os.read(sys.stdin.fileno(), 1)
        for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

    threading.Thread(target=wait_and_leave, daemon=True).start()
