"""Twenty analysts each save once a second during an import and a refit."""

import re
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import requests

from benchmarks.desk import MOST_CARDS, Card, claim_cards, confirm_and_next
from benchmarks.installation import Installation, Site, invited, wait_until_idle
from benchmarks.reference import read_rows
from benchmarks.servers import eventually

ANALYSTS = 20
LONGEST = 600


@dataclass
class Shift:
    saved: list[dict[str, Any]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    errors: int = 0


@dataclass(frozen=True)
class Result:
    seconds: list[float]
    """The seconds of each turn, which is a save and, when no card is left, loading ten more."""
    empty_page: list[float]
    errors: int
    lost: int


def work(site: Site, cards: list[Card], over: threading.Event) -> Shift:
    """Save once a second on a fixed schedule, so that a long wait does not align the analysts."""
    shift, beat = Shift(), np.random.default_rng().random()
    while not over.wait((beat - time.monotonic()) % 1):
        started = time.monotonic()
        try:
            shift.saved += confirm_and_next(site, cards, len(shift.seconds)).save["answers"]
        except (AssertionError, IndexError, requests.RequestException):
            shift.errors += 1
        shift.seconds.append(time.monotonic() - started)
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


def during_import_and_refit(installation: Installation, more: Path) -> Result:
    """Time from the upload of `more` funds until a refit has given them all a suggestion."""
    expert, over = installation.api("expert"), threading.Event()
    last_code, empty_page = read_rows(more)[-1]["fund_id"], []

    def has_refitted() -> bool:
        started = time.monotonic()
        admin.get("/account/password/").raise_for_status()
        empty_page.append(time.monotonic() - started)
        if len(empty_page) % 4:
            return False
        funds = expert.get("/api/funds/", params={"q": last_code}).json()["results"]
        return any(
            label["suggestion"]
            for fund in funds
            if last_code in [each["code"] for each in fund["share_classes"]]
            for label in fund["labels"]
        )

    with installation.serving(), ThreadPoolExecutor(ANALYSTS) as threads:
        admin = installation.signed_in("admin")
        sites = list(analysts(admin))
        wait_until_idle(expert)
        # As in the middle of a day, each has a different number of cards left.
        claimed = [claim_cards(site, count=1 + n % MOST_CARDS) for n, site in enumerate(sites)]
        working = [threads.submit(work, *own, over) for own in zip(sites, claimed, strict=True)]
        try:
            with more.open("rb") as file:
                expert.post("/api/imports/", {"apply": "true"}, files={"files": file})
            eventually(has_refitted, LONGEST, every=0.5)
        finally:
            over.set()
        shifts = [shift.result() for shift in working]
        acknowledged = [answer["fund"] for shift in shifts for answer in shift.saved]
        found = saved_labels(expert, set(acknowledged))
        failed = expert.get("/api/jobs/?state=failed").json()["count"]
    return Result(
        seconds=[took for shift in shifts for took in shift.seconds],
        empty_page=empty_page,
        errors=failed + sum(shift.errors for shift in shifts),
        lost=(Counter(acknowledged) - found).total(),
    )
