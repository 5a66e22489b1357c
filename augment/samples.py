"""The real funds that an augmenter reads, and the samples that it makes."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from augment.methods import Method

Vectors = NDArray[np.float32]
"""A unit-length row per text."""

Embed = Callable[[Sequence[str]], Vectors]

EMBEDDED_PER_CLASS = 300
"""This many funds place a class's centre about as well as all of them do."""


@dataclass(frozen=True)
class Original:
    """A labelled fund of the training fold."""

    id: int
    policy: str
    label: str
    language: str = "en"
    name: str = ""


@dataclass(frozen=True)
class Sample:
    """A generated policy. `method` is the single augmenter that made it, never a mix."""

    text: str
    sources: tuple[Original, ...]
    method: Method
    operation: str = ""
    name: str = ""
    """The name of an invented fund. A reworded policy has none, and keeps its source's name."""
    made_for: str = ""
    """The class of an invented fund. A reworded policy has none, and keeps its source's class."""

    @property
    def label(self) -> str:
        return self.made_for or self.sources[0].label


def by_class(originals: Iterable[Original]) -> dict[str, list[Original]]:
    classes = defaultdict(list)
    for original in sorted(originals, key=lambda original: (original.label, original.id)):
        classes[original.label].append(original)
    return dict(classes)


def representatives(
    originals: Iterable[Original], seed: int, samples: Iterable[Sample] = ()
) -> list[Original]:
    """Return the funds worth embedding, by id: the samples' sources, and some of each class."""
    chosen = {source for sample in samples for source in sample.sources}
    for label, funds in by_class(originals).items():
        chosen.update(class_random(seed, label).sample(funds, min(len(funds), EMBEDDED_PER_CLASS)))
    return sorted(chosen, key=lambda fund: fund.id)


def class_random(seed: int, label: str) -> random.Random:
    """Return a random generator for one class, so that changes to other classes don't affect it."""
    return random.Random(f"{seed} {label}")
