"""Every page, every API list and the main commands, as the corpus grows.

python -m benchmarks.scale [--funds 1000 10000 100000] [--long] [--postgres] [--skip PATTERN]
"""

import argparse
import math
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from html import unescape
from itertools import filterfalse
from statistics import median

import psutil

from benchmarks import servers
from benchmarks.desk import confirm, next_card
from benchmarks.installation import Installation, Site, cost_of, temporary
from benchmarks.speed.bench import duration, seconds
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
    "train --recipe quick",
    "export export.csv",
    "release create first",
    "import month.csv",
    "release create second",
    "release diff first second --output changes.csv",
    "release export second release.csv",
    "predict month.csv --output predicted.csv",
    "report --output report",
    "backup backup.zip",
    "taxonomy list",
)
MONTHLY_SHARE = 100
"""A month brings one new fund for every so many."""
FUNDS_PER_FILE, LONG_FUNDS_PER_FILE = 200_000, 25_000
"""More would be past the limit of a file's size."""
SPARE_MEMORY = 2e9
ASKED_ONCE_FROM = 2

Timing = tuple[str, float]


def run(installation: Installation, command: str) -> float:
    """Return a command's seconds, or infinity if it fails or nearly exhausts the memory."""
    with installation.running(*command.split()) as process, cost_of(process) as cost:
        while process.poll() is None and psutil.virtual_memory().available > SPARE_MEMORY:
            time.sleep(0.02)
    print(f"`{command}` ended with {process.returncode} after {cost}.", file=sys.stderr)
    return math.inf if process.returncode else cost.seconds


def time_commands(
    installation: Installation, funds: int, *, long: bool, skip: re.Pattern[str]
) -> Iterator[Timing]:
    installation.run("taxonomy", "list")  # Makes the tables.
    step, importing = LONG_FUNDS_PER_FILE if long else FUNDS_PER_FILE, 0.0
    for first in range(0, funds, step):
        size = min(step, funds - first)
        write_universe(installation.data / f"{first}.csv", size, first=first, long=long)
        importing += run(installation, f"import {first}.csv")
    yield "`import`", importing
    write_universe(installation.data / "month.csv", funds // MONTHLY_SHARE, first=funds, long=long)
    for command in filterfalse(skip.search, COMMANDS):
        yield f"`{command.partition(' --output')[0]}`", run(installation, command)


def time_requests(site: Site, skip: re.Pattern[str]) -> Iterator[Timing]:
    """One address of each route that links lead to, and of each list in the API."""
    paths = site.get("/api/schema/?format=json").json()["paths"]
    lists = [path for path, methods in paths.items() if "get" in methods and "{" not in path]
    waiting, seen = ["/", *FILTERS, *lists], set()
    while waiting:
        address = waiting.pop(0)
        route = address if address in FILTERS else re.sub(r"\d+", "N", address.partition("?")[0])
        if route in seen or skip.search(route):
            continue
        seen.add(route)
        answer = site.get(address, timeout=None)
        assert answer.status_code < 500, address
        if answer.ok:
            took = answer.elapsed.total_seconds()
            again = [seconds(site.get, address) for _ in range(2 * (took < ASKED_ONCE_FROM))]
            yield f"`{route}`", median([took, *again])
        if "html" in answer.headers["Content-Type"]:
            waiting += map(unescape, LINK.findall(answer.text))
    yield (
        "Load a card and confirm",
        median(seconds(lambda: confirm(site, next_card(site))) for _ in range(20)),
    )


def measure(funds: int, *, long: bool, postgres: bool, skip: re.Pattern[str]) -> Iterator[Timing]:
    with ExitStack() as stack:
        database = stack.enter_context(servers.postgres()) if postgres else ""
        installation = stack.enter_context(temporary(DATABASE_URL=database))
        yield from time_commands(installation, funds, long=long, skip=skip)
        with installation.serving("--processes", 1, "--queue"):
            yield from time_requests(installation.signed_in("admin"), skip)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--long", action="store_true", help="texts as long as a KID's")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--skip", type=re.compile, default="(?!)", help="commands and addresses")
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
