"""What the rows share: their installations, the clock, and how a figure is printed."""

import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil
import psycopg

from benchmarks.installation import Installation, cpu_seconds, cpu_seconds_of_children
from benchmarks.reference import FUNDS, RULES
from benchmarks.released import ABSENT, COMMIT, unpack_released
from benchmarks.universe import write_universe

RELEASED = f"the same at `{COMMIT}`"


@dataclass(frozen=True)
class Figure:
    work: str
    seconds: float
    yardstick: str
    its_seconds: float
    aim: str

    def __str__(self) -> str:
        ours, its = duration(self.seconds), duration(self.its_seconds)
        ratio = max(self.seconds, 1e-3) / self.its_seconds  # CPU time can be too short to count.
        times = f"{float(f'{ratio:.2g}'):g}×" if ratio > 0.1 else f"1/{1 / ratio:.0f}"
        return f"| {self.work} | {ours} | {self.yardstick} | {its} | {times} | {self.aim} |"


def duration(took: float) -> str:
    return f"{took:.1f} s" if took >= 2 else f"{1000 * took:,.{int(took < 0.02)}f} ms"


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


@dataclass(frozen=True)
class Trained:
    """An installation with `quick` active, and what its import and training took."""

    installation: Installation
    importing: float
    training: float

    @classmethod
    def on(cls, installation: Installation, file: Path, rules: Path | None = None) -> "Trained":
        installation.run("taxonomy", "list")  # Makes the tables, which happens only once.
        importing = seconds(installation.run, "import", file)
        if rules:
            installation.run("taxonomy", "load", rules)
        training = seconds(installation.run, "train", "--recipe", "quick")
        return cls(installation, importing, training)


@dataclass
class Bench:
    folder: Path
    funds: int
    team_funds: int
    keep: Path | None = None
    """The folder in which the large installations stay, for the next run."""
    database: str = ""
    """The URL of the PostgreSQL database that holds the million, if it is to be kept."""
    cpu_time: bool = False

    def clock(self) -> float:
        """Seconds on the wall or, with `cpu_time`, those of our programs and their database."""
        if not self.cpu_time:
            return time.perf_counter()
        programs = cpu_seconds_of_children()
        return programs + (cpu_seconds(self._database_server) if self.database else 0)

    def timed(self, action: Callable[[], object]) -> float:
        started = self.clock()
        action()
        return self.clock() - started

    def kept(self, name: str, **environment: str) -> Installation:
        installation = self.installation(**environment)
        if self.keep:
            self.keep.mkdir(parents=True, exist_ok=True)
            installation.data = self.keep.resolve() / name
        return installation

    def installation(self, **environment: str) -> Installation:
        compiled = {"PYTHONDONTWRITEBYTECODE": ""}  # As installed code is.
        return Installation(Path(tempfile.mkdtemp(dir=self.folder)), environment | compiled)

    def released(self) -> Installation:
        return self.installation(PYTHONPATH=str(self._released_code))

    def copy_of(self, trained: Trained) -> Installation:
        copy = self.installation()
        shutil.copytree(trained.installation.data, copy.data, dirs_exist_ok=True)
        return copy

    def universe(self, funds: int, first: int = 0) -> Path:
        file = self.folder / f"universe-{first}-{funds}.csv"
        return file if file.exists() else write_universe(file, funds, first=first)

    @cached_property
    def reference(self) -> Trained:
        return Trained.on(self.installation(), FUNDS, RULES)

    @cached_property
    def team(self) -> Trained:
        """A corpus in which one fund in five waits for its labels."""
        return Trained.on(self.installation(), self.universe(self.team_funds))

    @cached_property
    def _database_server(self) -> psutil.Process:
        with psycopg.connect(self.database) as connection:
            return psutil.Process(psutil.Process(connection.info.backend_pid).ppid())

    @cached_property
    def _released_code(self) -> Path:
        code = unpack_released(self.folder / COMMIT)
        assert code, ABSENT
        return code
