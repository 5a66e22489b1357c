"""Every page, every API list and the main commands, as the corpus grows.

python -m benchmarks.scale [--funds 1000 10000 100000] [--long] [--postgres] [--skip PATTERN]
python -m benchmarks.scale --funds 100000 --copy FOLDER/firm --cpu-time
"""

import argparse
import math
import re
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from html import unescape
from itertools import filterfalse
from pathlib import Path
from statistics import median

import psutil

from benchmarks import servers
from benchmarks.desk import confirm, next_card
from benchmarks.installation import Installation, Site, cost_of, cpu_seconds_of_children, temporary
from benchmarks.reference import DATA, RULES
from benchmarks.speed.bench import duration
from benchmarks.universe import write_universe

LINK = re.compile(r'(?:href|hx-get)="(/(?!static/)[^"#]*)"')
FILTERS = (
    "/funds/?q=emerging+bonds",
    "/funds/?taxonomy=asset&label=Bond",
    "/funds/?taxonomy=asset&status=unlabelled&sort=confidence",
    "/api/funds/?taxonomy=asset&label=Bond",
    "/search/?q=bond",
)
COMMANDS = (
    "export export.csv",
    "user add ann --role analyst",
    "user add ben --role analyst",
    "client set Banca --all-funds --taxonomy asset --taxonomy geo_area",
    "release create first --dry-run --output open.xlsx",
    "release create first",
    "import month.csv",
    "release create second",
    "release diff first second --output changes.csv",
    "release diff first second --client Banca --output changes.csv",
    "release export second release.csv",
    "accuracy draw second",
    "predict month.csv --output predicted.csv",
    "report --output report",
    "auto-accept status",
    "house proposals",
    "fund proposals",
    "draft create April",
    "draft edit April merge style Growth Value --into Tilted",
    "draft show April",
    "rules propose asset",
    "rules load rules.csv",
    "rules list",
    "taxonomy categories category crosswalk.csv",
    "backup backup.zip",
    "taxonomy list",
)
DECISION_TABLE = """rule,taxonomy,class,name,policy
Money funds,asset,Money market,money market,
Gold,sector,Precious metals,,gold mining
"""
MONTHLY_SHARE = 100
"""A month brings one new fund for every so many."""
FUNDS_PER_FILE, LONG_FUNDS_PER_FILE = 200_000, 25_000
"""More would be past the limit of a file's size."""
SPARE_MEMORY = 2e9
ASKED_ONCE_FROM = 2

Timing = tuple[str, float]
Clock = Callable[[], float]


def run(installation: Installation, command: str, clock: Clock) -> float:
    """Return a command's seconds, or infinity if it fails or nearly exhausts the memory."""
    started = clock()
    with installation.running(*command.split()) as process, cost_of(process) as cost:
        while process.poll() is None and psutil.virtual_memory().available > SPARE_MEMORY:
            time.sleep(0.05)
    print(f"`{command}` ended with {process.returncode} after {cost}.", file=sys.stderr)
    return math.inf if process.returncode else clock() - started


def time_building(
    installation: Installation, funds: int, *, long: bool, clock: Clock
) -> Iterator[Timing]:
    installation.run("taxonomy", "load", RULES)
    step, importing = LONG_FUNDS_PER_FILE if long else FUNDS_PER_FILE, 0.0
    for first in range(0, funds, step):
        size = min(step, funds - first)
        write_universe(installation.data / f"{first}.csv", size, first=first, long=long)
        importing += run(installation, f"import {first}.csv", clock)
    yield "`import`", importing
    yield "`train --recipe quick`", run(installation, "train --recipe quick", clock)


def time_commands(
    installation: Installation, skip: re.Pattern[str], clock: Clock
) -> Iterator[Timing]:
    (installation.data / "rules.csv").write_text(DECISION_TABLE)
    shutil.copy(DATA / "funds" / "crosswalk.csv", installation.data)
    for command in filterfalse(skip.search, COMMANDS):
        yield f"`{command.partition(' --output')[0]}`", run(installation, command, clock)


def time_requests(site: Site, skip: re.Pattern[str], clock: Clock) -> Iterator[Timing]:
    """One address of each route that links lead to, and of each list in the API."""

    def seconds(action: Callable[..., object], *arguments: object) -> float:
        started = clock()
        action(*arguments)
        return clock() - started

    paths = site.get("/api/schema/?format=json").json()["paths"]
    lists = [path for path, methods in paths.items() if "get" in methods and "{" not in path]
    waiting, seen = ["/", *FILTERS, *lists], set()
    while waiting:
        address = waiting.pop(0)
        route = address if address in FILTERS else re.sub(r"\d+", "N", address.partition("?")[0])
        if route in seen or skip.search(route):
            continue
        seen.add(route)
        started = clock()
        answer = site.get(address, timeout=None)
        assert answer.status_code < 500, address
        if answer.ok:
            took = clock() - started
            again = [seconds(site.get, address) for _ in range(2 * (took < ASKED_ONCE_FROM))]
            yield f"`{route}`", median([took, *again])
        if "html" in answer.headers["Content-Type"]:
            waiting += map(unescape, LINK.findall(answer.text))
    yield (
        "Load a card and confirm",
        median(seconds(lambda: confirm(site, next_card(site))) for _ in range(20)),
    )


def measure(
    funds: int,
    *,
    long: bool,
    postgres: bool,
    skip: re.Pattern[str],
    copy: Path | None,
    clock: Clock,
) -> Iterator[Timing]:
    with ExitStack() as stack:
        database = stack.enter_context(servers.postgres()) if postgres else ""
        installation = stack.enter_context(temporary(DATABASE_URL=database))
        if copy:
            shutil.copytree(copy, installation.data, dirs_exist_ok=True)
            installation.run("taxonomy", "list")  # Upgrades its tables.
        else:
            yield from time_building(installation, funds, long=long, clock=clock)
        month = funds // MONTHLY_SHARE
        write_universe(installation.data / "month.csv", month, first=funds, long=long)
        yield from time_commands(installation, skip, clock)
        with installation.serving("--processes", 1, "--queue"):
            yield from time_requests(installation.signed_in("admin", "timer"), skip, clock)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--long", action="store_true", help="texts as long as a KID's")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--skip", type=re.compile, default="(?!)", help="commands and addresses")
    parser.add_argument("--copy", type=Path, help="start from a copy of this SQLite installation")
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=cpu_seconds_of_children,
        default=time.perf_counter,
        help="for a busy machine; it leaves out PostgreSQL's time",
    )
    options = vars(parser.parse_args())
    sizes, times = options.pop("funds"), defaultdict[str, dict[int, float]](dict)
    for funds in sizes:
        for work, took in measure(funds, **options):
            times[work][funds] = took
            print(f"{funds:,} funds, {work}: {duration(took)}", file=sys.stderr)

    print("| Work |", *(f"{funds:,} funds |" for funds in sizes))
    print("|---|" + "--:|" * len(sizes))
    for work, own in sorted(times.items(), key=lambda item: -max(item[1].values())):
        print(f"| {work} |", *(f"{duration(own[n]) if n in own else ''} |" for n in sizes))


if __name__ == "__main__":
    main()
