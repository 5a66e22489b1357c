"""How much a batch of augments changes macro-F1 on unseen houses.

`make` writes the samples and their flags to a file. `fit` reads that file, and trains with and
without them. It needs neither Django nor the network, so it can run on another machine.
"""

import argparse
import gzip
import json
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from augment.methods import Method
from benchmarks.reference import TAXONOMIES, reference_funds
from classifier.constants import Fold
from classifier.dataset import Augment, Dataset
from classifier.features import FeatureStore
from classifier.linear import LinearModel
from classifier.prior.guesses import guess_beside
from classifier.recipes.base import FitResult, Recipe, Workspace
from classifier.recipes.quick import Quick
from classifier.recipes.sampled_classes import SampledClasses
from classifier.scores import score

HELD_OUT = 0.3
"""The share of houses outside the test fold that stand in for it while settings are chosen."""
NO_SAMPLES = "none"

Trial = dict[str, Any]
"""The arguments of `scarce`, and under "samples" those of each method with their flags."""

_funds = cache(reference_funds)


def scarce(taxonomy: str, share: float, seed: int, on_test: bool) -> Dataset:
    """Return the funds to score, and a random share of the other labelled funds."""
    data, random = _funds(), np.random.default_rng(seed)
    target, folds = data.targets[taxonomy], data.folds
    usable = target.labelled
    if not on_test:
        usable = usable & ~data.within(Fold.TEST)
        held_out = (random.random(data.groups.max() + 1) < HELD_OUT)[data.groups]
        folds, share = np.where(held_out, Fold.TEST.value, folds), share / (1 - HELD_OUT)
    rows = np.flatnonzero(
        usable & ((folds == Fold.TEST.value) | (random.random(len(data)) < share))
    )
    targets = {taxonomy: replace(target, labels=target.labels[rows])}
    return Dataset(rows, data.texts.take(rows), data.groups[rows], folds[rows], targets)


def make(options: argparse.Namespace) -> None:
    from benchmarks.augment_samples import flagged_samples  # It embeds texts, which `fit` need not.

    trials = []
    for taxonomy in options.taxonomy or ("asset", "sector"):
        for seed in range(options.seeds):
            case = {"taxonomy": taxonomy, "share": options.share, "seed": seed}
            case["on_test"] = options.test
            samples = {
                method: flagged_samples(scarce(**case), method, seed, options.fill, options.cache)
                for method in (Method.SWAP, Method.STA_AEDA)
            }
            trials.append({"case": case, "samples": samples})
    options.file.write_bytes(gzip.compress(json.dumps(trials).encode()))


def fit_one(recipe: Recipe, trial: Trial, arm: str) -> tuple[int, float, float]:
    """Return the samples used, and macro-F1 of the recipe alone and as it is served.

    An arm is a method. "swap:20" uses only enough samples to fill each class to 20 funds.
    """
    data, taxonomy = scarce(**trial["case"]), trial["case"]["taxonomy"]
    target = data.targets[taxonomy]
    method, _, fill = arm.partition(":")
    sizes, augments = target.sizes(data.within(Fold.TRAIN)), []
    for sample in trial["samples"].get(method, ()):
        label = target.classes.index(sample["label"])
        sizes[label] += 1
        if not sample["flags"] and sizes[label] <= int(fill or len(data)):
            augments.append(Augment(sample["text"], label, (sample["row"],), name=sample["name"]))
    data = replace(data, targets={taxonomy: replace(target, augments=tuple(augments))})
    recipe = replace(recipe, seed=trial["case"]["seed"])
    alone, served = alone_and_served(recipe.fit(data, Workspace()), data)
    print(trial["case"], arm, f"{alone:.3f} {served:.3f}", file=sys.stderr, flush=True)
    return len(augments), alone, served


def alone_and_served(fitted: FitResult, data: Dataset) -> tuple[float, float]:
    """Return macro-F1 of a fit alone, and with what the product adds from the classes' meanings."""
    [(taxonomy, target)], test = data.targets.items(), data.within(Fold.TEST)
    matches = FeatureStore(data).matches(target)
    assert matches is not None
    blended, sampled = fitted.held_out, SampledClasses.of(data)
    if sampled.masks and not isinstance(fitted.model, LinearModel):
        blended = sampled.blend(blended, Quick().fit(data, Workspace()).held_out)
    alone, kept = fitted.held_out[taxonomy][test], blended[taxonomy][test]
    served = guess_beside(matches[test], target.sizes(~test), kept).probabilities
    first, second = (
        score(target.labels[test], each.argmax(axis=1), target.adjacent).macro_f1
        for each in (alone, served)
    )
    return first, second


def fit(options: argparse.Namespace) -> None:
    trials = json.loads(gzip.decompress(options.file.read_bytes()))
    arms = [NO_SAMPLES, *(options.arm or trials[0]["samples"])]
    recipe = _recipe(options.recipe, options.encoder)
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        submit = partial(pool.submit, fit_one, recipe)
        futures = [[submit(trial, arm) for arm in arms] for trial in trials]
        results = np.array([[future.result() for future in row] for row in futures])

    scores = "Alone | Change | By seed | As served | Change | By seed"
    print(f"| Recipe | Taxonomy | Samples | Used | {scores} |\n{'|---' * 10}|")
    taxonomies = np.array([trial["case"]["taxonomy"] for trial in trials])
    for taxonomy in dict.fromkeys(taxonomies):
        own = results[taxonomies == taxonomy]
        for column, arm in enumerate(arms):
            used, alone, served = own[:, column].T
            cells = f"{_beside(alone, own[:, 0, 1])} | {_beside(served, own[:, 0, 2])}"
            print(f"| `{recipe.name}` | {taxonomy} | {arm} | {used.mean():.0f} | {cells} |")


def _beside(scores: NDArray[np.float64], without: NDArray[np.float64]) -> str:
    """Return the cells for the mean score, and for its change in all and by seed."""
    by_seed = ", ".join(f"{change:+.3f}" for change in scores - without)
    return f"{scores.mean():.3f} | {np.mean(scores - without):+.3f} | {by_seed}"


def _recipe(name: str, encoder: str | None) -> Recipe:
    if name == "quick":
        return Quick()
    from classifier.recipes.shared import Shared  # It imports torch.

    return Shared(encoder=encoder or Shared.encoder)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(required=True)
    first, second = steps.add_parser("make"), steps.add_parser("fit")
    for step, run in ((first, make), (second, fit)):
        step.add_argument("file", type=Path, help="a .json.gz file")
        step.set_defaults(run=run)
    first.add_argument("--taxonomy", action="append", choices=TAXONOMIES)
    first.add_argument("--share", type=float, default=0.1, help="of the labels")
    first.add_argument("--seeds", type=int, default=3)
    first.add_argument("--fill", type=int, help="the class size that swaps fill up to")
    first.add_argument("--test", action="store_true", help="score the test fold")
    first.add_argument("--cache", type=Path, help="a folder that keeps embeddings")
    second.add_argument("--recipe", choices=["quick", "shared"], default="quick")
    second.add_argument("--encoder", help="a model's name or folder")
    second.add_argument("--arm", action="append", help="such as swap, swap:20 or sta+aeda")
    second.add_argument("--jobs", type=int, default=1, help="how many fits run at once")
    options = parser.parse_args(arguments)
    options.run(options)


if __name__ == "__main__":
    main()
