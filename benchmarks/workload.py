"""Replay the reference funds, with their labels standing in for the analyst.

python -m benchmarks.workload [--chart docs/pictures/learning-curve.png]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.reference import reference_funds
from classifier.calibration import probabilities
from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Dataset, Indices, Mask, Probabilities, Target
from classifier.features import FeatureStore
from classifier.learning_order import learning_order
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from classifier.scores import score
from classifier.similar import TextIndex
from classifier.suspects import suspects

SEEDS = (0, 1, 2)
CHANGED_SHARE = 0.05
BATCH = 25
"""The number of labels between two refits."""
STOPS = (100, 200, 300, 400, 600)
RANDOM_STOPS = (*STOPS, 1000, 2000)

Choose = Callable[[Target, Probabilities, Mask], Indices]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: object) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def with_mistakes(target: Target, random: np.random.Generator) -> Target:
    labelled, n_classes = np.flatnonzero(target.labelled), len(target.classes)
    rows = random.choice(labelled, round(CHANGED_SHARE * len(labelled)), replace=False)
    labels = target.labels.copy()
    labels[rows] = (labels[rows] + random.integers(1, n_classes, len(rows))) % n_classes
    return replace(target, labels=labels)


def suspect_labels(data: Dataset) -> None:
    test = data.within(Fold.TEST)
    changed, found = defaultdict(int), defaultdict(int)
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        noisy = {name: with_mistakes(target, random) for name, target in data.targets.items()}
        held_out = Quick().fit(replace(data, targets=noisy), Workspace()).held_out
        for name, target in data.targets.items():
            wrong = test & (noisy[name].labels != target.labels)
            ranked = [each.row for each in suspects(name, noisy, held_out[name]) if test[each.row]]
            for key in (name, "**all**"):
                changed[key] += wrong.sum()
                found[key] += wrong[ranked[: wrong.sum()]].sum()
    header("taxonomy", "labels changed", "among as many top suspects")
    for name in (*data.targets, "**all**"):
        row(name, f"{changed[name]:,}", f"{found[name] / changed[name]:.1%}")


def replay(
    data: Dataset, store: FeatureStore, target: Target, seed: int, choose: Choose | None
) -> Iterator[float]:
    """Test macro-F1 at each stop. With no way to choose, funds come in a random order."""
    test = data.within(Fold.TEST) & target.labelled
    pool = target.labelled & ~test
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(pool))
    known = np.isin(np.arange(len(data)), shuffled[: STOPS[0]])

    features = store.features(target)

    def predict() -> Probabilities:
        head = Quick().fit_head(data, target, features, target.learnable(known))
        return probabilities(head.logits(features.matrix), head.temperature)

    for stop in STOPS if choose else RANDOM_STOPS:
        while choose and known.sum() < stop:
            so_far = replace(target, labels=np.where(known, target.labels, UNKNOWN))
            known[choose(so_far, predict(), pool & ~known)] = True
        if not choose:
            known[shuffled[:stop]] = True
        yield score(target.labels[test], predict()[test].argmax(axis=1), target.adjacent).macro_f1


def learning_curves(data: Dataset) -> dict[str, list[float]]:
    store, index = FeatureStore(data), TextIndex.of(data.ids, data.texts)

    def queue(target: Target, predicted: Probabilities, pool: Mask) -> Indices:
        return np.array([p.row for p in learning_order(target, predicted, index, pool, BATCH)])

    def margin(target: Target, predicted: Probabilities, pool: Mask) -> Indices:
        second, first = np.sort(predicted[pool], axis=1)[:, -2:].T
        return np.flatnonzero(pool)[np.argsort(first / second)[:BATCH]]

    orders = {"learning queue": queue, "smallest margin": margin, "random": None}
    header("labels", *(f"{stop:,}" for stop in RANDOM_STOPS))
    curves = {}
    for order, choose in orders.items():
        runs = [
            list(replay(data, store, target, seed, choose))
            for target in data.targets.values()
            for seed in SEEDS
        ]
        curves[order] = np.mean(runs, axis=0).tolist()
        blanks = [""] * (len(RANDOM_STOPS) - len(curves[order]))
        row(order, *(f"{value:.3f}" for value in curves[order]), *blanks)
    return curves


def draw(curves: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(7, 3.6), dpi=150, layout="constrained")
    axes = figure.subplots()
    for (order, curve), marker in zip(curves.items(), "os^", strict=True):
        axes.plot(RANDOM_STOPS[: len(curve)], curve, marker=marker, label=order)
    axes.axhline(curves["random"][-1], color="grey", linewidth=0.8, linestyle=":")
    axes.set(xscale="log", xlabel="labels per taxonomy", ylabel="mean macro-F1 on test houses")
    axes.set_xticks(RANDOM_STOPS, [f"{stop:,}" for stop in RANDOM_STOPS])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, help="where to draw the learning curve")
    chart = parser.parse_args().chart
    data = reference_funds()
    suspect_labels(data)
    curves = learning_curves(data)
    if chart:
        draw(curves, chart)


if __name__ == "__main__":
    main()
