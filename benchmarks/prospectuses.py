"""Long documents: the three large strategies of SEC summary prospectuses, or French KIDs.

The long encoders need a GPU, or many hours.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import kids
from benchmarks.reference import DATA, as_dataset, read_rows
from benchmarks.training_runs import measure
from classifier.dataset import Dataset
from classifier.encoders.hub import MINILM, MODERNBERT
from classifier.recipes.base import Recipe
from classifier.recipes.best import Best
from classifier.recipes.published import Longformer
from classifier.recipes.quick import Quick
from classifier.recipes.routed import Routed
from classifier.recipes.shared import Shared

WHOLE = 1_000_000
"""More words than any document has."""


def prospectuses(first_words: int | None = None) -> Dataset:
    """Every third company, in alphabetical order, is in the test fold."""
    rows = read_rows(DATA / "long" / "prospectuses.csv")
    for row in rows if first_words else ():
        row["policy"] = " ".join(row["policy"].split(" ")[:first_words])
    large = dict(Counter(row["strategy"] for row in rows).most_common(3))
    rows = [row for row in rows if row["strategy"] in large]
    test = sorted({row["company"].casefold() for row in rows})[::3]
    splits = ["test" if row["company"].casefold() in test else "train" for row in rows]
    return as_dataset(
        [{**row, "split": split} for row, split in zip(rows, splits, strict=True)], ["strategy"]
    )


def french_kids() -> Dataset:
    """Amundi's KIDs train, and the other houses' are the test fold."""
    rows = read_rows(DATA / "kid" / "policies.csv")
    splits = ["train" if part == kids.AMUNDI else "test" for part in kids.parts_of(rows)]
    rows = [
        row | {"split": split, "language": "fr"} for row, split in zip(rows, splits, strict=True)
    ]
    return as_dataset(rows, kids.TAXONOMIES)


def recipes(options: argparse.Namespace) -> dict[str, Recipe]:
    size = {"epochs": options.epochs} if options.epochs else {}
    best = Best(encoder=options.encoder, **size)
    alone = Shared(encoder=options.encoder, **size)
    long = Longformer(encoder=options.long_encoder, **size, **options.longformer)
    return {
        "quick": Quick(),
        "best": best,
        "best-whole": replace(best, words=WHOLE),
        "shared": replace(alone, words=best.words),
        "shared-whole": alone,
        "longformer": long,
        "longformer-512": replace(long, window=512),
        "routed": Routed(encoder=options.encoder, long_encoder=options.long_encoder, **size),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="append", help="a row of the table; the default is all")
    parser.add_argument("--kids", action="store_true", help="use the French KIDs")
    parser.add_argument("--first-words", type=int, help="cut each prospectus, to save time")
    parser.add_argument("--encoder", default=MINILM)
    parser.add_argument("--long-encoder", default=MODERNBERT)
    parser.add_argument("--epochs", type=int, help="the default is each recipe's own")
    parser.add_argument("--longformer", type=json.loads, default={}, help="its settings, as JSON")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and resume the fits")
    options = parser.parse_args()

    data = french_kids() if options.kids else prospectuses(options.first_words)
    runs = recipes(options)
    print(dict(Counter(data.folds.tolist())), "\n")
    print("| Run | taxonomy | macro-F1 | 95% interval | accuracy | cost | notes |")
    print("|---|---|---|---|---|---|---|")
    for name in options.run or runs:
        run = measure(runs[name], data, options.keep and options.keep / name, fit_only=True)
        details = run.outcome.details
        epochs = [f"{details['epochs']} epochs."] if "epochs" in details else []
        notes = " ".join(epochs + details.get("notes", []))
        for taxonomy in run.outcome.held_out:
            test = run.test(taxonomy)
            f1 = test.intervals()["macro_f1"]
            print(
                f"| {name} | {taxonomy} | {f1.value:.3f} | {f1.low:.2f} to {f1.high:.2f} "
                f"| {np.mean(test.correct):.3f} | {run.cost} | {notes} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
