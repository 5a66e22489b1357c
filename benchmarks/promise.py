"""Is a promise of 98% kept on the test houses, and how many of their funds need nobody?

python -m benchmarks.promise [--no-conditions] [--recipe best] [--labels 500] [--seed 1]
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence

from benchmarks.installation import temporary
from benchmarks.predictions import Decisions, predict, real_decisions, train
from benchmarks.reference import FUNDS, TAXONOMIES, TEXT_TAXONOMIES, Row, read_rows

SMALL_HOUSE = 10


def _need_nobody(pairs: Sequence[tuple[Row, Row]], taxonomies: Sequence[str]) -> float:
    """Of the funds that have a decision in these taxonomies."""
    funds = [found for pair in pairs if (found := Decisions.of([pair], taxonomies)).cells]
    return sum(fund.are_all_accepted for fund in funds) / len(funds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conditions", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--recipe", default="quick", help="a name, with any flags of `train`")
    parser.add_argument("--labels", type=int, help="of so many random funds only")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    rows = read_rows(FUNDS)
    test = real_decisions([row for row in rows if row["split"] == "test"])
    with temporary() as installation:
        training = [row for row in rows if row["split"] == "train"]
        if options.labels:
            training = random.Random(options.seed).sample(training, options.labels)
        train(
            installation, training, TAXONOMIES, conditions=options.conditions, recipe=options.recipe
        )
        every = list(zip(test, predict(installation, test), strict=True))
    sizes = Counter(row["company"] for row in test)
    small = [pair for pair in every if sizes[pair[0]["company"]] <= SMALL_HOUSE]

    print("| taxonomy | decisions | accepted | right | in small houses | accepted | right |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    sets = {"**text taxonomies**": TEXT_TAXONOMIES, "**all**": TAXONOMIES}
    for title, names in ({name: (name,) for name in TAXONOMIES} | sets).items():
        print(f"| {title} | {Decisions.of(every, names)} | {Decisions.of(small, names)} |")
    print("\n| | suggestions right | funds that need nobody | in small houses |")
    print("|---|--:|--:|--:|")
    for title, names in sets.items():
        shares = " | ".join(f"{_need_nobody(pairs, names):.1%}" for pairs in (every, small))
        print(f"| {title} | {Decisions.of(every, names).accuracy:.1%} | {shares} |")
    blanks = [found["geo_area_auto"] == "true" for truth, found in every if not truth["geo_area"]]
    print(f"\nOf the cells left blank in geo_area, {sum(blanks) / len(blanks):.1%} are accepted.")


if __name__ == "__main__":
    main()
