"""Server time and queries of confirm-and-next, beside an empty page, as the corpus grows.

python -m benchmarks.desk [--funds 1000 9331] [--rounds 200]
"""

import argparse
import csv
import json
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

CARD = re.compile(r'data-fund="(\d+)" data-document="(\d+)" data-queue="(\S+)" data-rows="(.*?)"')
MOST_CARDS = 10
"""How many funds the desk's script loads at once, after its first few."""
WARM_UP = 5


class Card(NamedTuple):
    fund: int
    save: dict[str, Any]
    """What the desk sends when every suggestion on it is confirmed."""


def next_card(site: Any) -> Card:
    return claim_cards(site)[0]


def claim_cards(
    site: Any, holding: Collection[int] = (), turn: int = 0, count: int = 1
) -> list[Card]:
    message = {"queue": "unsure", "holding": list(holding), "turn": turn, "count": count}
    html = site.post("/review/cards/", json=message).text
    cards = [_card(*found) for found in CARD.findall(html)]
    assert cards, html
    return cards


def _card(fund: str, document: str, queue: str, rows: str) -> Card:
    answers = [
        {"fund": int(fund), "category": row["suggested"]}
        | {part: row[part] for part in ("taxonomy", "revision", "suggested")}
        | _cited(row["passages"])
        for row in json.loads(unescape(rows))
        if row["suggested"] and not row["label"]
    ]
    save = {"fund": int(fund), "document": int(document), "queue": queue, "answers": answers}
    return Card(int(fund), {"token": uuid4().hex[:24], "action": "confirm", **save})


def _cited(passages: list[dict[str, Any]]) -> dict[str, Any]:
    if not passages:
        return {}
    return {"evidence": passages[0]["text"], "evidence_document": passages[0]["document"]}


def confirm(site: Any, card: Card) -> None:
    response = site.post("/review/save/", json=card.save)
    assert response.status_code == 204, response.text


def confirm_and_next(site: Any, cards: list[Card], turn: int) -> Card:
    """Make the requests that the desk's script makes for one fund, and return its card."""
    confirm(site, card := cards.pop(0))
    if len(cards) <= 1:
        cards += claim_cards(site, [each.fund for each in cards], turn, MOST_CARDS)
    return card


class InProcess(Client):
    """Calls the server without a socket, so that its queries can be counted."""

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

    cards = claim_cards(site, count=2)
    for turn in range(WARM_UP + rounds):
        with timed("confirm and next"):
            confirm_and_next(site, cards, turn)
        with timed("similar funds, loaded afterwards"):
            assert site.get(f"/review/similar/{cards[0].fund}/").status_code == 200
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
        print("| funds | request | mean, ms | p95, ms | queries |\n|---|---|---|---|---|")
        for funds in options.funds:
            grow(installation, funds)
            for name, measured in measure(site, options.rounds).items():
                times, queries = np.array(measured).T
                mean, p95 = times.mean(), np.percentile(times, 95)
                print(
                    f"| {funds:,} | {name} | {mean:.1f} | {p95:.1f} | {queries.mean():.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
