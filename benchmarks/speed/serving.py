"""The rows that time a running server."""

import csv
import random
from collections.abc import Iterator
from datetime import datetime
from statistics import median
from typing import Any

import numpy as np

from benchmarks import crowd, desk, servers
from benchmarks.installation import Installation, Site, wait_until_idle
from benchmarks.pages import explore_map
from benchmarks.reference import FUNDS, read_rows
from benchmarks.speed.bench import RELEASED, Bench, Figure, seconds

LONG_TEXT = 480_000


def confirm_and_next(bench: Bench) -> Iterator[Figure]:
    costs = desk.measure(desk.analyst_in_process(bench.copy_of(bench.team)), rounds=100)
    ours, empty = (
        np.mean(costs[name], axis=0) for name in ("confirm and next", "empty signed-in page")
    )
    work = f"Confirm and next, in {ours[1]:.0f} queries"
    yield Figure(work, ours[0] / 1000, "an empty signed-in page", empty[0] / 1000, "2×")


def correction_to_suggestions(bench: Bench) -> Iterator[Figure]:
    """Time a running server's second refit, from its start until the last fund is scored."""
    installation = bench.copy_of(bench.team)
    site = installation.api("expert")
    with installation.serving():
        for fund in site.get("/api/funds/?taxonomy=asset&label=Bond&page_size=2").json()["results"]:
            wait_until_idle(site)
            last = max((job["id"] for job in _jobs(site)), default=0)
            revision = next(c["revision"] for c in fund["labels"] if c["taxonomy"] == "asset")
            label = {"fund": fund["id"], "taxonomy": "asset", "name": "Equity"}
            saved = site.post("/api/labels/", json={"labels": [label | {"revision": revision}]})
            saved.raise_for_status()
        wait_until_idle(site)
        kinds = ("runs.refresh", "runs.score")
        jobs = [job for job in _jobs(site) if job["id"] > last and job["kind"] in kinds]
    started = min(datetime.fromisoformat(job["started_at"]) for job in jobs)
    finished = max(datetime.fromisoformat(job["finished_at"]) for job in jobs)
    work = f"A correction to new suggestions, at {bench.team_funds:,} funds"
    took = (finished - started).total_seconds()
    yield Figure(work, took, "`train --recipe quick`", bench.team.training, "5 s")


def crowd_on_sqlite(bench: Bench) -> Iterator[Figure]:
    yield _crowd(bench, bench.copy_of(bench.team), "SQLite")


def crowd_on_postgresql(bench: Bench) -> Iterator[Figure]:
    bench.team.installation.run("backup", bench.folder / "team.zip")
    with servers.postgres() as database, servers.redis() as broker:
        installation = bench.installation(DATABASE_URL=database, KIIDWEB_BROKER_URL=broker)
        installation.run("restore", bench.folder / "team.zip")
        yield _crowd(bench, installation, "PostgreSQL")


def long_fund_page(bench: Bench) -> Iterator[Figure]:
    text = " ".join(fund["policy"] for fund in read_rows(FUNDS))[:LONG_TEXT]
    chance = random.Random(0)
    revised = " ".join(word for word in text.split() if chance.random() > 0.01)
    times = []
    for installation in (bench.installation(), bench.released()):
        for policy in (text, revised):
            with (installation.data / "fund.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([["fund_id", "name", "policy"], ["1", "Long", policy]])
            installation.run("import", "fund.csv")
        with installation.serving("--queue"):
            site = installation.signed_in("expert")
            fund = site.get("/api/funds/").json()["results"][0]
            assert fund["policy"]["version"] == 2
            times.append(median(seconds(_open, site, f"/funds/{fund['id']}/") for _ in range(3)))
    work = f"The page of a fund with two versions of {LONG_TEXT:,} characters"
    yield Figure(work, times[0], RELEASED, times[1], "0.5 s")


def map_zoom(bench: Bench) -> Iterator[Figure]:
    installation = bench.copy_of(bench.reference)
    with installation.serving("--queue"):
        spent = explore_map(installation.signed_in("expert"))
    zoom, opening = spent["A zoom"] / 1000, spent["Opening it"] / 1000
    yield Figure("A zoom of the map", zoom, "opening the map", opening, "100 ms")


def _crowd(bench: Bench, installation: Installation, database: str) -> Figure:
    more = bench.universe(bench.team_funds, first=bench.team_funds)
    result = crowd.during_import_and_refit(installation, more)
    work = (
        f"Twenty analysts during an import and a refit, p95 on {database} "
        f"({len(result.seconds):,} saves, {result.errors} errors, {result.lost} lost)"
    )
    ours, empty = np.percentile(result.seconds, 95), np.percentile(result.empty_page, 95)
    return Figure(work, ours, "an empty page meanwhile", empty, "150 ms")


def _jobs(site: Site) -> list[dict[str, Any]]:
    return site.get("/api/jobs/").json()["results"]


def _open(site: Site, address: str) -> None:
    site.get(address).raise_for_status()
