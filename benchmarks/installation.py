"""A real installation in a folder of its own, used from outside as its users would."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil
import requests

from benchmarks.reference import FUNDS, RULES
from benchmarks.servers import eventually, free_port

PASSWORD = "a long trial password"


class Site(requests.Session):
    """An HTTP session that takes paths."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        if token := self.cookies.get("csrftoken"):
            self.headers["X-CSRFToken"] = token
        return super().request(method, self.url + url, *args, **{"timeout": 120, **options})


def invited(url: str, invitation: str) -> Site:
    """The session of a user who follows an invitation and chooses a password."""
    site = Site(url)
    form = urlsplit(site.get(invitation).url).path
    site.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}, allow_redirects=False)
    assert "sessionid" in site.cookies
    return site


@dataclass
class Installation:
    data: Path
    environment: dict[str, str] = field(default_factory=dict)
    program: Sequence[str] = (sys.executable, "-m", "kiidweb")
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def start(self, *arguments: object, **options: Any) -> psutil.Popen:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("KIIDWEB_", "DJANGO_", "DATABASE_URL"))
        }
        environment = inherited | {"KIIDWEB_DATA": str(self.data)} | self.environment
        self.data.mkdir(exist_ok=True)
        command = [*self.program, *map(str, arguments)]
        return psutil.Popen(command, env=environment, cwd=self.data, text=True, **options)

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        printed = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, *printed)

    def run(self, *arguments: object) -> Any:
        """Run a command that must succeed, and return its output, parsed if it is JSON."""
        done = self.attempt(*arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout

    @contextmanager
    def running(self, *arguments: object) -> Iterator[psutil.Popen]:
        """A command in the background, which logs to the data folder."""
        self.data.mkdir(exist_ok=True)
        with (self.data / "log").open("a") as log:
            process = self.start(*arguments, stdout=log, stderr=log)
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
            process.wait(60)

    @contextmanager
    def serving(self, *arguments: object) -> Iterator[psutil.Popen]:
        with self.running("serve", "--port", self.port, *arguments) as server:

            def is_ready() -> bool:
                assert server.poll() is None, (self.data / "log").read_text()
                with suppress(requests.ConnectionError):
                    return Site(self.url).get("/health").ok
                return False

            eventually(is_ready, every=0.2)
            yield server

    def api(self, role: str, name: str = "") -> Site:
        """Return a new user's session with an API token. It can also read pages."""
        token = self.run("user", "add", name or role, "--role", role, "--json")["token"]
        site = Site(self.url)
        site.headers["Authorization"] = f"Token {token}"
        return site

    def signed_in(self, role: str, name: str = "") -> Site:
        """A new user's session as a browser has it. The server must be running."""
        link = self.run("user", "add", name or role, "--role", role, "--json")["invitation"]
        return invited(self.url, urlsplit(link).path)

    def load_reference_funds(self) -> dict[str, Any]:
        """Import the reference funds, apply their rules, and train `quick`."""
        self.run("import", FUNDS)
        self.run("taxonomy", "load", RULES)
        return self.run("train", "--recipe", "quick", "--json")


@contextmanager
def temporary(**environment: str) -> Iterator[Installation]:
    with tempfile.TemporaryDirectory() as folder:
        yield Installation(Path(folder), environment)


@dataclass
class Cost:
    seconds: float = 0
    megabytes: float = 0

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s and {self.megabytes:,.0f} MB"


@contextmanager
def cost_of(process: psutil.Process) -> Iterator[Cost]:
    """The time that a block takes, and the peak memory of a process and its children together."""
    cost, finished = Cost(), threading.Event()

    def watch() -> None:
        while not finished.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                # The proportional set size, so that shared libraries count once.
                used = sum(member.memory_full_info().pss for member in family)
                cost.megabytes = max(cost.megabytes, used / 1e6)

    watcher, started = threading.Thread(target=watch), time.monotonic()
    watcher.start()
    try:
        yield cost
    finally:
        cost.seconds = time.monotonic() - started
        finished.set()
        watcher.join()


def cpu_seconds(process: psutil.Process) -> float:
    """The processor time of a process and all its descendants, those that have ended included."""
    total = 0.0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            used = member.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


def cpu_seconds_of_children() -> float:
    """The processor time of the programs that this one has started."""
    own = psutil.Process().cpu_times()
    running = sum(map(cpu_seconds, psutil.Process().children()))
    return own.children_user + own.children_system + running


def wait_until_idle(site: Site, seconds: float = 1800) -> None:
    """Wait for every job, and for those that they ask for."""

    def is_idle() -> bool:
        states = ("queued", "running", "queued")
        return not any(site.get(f"/api/jobs/?state={state}").json()["count"] for state in states)

    eventually(is_idle, seconds, every=0.5)
