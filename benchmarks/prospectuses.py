"""Long documents: the three large strategies of SEC summary prospectuses.

The defaults are a size for two CPU cores. With a GPU, name the real one in --longformer.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.longformer_stand_in import fill_longformer
from benchmarks.reference import DATA, as_dataset, read_rows
from benchmarks.training_runs import measure
from classifier.dataset import Dataset
from classifier.recipes.base import Recipe
from classifier.recipes.best import Best
from classifier.recipes.published import Longformer
from classifier.recipes.quick import Quick
from classifier.recipes.routed import Routed

RUNS = ("linear", "best", "512", "longformer", "routed")


def prospectuses() -> Dataset:
    """Every third company, in alphabetical order, is in the test fold."""
    rows = read_rows(DATA / "long" / "prospectuses.csv")
    large = dict(Counter(row["strategy"] for row in rows).most_common(3))
    rows = [row for row in rows if row["strategy"] in large]
    test = sorted({row["company"].casefold() for row in rows})[::3]
    splits = ["test" if row["company"].casefold() in test else "train" for row in rows]
    return as_dataset(
        [{**row, "split": split} for row, split in zip(rows, splits, strict=True)], ["strategy"]
    )


def recipes(longformer: str, options: argparse.Namespace) -> dict[str, Recipe]:
    size = {"epochs": options.epochs, "rate": options.rate}
    whole = Longformer(encoder=longformer, window=options.window, accumulate=2, **size)
    return {
        "linear": Quick(),
        "best": Best(minutes=options.minutes),
        "512": replace(whole, window=512),
        "longformer": whole,
        "routed": Routed(long_encoder=longformer, long_window=options.window, **size),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="append", choices=RUNS)
    parser.add_argument("--longformer", help="default: one filled from DistilRoBERTa")
    parser.add_argument("--layers", type=int, default=2, help="of DistilRoBERTa's six")
    parser.add_argument("--window", type=int, default=1536)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rate", type=float, default=1e-4)
    parser.add_argument("--minutes", type=float, default=30, help="the budget of best")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and resume the fits")
    options = parser.parse_args()

    data = prospectuses()
    print(dict(Counter(data.folds.tolist())), "\n")
    print("| Run | macro-F1 | 95% interval | accuracy | cost | notes |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        longformer = options.longformer or fill_longformer(
            "distilbert/distilroberta-base", Path(folder), layers=options.layers
        )
        for name in options.run or RUNS:
            recipe = recipes(str(longformer), options)[name]
            run = measure(recipe, data, options.keep and options.keep / name, fit_only=True)
            test, details = run.test("strategy"), run.outcome.details
            f1 = test.intervals()["macro_f1"]
            epochs = [f"{details['epochs']} epochs."] if "epochs" in details else []
            notes = " ".join(epochs + details.get("notes", []))
            print(
                f"| {name} | {f1.value:.3f} | {f1.low:.2f} to {f1.high:.2f} "
                f"| {np.mean(test.correct):.3f} | {run.cost} | {notes} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
