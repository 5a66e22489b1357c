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


def class_random(seed: int, label: str) -> random.Random:
    """Return a random generator for one class, so that changes to other classes don't affect it."""
    return random.Random(f"{seed} {label}")
