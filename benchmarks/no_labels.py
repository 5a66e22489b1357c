"""Macro-F1 on the reference funds' test houses with no labels, and with a few.

python -m benchmarks.no_labels [--cache FOLDER]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from benchmarks.reference import RULES, reference_funds
from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Dataset, Probabilities, Target
from classifier.definitions import guess, similarities
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from classifier.scores import score
from classifier.terms.concepts import Concept

SEEDS = 3


def labelled_at_random(data: Dataset, count: int, seed: int) -> Dataset:
    """Only `count` funds of the training houses, with whatever labels they have."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~data.within(Fold.TEST)))[:count]
    targets = {name: replace(t, labels=t.labels[rows]) for name, t in data.targets.items()}
    return Dataset(
        data.ids[rows], data.texts.take(rows), data.groups[rows], data.folds[rows], targets
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    work = Workspace(cache=parser.parse_args().cache)

    data = reference_funds()
    definitions = {
        taxonomy["name"]: {entry["name"]: entry["definition"] for entry in taxonomy["classes"]}
        for taxonomy in yaml.safe_load(RULES.read_bytes())["taxonomies"]
    }
    classes = {
        name: [Concept(c, definitions[name][c]) for c in target.classes]
        for name, target in data.targets.items()
    }
    test = np.flatnonzero(data.within(Fold.TEST))
    texts = data.texts.take(test)
    alike = similarities(texts, classes, work)

    def macro_f1(target: Target, probabilities: Probabilities | None) -> float:
        if probabilities is None:
            return 0.0
        truth = target.labels[test]
        known = truth != UNKNOWN
        return score(truth[known], probabilities.argmax(axis=1)[known], target.adjacent).macro_f1

    def show(title: str, by_seed: list[list[float]]) -> None:
        means = np.mean(by_seed, axis=0)
        print(f"| {title} | {' | '.join(f'{f1:.3f}' for f1 in (*means, means.mean()))} |")

    print(f"| Labelled funds | {' | '.join(data.targets)} | mean |")
    print("|---" * (len(data.targets) + 2) + "|")
    targets = data.targets.items()
    bare = similarities(texts, {n: [Concept(c) for c in t.classes] for n, t in targets}, work)
    show("0, class names alone", [[macro_f1(t, bare[name]) for name, t in targets]])
    show("0", [[macro_f1(t, alike[name]) for name, t in targets]])
    for count in (50, 200):
        alone, helped = [], []
        for seed in range(SEEDS):
            few = labelled_at_random(data, count, seed)
            trained = Quick().fit(few, work).model.predict(texts, work)
            guesses = {
                n: guess(alike[n], t.sizes(), trained.get(n)) for n, t in few.targets.items()
            }
            alone.append([macro_f1(t, trained.get(name)) for name, t in targets])
            helped.append([macro_f1(t, guesses[name].probabilities) for name, t in targets])
        show(f"{count}, `quick` alone", alone)
        show(str(count), helped)


if __name__ == "__main__":
    main()
