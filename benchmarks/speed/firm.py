"""The rows of a whole firm: 100,000 funds on SQLite, and 1,000,000 on PostgreSQL."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from statistics import median
from uuid import uuid4

from benchmarks import desk, servers
from benchmarks.copies import multiply
from benchmarks.installation import Installation, Site, cost_of
from benchmarks.reference import RULES
from benchmarks.speed.bench import Bench, Figure

PAGES = {
    "home": "/",
    "auto-accept": "/auto-accept/",
    "a taxonomy's scores": "/overview/1/",
    "a taxonomy's classes": "/taxonomies/1/",
    "its advice": "/taxonomies/1/advice/",
    "duplicates": "/funds/duplicates/",
}
EMPTY_PAGE = "/account/password/"
TURNS = 5
COPIES = 10
MONTHLY_SHARE = 100


def on_sqlite(bench: Bench) -> Iterator[Figure]:
    installation, title = bench.kept("firm"), f"{bench.funds:,} funds"
    if _is_new(installation):
        _import_universe(bench, installation)
        installation.run("train", "--recipe", "quick")
    yield from _pages(bench, installation, title, aim="0.3 s")
    yield _dry_run(bench, installation, title)
    yield from _monthly_imports(bench, installation, title, bench.funds)


def on_postgresql(bench: Bench) -> Iterator[Figure]:
    funds = COPIES * bench.funds
    title = f"{funds:,} funds on PostgreSQL"
    with ExitStack() as stack:
        database = bench.database or stack.enter_context(servers.postgres())
        installation = bench.kept("million", DATABASE_URL=database)
        if _is_new(installation):
            _import_universe(bench, installation)
            multiply(database, COPIES)
        if not _has_a_model(installation):
            yield from _pages(bench, installation, f"{title}, with no model", aim="1 s")
            took, megabytes = _command(bench, installation, "train", "--recipe", "quick")
            work = f"{title}: `quick`, in {megabytes:,.0f} MB"
            yield Figure(work, took, "`quick` on `funds.csv`", bench.reference.training, "8 GB")
        yield from _pages(bench, installation, title, aim="1 s")
        yield from _monthly_imports(bench, installation, title, funds)


def _is_new(installation: Installation) -> bool:
    return not installation.run("taxonomy", "list", "--json")["taxonomies"]


def _has_a_model(installation: Installation) -> bool:
    return bool(installation.run("taxonomy", "show", "asset", "--json")["estimate"])


def _import_universe(bench: Bench, installation: Installation) -> None:
    installation.run("taxonomy", "load", RULES)
    installation.run("import", bench.universe(bench.funds))


def _pages(bench: Bench, installation: Installation, title: str, *, aim: str) -> Iterator[Figure]:
    """Each is the first request after a save, in a process that has served the page before."""
    with installation.serving("--processes", 1, "--queue", "bulk"):
        site = installation.signed_in("admin", f"admin-{uuid4().hex[:8]}")
        _wait_for_the_bulk_worker(site)
    with installation.serving("--processes", 1, "--queue"):
        empty = bench.timed(lambda: [_get(site, EMPTY_PAGE) for _ in range(50)]) / 50
        fund = site.get("/api/funds/?taxonomy=asset&label=Bond&page_size=1").json()["results"][0]

        def figure(name: str, action: Callable[[], object]) -> Figure:
            times = [bench.timed(action)]
            for turn in range(TURNS):
                _correct(site, fund["id"], "Global" if turn % 2 else "Europe")
                times.append(bench.timed(action))
            work = f"{title}: {name} ({times[0]:.1f} s the first time)"
            return Figure(work, median(times[1:]), "an empty signed-in page", empty, aim)

        def open_the_desk() -> None:
            _get(site, "/review/")
            desk.claim_cards(site, count=3)
            _get(site, "/review/waiting/")

        for name, address in PAGES.items():
            yield figure(name, partial(_get, site, address))
        yield figure("the desk, its first cards and its count", open_the_desk)


def _dry_run(bench: Bench, installation: Installation, title: str) -> Figure:
    with installation.serving("--processes", 1, "--queue", "bulk"):
        site = installation.api("manager", f"manager-{uuid4().hex[:8]}")
        _wait_for_the_bulk_worker(site)
        asking = bench.timed(lambda: site.post("/api/dry-runs/", json={"type": "xlsx"}))
        writing = bench.timed(lambda: _wait_for_the_bulk_worker(site))
        assert site.get("/api/jobs/?kind=releases.dry_run").json()["results"][0]["state"] == "done"
    return Figure(f"{title}: asking for the dry run's xlsx", asking, "its job", writing, "a job")


def _monthly_imports(
    bench: Bench, installation: Installation, title: str, funds: int
) -> Iterator[Figure]:
    # Numbered from the time of day, so that the funds are new to a kept installation.
    file = bench.universe(funds // MONTHLY_SHARE, first=1000 * int(time.time()))
    empty = bench.installation()
    empty.run("taxonomy", "load", RULES)
    for work in ("an import of 1% more", "the same file again"):
        took, megabytes = _command(bench, installation, "import", file)
        alone, its_megabytes = _command(bench, empty, "import", file)
        yardstick = f"the same on an SQLite with no other funds, in {its_megabytes:,.0f} MB"
        yield Figure(
            f"{title}: {work}, in {megabytes:,.0f} MB", took, yardstick, alone, "follows the file"
        )


def _command(bench: Bench, installation: Installation, *arguments: object) -> tuple[float, float]:
    """Return a command's seconds and its peak memory in MB."""
    started = bench.clock()
    with installation.running(*arguments) as process, cost_of(process) as cost:
        assert process.wait() == 0, (installation.data / "log").read_text()[-2000:]
    return bench.clock() - started, cost.megabytes


def _get(site: Site, address: str) -> None:
    answer = site.get(address, timeout=None, allow_redirects=False)
    assert answer.status_code == 200, f"{address} answered {answer.status_code}"


def _correct(site: Site, fund_id: int, region: str) -> None:
    labels = site.get(f"/api/funds/{fund_id}/").json()["labels"]
    revision = next(label["revision"] for label in labels if label["taxonomy"] == "geo_area")
    label = {"fund": fund_id, "taxonomy": "geo_area", "name": region, "revision": revision}
    site.post("/api/labels/", json={"labels": [label]}).raise_for_status()


def _wait_for_the_bulk_worker(site: Site) -> None:
    """Wait until it has started and is idle. At its start, it saves the census if that is due."""

    def is_idle() -> bool:
        states = ("queued", "running")
        busy = any(site.get(f"/api/jobs/?queue=bulk&state={s}").json()["count"] for s in states)
        return not busy and "bulk" not in site.get("/health").json()["queues_without_worker"]

    servers.eventually(is_idle, 3600, every=2)
    time.sleep(2)
    servers.eventually(is_idle, 3600, every=2)
