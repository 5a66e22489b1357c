"""Samples a second from each offline method, embedding aside."""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path
from time import perf_counter

from augment.methods import Method
from augment.noise import make_noise
from augment.plan import balance_to_median
from augment.sta import find_roles
from benchmarks.augment_drift import OFFLINE
from benchmarks.augment_samples import originals_of
from benchmarks.reference import reference_funds
from classifier.encoders.embedding import embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--taxonomy", default="maturity")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings")
    options = parser.parse_args()

    originals = originals_of(reference_funds([options.taxonomy]), options.taxonomy)
    wanted = balance_to_median(Counter(fund.label for fund in originals), Method.STA).noised
    roles = find_roles(originals, wanted, partial(embed, cache=options.cache))
    print("| Method | Samples | Samples a second |\n|---|---|---|")
    for method in OFFLINE:
        start = perf_counter()
        made = sum(
            len(list(make_noise(originals, wanted, method, roles=roles, seed=seed)))
            for seed in range(10)
        )
        print(f"| {method.label} | {made:,} | {made / (perf_counter() - start):,.0f} |")


if __name__ == "__main__":
    main()
