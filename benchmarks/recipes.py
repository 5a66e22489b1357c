"""A recipe's scores and cost on the reference funds.

python -m benchmarks.recipes best
python -m benchmarks.recipes roberta --taxonomy asset
python -m benchmarks.recipes best --other-languages
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.reference import FUNDS, TAXONOMIES, as_dataset, read_rows
from benchmarks.training_runs import measure
from classifier.recipes.registry import RECIPES
from classifier.scores import calibration_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("--taxonomy", action="append", choices=TAXONOMIES)
    parser.add_argument("--settings", type=json.loads, default={}, help="the recipe's, as JSON")
    parser.add_argument("--other-languages", action="store_true", help="add that file's funds")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and resume the fit")
    parser.add_argument("--fit-only", action="store_true", help="do not score the training funds")
    options = parser.parse_args()

    files = [FUNDS, FUNDS.with_name("funds-other-languages.csv")][: 1 + options.other_languages]
    data = as_dataset(read_rows(*files), options.taxonomy or TAXONOMIES)
    recipe = RECIPES[options.recipe](**options.settings)
    run = measure(recipe, data, options.keep, fit_only=options.fit_only)
    print(
        options.recipe,
        *(run.outcome.details.get(key, "") for key in ("encoder", "epochs")),
        run.cost,
    )

    for english in (True, False)[: len(files)]:
        title = "English" if english else "Other languages"
        print(f"\n| {title} | macro-F1 | soft | accuracy | calibration error |")
        print("|---|---|---|---|---|")
        table = {}
        for taxonomy in run.outcome.held_out:
            test = run.test(taxonomy)
            test = test.take((test.languages == "en") == english)
            scores, error = test.scores(), calibration_error(test.confidence, test.correct)
            table[taxonomy] = [scores.macro_f1, scores.soft_macro_f1, scores.accuracy, error]
        for name, figures in {**table, "mean": np.mean(list(table.values()), axis=0)}.items():
            print(f"| {name} |", *(f"{figure:.3f} |" for figure in figures))


if __name__ == "__main__":
    main()
