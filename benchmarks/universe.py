"""A corpus of any size, made from the reference funds, for speed alone."""

import csv
import random
from pathlib import Path

from benchmarks.reference import DATA, FUNDS, read_rows

SHARE_CLASSES = ("A Acc", "I Inc")


def write_universe(path: Path, funds: int, *, first: int = 0, long: bool = False) -> Path:
    """Each round through the reference funds has houses of its own and loses other words.

    Four funds in five have two share classes, and one in five has no labels. A `long` policy
    goes on with that of a French KID.
    """
    originals, chance = read_rows(FUNDS), random.Random(first)
    sequels = [kid["policy"] for kid in read_rows(DATA / "kid" / "policies.csv")] if long else [""]
    labels = [c for c in originals[0] if c not in ("fund_id", "name", "company", "policy", "split")]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["fund_id", "name", "company", "policy", *labels])
        for number in range(first, first + funds):
            copy, index = divmod(number, len(originals))
            fund = originals[index]
            whole = f"{fund['policy']} {sequels[number % len(sequels)]}"
            words = [word for word in whole.split() if chance.random() > 0.05]
            policy = f"{' '.join(words)} Mandate {number}."
            classes = [fund[name] if number % 5 else "" for name in labels]
            for suffix in SHARE_CLASSES[: 1 + (chance.random() < 0.8)]:
                name = f"{fund['name']} Class {suffix}"
                house = f"R{copy}{fund['company']}" if fund["company"] else ""
                writer.writerow([f"{number}-{suffix[0]}", name, house, policy, *classes])
    return path
