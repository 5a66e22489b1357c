"""A year of monthly releases of a large corpus: their time, and the space that they take.

python -m benchmarks.releases [--funds 100000] [--months 12]
"""

import argparse
import csv
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.installation import Installation, temporary
from benchmarks.speed.bench import seconds
from benchmarks.universe import write_universe

CHANGED_SHARES = (0.005, 0.01, 0.02)
"""The share of funds whose class changes in a month. The months use these in turn."""
SPACE = "SELECT SUM(pgsize) FROM dbstat WHERE name LIKE 'corpus_release%'"


def megabytes(installation: Installation) -> float:
    with closing(sqlite3.connect(installation.data / "kiidweb.sqlite3")) as database:
        return float(database.execute(SPACE).fetchone()[0]) / 1e6


def reclassify(installation: Installation, universe: Path, share: float, month: int) -> None:
    """Import another asset class for some funds, with all their share classes."""
    ids, assets = defaultdict(list), set()
    with universe.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            ids[row["fund_id"].partition("-")[0]].append(row["fund_id"])
            assets.add(row["asset"])
    chance, classes = random.Random(month), sorted(assets - {""})
    with (installation.data / "update.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["fund_id", "asset"])
        for fund in chance.sample(sorted(ids), round(share * len(ids))):
            asset = chance.choice(classes)
            writer.writerows([code, asset] for code in ids[fund])
    installation.run("import", "update.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--funds", type=int, default=100_000)
    parser.add_argument("--months", type=int, default=12)
    asked = parser.parse_args()
    with temporary() as installation:
        universe = write_universe(installation.data / "universe.csv", asked.funds)
        installation.run("import", universe)
        print("| Release | Seconds | Changes | Difference, seconds | MB added | Bytes a change |")
        print("|---|--:|--:|--:|--:|--:|")
        spent = seconds(installation.run, "release", "create", "0")
        size = megabytes(installation)
        print(f"| The first | {spent:.1f} | | | {size:.1f} | |", flush=True)

        def difference(old: int, new: int) -> tuple[int, float]:
            command = ("release", "diff", old, new, "--output", "changes.csv")
            spent = seconds(installation.run, *command)
            with (installation.data / "changes.csv").open(encoding="utf-8", newline="") as file:
                return sum(1 for _ in csv.DictReader(file)), spent

        for month in range(1, asked.months + 1):
            reclassify(installation, universe, CHANGED_SHARES[month % len(CHANGED_SHARES)], month)
            spent = seconds(installation.run, "release", "create", month)
            changes, comparing = difference(month - 1, month)
            added, size = megabytes(installation) - size, megabytes(installation)
            print(
                f"| Month {month} | {spent:.1f} | {changes:,} | {comparing:.1f} | {added:.2f} "
                f"| {1e6 * added / changes:.0f} |",
                flush=True,
            )
        changes, comparing = difference(0, asked.months)
        print(f"| The first against the last | | {changes:,} | {comparing:.1f} | | |")


if __name__ == "__main__":
    main()
