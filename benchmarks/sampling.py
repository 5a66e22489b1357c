"""What `quick` loses when it learns from a sample, as it does on a very large corpus.

python -m benchmarks.sampling

The reference funds are far below the limit, so the limit is lowered until only a share of them fit.
The scores are of the validation houses, and are the mean of three seeds.
"""

from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks.reference import reference_funds
from classifier import sampling
from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.held_out import HeldOut
from classifier.recipes.base import Workspace
from classifier.recipes.quick import Quick

SHARES = (1, 1 / 2, 1 / 4)
SEEDS = range(3)


def validation_scores(data: Dataset, seed: int) -> tuple[float, float]:
    """Return macro-F1 and accuracy, each as the mean over the taxonomies."""
    held_out = Quick(seed=seed).fit(data, Workspace()).held_out
    scores = [HeldOut.of(data, t, held_out[t]).within(Fold.VALIDATION).scores() for t in held_out]
    return fmean(each.macro_f1 for each in scores), fmean(each.accuracy for each in scores)


def main() -> None:
    data = reference_funds()
    letters = sum(sampling.LETTERS_PER_NAME + len(policy) for policy in data.texts.policies)
    print("| Funds in the sample | Macro-F1 | Its range | Accuracy |\n|--:|--:|--:|--:|")
    for share in SHARES:
        limit = sampling.MOST_LETTERS if share == 1 else share * letters
        with patch.object(sampling, "MOST_LETTERS", limit):
            funds = len(sampling.training_sample(data, seed=0))
            f1, accuracy = np.transpose([validation_scores(data, seed) for seed in SEEDS])
        spread = f"{f1.min():.3f} to {f1.max():.3f}"
        print(f"| {funds:,} | {f1.mean():.3f} | {spread} | {accuracy.mean():.3f} |", flush=True)


if __name__ == "__main__":
    main()
