"""`quick` on French KIDs, trained on the two fund files and on other houses' KIDs only.

python -m benchmarks.kids [--conditions]
"""

import argparse
from collections.abc import Sequence

from benchmarks.installation import temporary
from benchmarks.predictions import Decisions, predict, train
from benchmarks.reference import DATA, FUNDS, Row, read_rows
from classifier.folds import house_family

TAXONOMIES = ("asset", "geo_area", "sector")
AMUNDI, OTHER_PARTS = -1, 2
AMUNDI_FAMILIES = {"amundi", "ca", "bft"}


def parts_of(kids: Sequence[Row]) -> list[int]:
    """Amundi and its affiliates are one part, and the other houses are spread over the rest."""
    houses = [
        "amundi" if "amundi" in kid["name"].lower() else house_family(kid["company"])
        for kid in kids
    ]
    others = sorted(set(houses) - AMUNDI_FAMILIES)
    return [others.index(house) % OTHER_PARTS if house in others else AMUNDI for house in houses]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conditions", action="store_true", help="set the reference conditions")
    conditions = parser.parse_args().conditions
    funds = read_rows(FUNDS, FUNDS.with_name("funds-other-languages.csv"))
    kids = [kid | {"fund_id": kid["isin"]} for kid in read_rows(DATA / "kid" / "policies.csv")]
    parts = parts_of(kids)

    found: dict[int, list[tuple[Row, Row]]] = {}
    for part in sorted(set(parts)):
        unseen = [kid for kid, own in zip(kids, parts, strict=True) if own == part]
        seen = [kid for kid, own in zip(kids, parts, strict=True) if own != part]
        with temporary() as installation:
            train(installation, funds + seen, TAXONOMIES, conditions=conditions)
            found[part] = list(zip(unseen, predict(installation, unseen), strict=True))

    every = [pair for pairs in found.values() for pair in pairs]
    batches = {"all": every, "Amundi": found[AMUNDI], "other houses": every[len(found[AMUNDI]) :]}
    print(f"| KIDs | {' | '.join(TAXONOMIES)} | mean | decisions | accepted | right |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for title, pairs in batches.items():
        accuracy = [Decisions.of(pairs, [name]).accuracy for name in TAXONOMIES]
        shown = " | ".join(f"{value:.3f}" for value in [*accuracy, sum(accuracy) / len(accuracy)])
        print(f"| {title}, {len(pairs)} | {shown} | {Decisions.of(pairs, TAXONOMIES)} |")


if __name__ == "__main__":
    main()
