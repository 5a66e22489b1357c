"""Lowering a model's confidence in languages that its labels do not cover."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from classifier.dataset import Probabilities

ENOUGH_LABELS = 50
ENOUGH_SHARE = 0.2
TRUST_IN_OTHER_LANGUAGES = 0.3


def covered_languages(languages_of_labels: Iterable[str]) -> list[str]:
    counts = Counter(language for language in languages_of_labels if language)
    enough = min(ENOUGH_LABELS, ENOUGH_SHARE * counts.total())
    return sorted(language for language, count in counts.items() if count >= enough)


def hedge(
    probabilities: Probabilities, languages: Sequence[str], covered: Collection[str]
) -> Probabilities:
    """Lower the confidence of rows in uncovered languages, keeping their order of classes."""
    uncovered = np.array(
        [bool(covered and code and code not in covered) for code in languages], dtype=bool
    )
    learned = probabilities[uncovered] > 0
    uniform = learned / learned.sum(axis=1, keepdims=True).clip(min=1)
    hedged = probabilities.copy()
    hedged[uncovered] = (
        TRUST_IN_OTHER_LANGUAGES * probabilities[uncovered]
        + (1 - TRUST_IN_OTHER_LANGUAGES) * uniform
    )
    return hedged
