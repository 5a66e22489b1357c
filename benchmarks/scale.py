"""Every page, every API list and the main commands, as the corpus grows.

python -m benchmarks.scale [--funds 1000 10000 100000] [--long] [--postgres]
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from html import unescape
from statistics import median

from benchmarks import servers
from benchmarks.desk import confirm, deal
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
    "import universe.csv",
    "train --recipe quick",
    "export export.csv",
    "import universe.csv --dry-run",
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

Timing = tuple[str, float]


def time_commands(installation: Installation, funds: int, *, long: bool) -> Iterator[Timing]:
    write_universe(installation.data / "universe.csv", funds, long=long)
    write_universe(installation.data / "month.csv", funds // MONTHLY_SHARE, first=funds, long=long)
    installation.run("taxonomy", "list")  # Makes the tables.
    for command in COMMANDS:
        with installation.running(*command.split()) as process, cost_of(process) as cost:
            if process.wait():
                log = (installation.data / "log").read_text()
                sys.exit(f"`{command}` ended with {process.returncode}, at {cost}.\n{log[-2000:]}")
        print(f"{funds:,} funds, `{command}`: {cost}", file=sys.stderr)
        yield f"`{command}`", cost.seconds


def time_requests(site: Site) -> Iterator[Timing]:
    """One address of each route that links lead to, and of each list in the API."""
    paths = site.get("/api/schema/?format=json").json()["paths"]
    lists = [path for path, methods in paths.items() if "get" in methods and "{" not in path]
    waiting, seen = ["/", *FILTERS, *lists], set()
    while waiting:
        address = waiting.pop(0)
        route = address if address in FILTERS else re.sub(r"\d+", "N", address.partition("?")[0])
        if route in seen:
            continue
        seen.add(route)
        answer = site.get(address, timeout=None)
        assert answer.status_code < 500, address
        if answer.ok:
            again = (site.get(address, timeout=None).elapsed.total_seconds() for _ in range(2))
            yield f"`{route}`", median([answer.elapsed.total_seconds(), *again])
        if "html" in answer.headers["Content-Type"]:
            waiting += map(unescape, LINK.findall(answer.text))
    yield "Deal and confirm", median(seconds(lambda: confirm(site, deal(site))) for _ in range(20))


def measure(funds: int, *, long: bool, postgres: bool) -> Iterator[Timing]:
    with ExitStack() as stack:
        database = stack.enter_context(servers.postgres()) if postgres else ""
        installation = stack.enter_context(temporary(DATABASE_URL=database))
        yield from time_commands(installation, funds, long=long)
        with installation.serving("--processes", 1, "--queue"):
            yield from time_requests(installation.signed_in("admin"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--long", action="store_true", help="texts as long as a KID's")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    times = defaultdict[str, dict[int, float]](dict)
    for funds in options.funds:
        for work, took in measure(funds, long=options.long, postgres=options.postgres):
            times[work][funds] = took

    print("| Work |", *(f"{funds:,} funds |" for funds in options.funds))
    print("|---|" + "--:|" * len(options.funds))
    for work, own in sorted(times.items(), key=lambda item: -max(item[1].values())):
        print(f"| {work} |", *(f"{duration(own[n]) if n in own else ''} |" for n in options.funds))


if __name__ == "__main__":
    main()
