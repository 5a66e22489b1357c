"""The change in test macro-F1 from a batch of STA + AEDA, with its flagged samples left out."""

import argparse
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from augment.flags import flag_samples
from augment.geometry import Space
from augment.methods import Method
from augment.noise import make_noise
from augment.plan import make_plan
from augment.samples import Embed
from augment.sta import find_roles
from benchmarks.augment_drift import originals_of
from benchmarks.reference import TAXONOMIES, reference_funds
from classifier.augment_trial import read_policies
from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Augment, Dataset, Target
from classifier.encoders.embedding import embed
from classifier.intervals import paired_intervals
from classifier.recipes.base import Recipe, Workspace
from classifier.recipes.quick import Quick
from classifier.recipes.shared import Shared
from classifier.scores import score


def with_share_of_labels(data: Dataset, taxonomy: str, share: float) -> Dataset:
    """Forget labels outside the test fold at random, and leave out the funds that have none."""
    target = data.targets[taxonomy]
    kept = data.within(Fold.TEST) | (np.random.default_rng(0).random(len(data)) < share)
    rows = np.flatnonzero(kept & (target.labels != UNKNOWN))
    targets = {taxonomy: replace(target, labels=target.labels[rows])}
    return Dataset(rows, data.texts.take(rows), data.groups[rows], data.folds[rows], targets)


def augmented(data: Dataset, taxonomy: str, vectors: Embed) -> tuple[Target, int]:
    """The target with the unflagged samples, and how many were made."""
    target, originals = data.targets[taxonomy], originals_of(data, taxonomy)
    wanted = make_plan(Counter(fund.label for fund in originals), Method.STA_AEDA).noised
    roles = find_roles(originals, wanted, vectors)
    samples = list(make_noise(originals, wanted, Method.STA_AEDA, roles=roles, seed=0))
    readings = read_policies(data, taxonomy, [sample.text for sample in samples])
    flags = flag_samples(samples, Space.of(originals, samples, vectors), readings=readings)
    augments = tuple(
        Augment(sample.text, target.classes.index(sample.label), (sample.sources[0].id,))
        for sample, raised in zip(samples, flags, strict=True)
        if not raised
    )
    return replace(target, augments=augments), len(samples)


def compare(recipe: Recipe, data: Dataset, taxonomy: str, vectors: Embed) -> str:
    test = data.within(Fold.TEST)
    target, made = augmented(data, taxonomy, vectors)
    before, after = (
        recipe.fit(arm, Workspace()).held_out[taxonomy][test].argmax(axis=1)
        for arm in (data, replace(data, targets={taxonomy: target}))
    )
    truth = target.labels[test]
    start = score(truth, before, target.adjacent).macro_f1
    gap = paired_intervals(truth, before, after, target.adjacent, data.groups[test])["macro_f1"]
    return (
        f"{data.within(Fold.TRAIN).sum():,} | {len(target.augments):,} of {made:,} | {start:.3f} "
        f"| {start + gap.value:.3f} | {gap.value:+.3f} | {gap.low:+.3f} to {gap.high:+.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", choices=["quick", "shared"], default="quick")
    parser.add_argument("--epochs", type=int, default=Shared.epochs)
    parser.add_argument("--taxonomy", action="append", choices=TAXONOMIES)
    parser.add_argument("--share", type=float, action="append", help="of the labels; 1 and 0.1")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings")
    options = parser.parse_args()
    recipe = Quick() if options.recipe == "quick" else Shared(epochs=options.epochs)

    data = reference_funds()
    print("| Recipe | Taxonomy | Labels | Training funds | Samples used | Without | With ", end="")
    print("| Change | 95% interval |\n|---|---|---|---|---|---|---|---|---|")
    for share in options.share or (1, 0.1):
        for taxonomy in options.taxonomy or TAXONOMIES:
            some = with_share_of_labels(data, taxonomy, share)
            row = compare(recipe, some, taxonomy, partial(embed, cache=options.cache))
            print(f"| `{recipe.name}` | {taxonomy} | {share:.0%} | {row} |", flush=True)


if __name__ == "__main__":
    main()
