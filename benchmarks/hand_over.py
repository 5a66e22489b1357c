"""From no labels to a few hundred: the suggestions on the test houses must never get worse.

python -m benchmarks.hand_over
"""

from dataclasses import replace

import numpy as np

from benchmarks.predictions import real_decisions
from benchmarks.reference import FUNDS, as_dataset, read_rows
from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.prior.fading import matches_of
from classifier.prior.profiles import Profiles
from classifier.reading.gazetteer import Gazetteer
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick
from classifier.scores import score

COUNTS = (0, 25, 50, 100, 200, 500)
SEEDS = 3


def labelled_at_random(data: Dataset, count: int, seed: int) -> Dataset:
    """Keep only `count` funds of the training houses, with whatever labels they have."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~data.within(Fold.TEST)))[:count]
    targets = {name: replace(t, labels=t.labels[rows]) for name, t in data.targets.items()}
    return Dataset(
        data.ids[rows], data.texts.take(rows), data.groups[rows], data.folds[rows], targets
    )


def main() -> None:
    data = as_dataset(real_decisions(read_rows(FUNDS)), conditions=True)
    test = np.flatnonzero(data.within(Fold.TEST))
    texts = data.texts.take(test)
    profiles = Profiles.read(texts, Gazetteer.shipped())
    alone = {n: matches_of(t.classes, t.meanings, profiles, texts) for n, t in data.targets.items()}

    def figures(count: int, seed: int) -> tuple[float, float]:
        """The share of real decisions that are right, and the mean macro-F1."""
        predicted, right, macro_f1 = dict(alone), [], []
        if count:
            model = Quick().fit(labelled_at_random(data, count, seed), Workspace()).model
            predicted |= model.predict(texts, Workspace())
        for name, target in data.targets.items():
            known = target.labelled[test]
            truth, found = target.labels[test][known], predicted[name][known].argmax(axis=1)
            right += (truth == found).tolist()
            macro_f1.append(score(truth, found, target.adjacent).macro_f1)
        return float(np.mean(right)), float(np.mean(macro_f1))

    print("| Labelled funds | decisions right | mean macro-F1 |\n|--:|--:|--:|")
    for count in COUNTS:
        right, macro_f1 = np.mean([figures(count, seed) for seed in range(SEEDS)], axis=0)
        print(f"| {count} | {right:.1%} | {macro_f1:.3f} |")


if __name__ == "__main__":
    main()
