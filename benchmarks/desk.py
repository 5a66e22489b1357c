"""Server time and queries of confirm-and-next, beside an empty page, as the corpus grows.

python -m benchmarks.desk [--funds 1000 9331] [--rounds 200]
"""

import argparse
import csv
import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from html import unescape
from typing import Any, NamedTuple
from uuid import uuid4

import django
import numpy as np
from django.contrib.auth import get_user_model
from django.db import connection
from django.test import Client

from benchmarks.installation import Installation, temporary
from benchmarks.reference import FUNDS, RULES, read_rows

CARD = re.compile(r'data-fund="(\d+)" data-document="(\d+)" data-queue="(\S+)"')
OPEN_ROW = re.compile(
    r'data-taxonomy="(\d+)" data-revision="(\d+)" data-label="" data-suggested="([^"]+)"'
)
WARM_UP = 5


class Card(NamedTuple):
    fund: int
    save: dict[str, Any]
    """What the desk sends when every suggestion on it is confirmed."""


def deal(site: Any, holding: Collection[int] = (), turn: int = 0) -> Card:
    html = site.post(
        "/review/deal/", json={"queue": "unsure", "holding": list(holding), "turn": turn}
    ).text
    found = CARD.search(html)
    assert found, html
    fund = int(found[1])
    answers = [
        {"fund": fund, "taxonomy": int(pk), "revision": int(seen), "category": unescape(key)}
        for pk, seen, key in OPEN_ROW.findall(html)
    ]
    save = {"fund": fund, "document": int(found[2]), "queue": found[3], "answers": answers}
    return Card(fund, {"token": uuid4().hex[:24], "action": "confirm", **save})


def confirm(site: Any, card: Card) -> None:
    response = site.post("/review/save/", json=card.save)
    assert response.status_code == 204, response.text


class InProcess(Client):
    """The whole server but its socket, so that queries can be counted."""

    def post(self, path: str, json: Any) -> Any:
        return super().post(path, json, "application/json")


def analyst_in_process(installation: Installation) -> InProcess:
    """Sets Django up on that installation, which a process can do only once."""
    installation.run("user", "add", "analyst", "--role", "analyst")
    os.environ.update(
        KIIDWEB_DATA=str(installation.data),
        DATABASE_URL="",
        DJANGO_SETTINGS_MODULE="kiidweb.settings",
    )
    django.setup()
    site = InProcess(SERVER_NAME="localhost")
    site.force_login(get_user_model().objects.get(), "django.contrib.auth.backends.ModelBackend")
    return site


def grow(installation: Installation, funds: int) -> None:
    rows, file = read_rows(FUNDS), installation.data / "funds.csv"
    with file.open("w", newline="", encoding="utf-8") as output:
        writer = csv.DictWriter(output, list(rows[0]))
        writer.writeheader()
        writer.writerows(
            rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:funds]
        )
    installation.run("import", file)
    installation.run("taxonomy", "load", RULES)
    installation.run("train", "--recipe", "quick")


def measure(site: Client, rounds: int) -> dict[str, list[tuple[float, int]]]:
    """For each kind of request, the milliseconds and the queries of each round."""
    costs = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        queries = []
        with connection.execute_wrapper(lambda run, *query: queries.append(query) or run(*query)):
            started = time.perf_counter()
            yield
        costs[name].append((1000 * (time.perf_counter() - started), len(queries)))

    shown = deal(site)
    ahead = deal(site, [shown.fund])
    for turn in range(WARM_UP + rounds):
        with timed("confirm and next"):
            confirm(site, shown)
            shown, ahead = ahead, deal(site, [ahead.fund], turn)
        with timed("similar funds, loaded afterwards"):
            assert site.get(f"/review/similar/{shown.fund}/").status_code == 200
        with timed("empty signed-in page"):
            assert site.get("/account/password/").status_code == 200
    return {name: measured[WARM_UP:] for name, measured in costs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, nargs="+", default=[1000, 9331])
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    with temporary() as installation:
        site = analyst_in_process(installation)
        print("| funds | request | median, ms | p95, ms | queries |\n|---|---|---|---|---|")
        for funds in options.funds:
            grow(installation, funds)
            for name, measured in measure(site, options.rounds).items():
                times, queries = np.array(measured).T
                median, p95 = np.percentile(times, [50, 95])
                print(
                    f"| {funds:,} | {name} | {median:.1f} | {p95:.1f} | {np.median(queries):.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
