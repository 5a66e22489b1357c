"""Choosing the funds that a linear model learns from, when a corpus is too large to learn whole."""

from statistics import fmean

import numpy as np

from classifier.dataset import Dataset, Indices
from classifier.unstated import stated_or_not

MOST_LETTERS = 100_000_000
"""Training takes memory in proportion to the text that it reads, so the text is limited."""
LETTERS_PER_NAME = 150
"""A name has as many features as this much of a policy, because parts of its words count too."""
MEASURED_POLICIES = 1000


def training_sample(data: Dataset, seed: int) -> Indices:
    """Return the sorted rows to learn from: all of them, unless their text exceeds MOST_LETTERS.

    In a sample, small classes are kept whole and the largest are cut to one size, at random.
    Unlabelled funds fill any room that is left.
    """
    measured = data.texts.policies[:: 1 + len(data) // MEASURED_POLICIES]
    room = int(MOST_LETTERS / (LETTERS_PER_NAME + fmean([*map(len, measured)] or [0])))
    if len(data) <= room:
        return np.arange(len(data))

    shuffled = np.random.default_rng(seed).permutation(len(data))
    priority = np.full(len(data), len(data))  # The lowest go first.
    for target in data.targets.values():
        for labels in (target.labels[shuffled], stated_or_not(target).labels[shuffled]):
            for label in range(labels.max() + 1):
                members = shuffled[labels == label]
                priority[members] = np.minimum(priority[members], np.arange(len(members)))
        priority[[row for augment in target.augments for row in augment.sources]] = 0
    return np.sort(shuffled[np.argsort(priority[shuffled], kind="stable")[:room]])
