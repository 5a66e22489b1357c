"""Import the scraped file: alone, and into a served corpus while an analyst works.

python -m benchmarks.scraped [--rows N]
"""

import argparse
import csv
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.desk import confirm, next_card
from benchmarks.installation import Cost, cost_of, temporary, wait_until_idle
from benchmarks.reference import DATA, read_rows

SCRAPED = DATA / "funds" / "funds-as-scraped.csv"
OTHER_FUNDS = DATA / "funds" / "funds-other-languages.csv"
THINKING = 0.25


def by_command(file: Path) -> tuple[dict[str, int], Cost]:
    with temporary() as installation:
        process = installation.start("import", file, "--json", stdout=subprocess.PIPE)
        with cost_of(process) as cost:
            printed, _ = process.communicate()
        return json.loads(printed), cost


def beside_the_desk(file: Path) -> tuple[dict[str, int], Cost, list[float]]:
    """The cost is that of the server and all its workers; the times are of confirm-and-next."""
    with temporary() as installation:
        installation.run("import", OTHER_FUNDS)
        installation.run("train", "--recipe", "quick")
        with installation.serving() as server:
            expert, analyst = installation.api("expert"), installation.signed_in("analyst")
            wait_until_idle(expert)
            card, times = next_card(analyst), []
            with cost_of(server) as cost, file.open("rb") as upload:
                sent = expert.post("/api/imports/", {"apply": True}, files={"files": upload})
                address = sent.headers["Location"]
                while (batch := expert.get(address).json())["job"]["finished_at"] is None:
                    started = time.perf_counter()
                    confirm(analyst, card)
                    card = next_card(analyst)
                    times.append(1000 * (time.perf_counter() - started))
                    time.sleep(THINKING)
            assert batch["state"] == "applied", batch["job"]["error"]
            return batch["counts"], cost, times


def show(how: str, counts: dict[str, int], cost: Cost, desk: str = "") -> None:
    rows = sum(counts[outcome] for outcome in ("created", "updated", "unchanged"))
    cells = (f"{rows:,}", counts["rejected"], f"{counts['new_funds']:,}")
    spent = (f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}")
    print("|", " | ".join(map(str, (how, *cells, *spent, desk))), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, help="take only the first so many")
    limit = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / SCRAPED.name if limit else SCRAPED
        if limit:
            rows = read_rows(SCRAPED)[:limit]
            with file.open("w", newline="", encoding="utf-8") as output:
                csv.writer(output).writerows([rows[0], *(row.values() for row in rows)])
        print(
            "| import | rows | rejected | new funds | seconds | peak MB | desk ms: p50, p95, max |"
        )
        print("|---" * 7 + "|")
        show("by command, into an empty corpus", *by_command(file))
        counts, cost, times = beside_the_desk(file)
        desk = ", ".join(f"{ms:.0f}" for ms in np.percentile(times, [50, 95, 100]))
        show("by API, beside an analyst", counts, cost, desk)


if __name__ == "__main__":
    main()
