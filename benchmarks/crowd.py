"""Twenty analysts each save once a second during an import and a refit, on both databases."""

import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import requests

from benchmarks import servers
from benchmarks.desk import confirm, deal
from benchmarks.installation import Installation, Site, invited, temporary
from benchmarks.universe import write_universe

ANALYSTS = 20
FUNDS = 10_000
FUNDS_PER_CHUNK = 5000
LONGEST = 600


@dataclass
class Shift:
    saved: list[dict[str, Any]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    errors: int = 0


def work(site: Site, over: threading.Event) -> Shift:
    shift, pause = Shift(), np.random.default_rng().random()
    while not over.wait(pause):
        started = time.monotonic()
        try:
            card = deal(site)
            confirm(site, card)
            shift.saved += card.save["answers"]
        except (AssertionError, requests.RequestException):
            shift.errors += 1
        shift.seconds.append(time.monotonic() - started)
        pause = max(0, 1 - shift.seconds[-1])
    return shift


def saved_labels(site: Site, funds: set[int]) -> Counter[int]:
    """How many labels of each fund people have saved."""
    histories = (site.get(f"/api/labels/?fund={fund}").json()["results"] for fund in funds)
    return Counter(
        e["fund"] for events in histories for e in events if e["labelled_by"] == "person"
    )


def analysts(admin: Site) -> Iterator[Site]:
    for number in range(ANALYSTS):
        invitation = admin.post("/users/", {"name": f"analyst{number}", "role": "analyst"}).text
        yield invited(admin.url, re.findall(r"/invitation/[\w/-]+", invitation)[0])


def measure(installation: Installation) -> str:
    installation.run("import", write_universe(installation.data / "first.csv", FUNDS))
    installation.run("train", "--recipe", "quick")
    more = write_universe(installation.data / "more.csv", FUNDS, first=FUNDS)
    expert, over = installation.api("expert"), threading.Event()

    def has_refitted() -> bool:
        """Whether a refit that saw the new funds has scored its last chunk."""
        done = expert.get("/api/jobs/?kind=runs.score&state=done").json()["results"]
        chunks = Counter(chunk["parent"] for chunk in done).values()
        return max(chunks) * FUNDS_PER_CHUNK >= 2 * FUNDS

    with installation.serving(), ThreadPoolExecutor(ANALYSTS) as threads:
        sites = list(analysts(installation.signed_in("admin")))
        started = time.monotonic()
        working = [threads.submit(work, site, over) for site in sites]
        try:
            with more.open("rb") as file:
                expert.post("/api/imports/", {"apply": "true"}, files={"files": file})
            servers.eventually(has_refitted, LONGEST, every=2)
        finally:
            over.set()
        shifts, lasted = [shift.result() for shift in working], time.monotonic() - started
        acknowledged = [answer["fund"] for shift in shifts for answer in shift.saved]
        found = saved_labels(expert, set(acknowledged))
        failed = expert.get("/api/jobs/?state=failed").json()["count"]

    lost = (Counter(acknowledged) - found).total()
    times = 1000 * np.concatenate([shift.seconds for shift in shifts])
    errors = failed + sum(shift.errors for shift in shifts)
    return (
        f"{lasted:.0f} s | {len(times):,} | {len(acknowledged):,} | {errors} | {lost} | "
        f"{np.median(times):.0f} ms | {np.percentile(times, 95):.0f} ms | {times.max():.0f} ms"
    )


def main() -> None:
    print("| database | lasted | saves | labels | errors | lost | median | p95 | slowest |")
    print("|---" * 9 + "|")
    with temporary() as installation:
        print(f"| SQLite | {measure(installation)} |", flush=True)
    with (
        servers.postgres() as database,
        servers.redis() as broker,
        temporary(DATABASE_URL=database, KIIDWEB_BROKER_URL=broker) as installation,
    ):
        print(f"| PostgreSQL and Redis | {measure(installation)} |")


if __name__ == "__main__":
    main()
