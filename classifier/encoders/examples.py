"""Which texts an encoder learns from, and with which labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.dataset import UNKNOWN, Dataset, Indices, Mask, Target, Texts


@dataclass(frozen=True)
class TrainingRows:
    """The funds and augments that one taxonomy's head learns from."""

    rows: Mask
    augments: Iterable[int] = ()


@dataclass(frozen=True)
class Examples:
    """Texts, with a column of labels for each of `targets`."""

    texts: Texts
    labels: Indices
    targets: Mapping[str, Target]

    @classmethod
    def of(cls, data: Dataset, choices: Mapping[str, TrainingRows]) -> Self:
        """Build the examples.

        A fund is one example for all taxonomies, unless a taxonomy's suppressed terms change its
        text.
        """
        targets = {taxonomy: data.targets[taxonomy] for taxonomy in choices}
        examples: dict[tuple[int, str, str], Indices] = {}
        for column, (taxonomy, target) in enumerate(targets.items()):
            choice = choices[taxonomy]
            rows = [*np.flatnonzero(choice.rows), *(len(data) + i for i in choice.augments)]
            labels = [*target.labels, *(augment.label for augment in target.augments)]
            texts = (data.texts + data.augment_texts(target)).take(rows).without(target.suppressed)
            for key in zip(rows, texts.names, texts.policies, strict=True):
                examples.setdefault(key, np.full(len(targets), UNKNOWN))[column] = labels[key[0]]
        texts = Texts(
            [key[1] for key in examples], [key[2] for key in examples], [""] * len(examples)
        )
        table = np.array(list(examples.values()), dtype=np.int64).reshape(len(texts), len(targets))
        return cls(texts, table, targets)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: "Examples") -> "Examples":
        labels = np.concatenate([self.labels, other.labels])
        return Examples(self.texts + other.texts, labels, self.targets)

    def take(self, rows: Indices) -> "Examples":
        return Examples(self.texts.take(rows), self.labels[rows], self.targets)

    def sample(self, count: int, random: np.random.Generator) -> "Examples":
        """Draw up to `count` distinct examples. One of a rare class is likelier to be drawn."""
        rarest = np.min(
            [
                np.append(sizes, len(self))[column]
                for sizes, column in zip(self.sizes().values(), self.labels.T, strict=True)
            ],
            axis=0,
        )
        chances = rarest**-0.5
        size = min(count, len(self))
        return self.take(random.choice(len(self), size, replace=False, p=chances / chances.sum()))

    def sizes(self) -> dict[str, list[int]]:
        """How many examples each class has."""
        return {
            taxonomy: np.bincount(column[column != UNKNOWN], minlength=len(target.classes)).tolist()
            for (taxonomy, target), column in zip(self.targets.items(), self.labels.T, strict=True)
        }


def every_label(data: Dataset, among: Mask) -> dict[str, TrainingRows]:
    """Return all the rows of `among` that each taxonomy can learn from.

    A taxonomy with too few labels is left out.
    """
    learnable = {name: target.learnable(among) for name, target in data.targets.items()}
    return {
        name: TrainingRows(rows, data.targets[name].augments_within(rows))
        for name, rows in learnable.items()
        if rows.any()
    }


def of_taught_classes(data: Dataset, choices: Mapping[str, TrainingRows], among: Mask) -> Examples:
    """Return the examples of `among` whose class occurs in the training rows."""
    labels = {taxonomy: data.targets[taxonomy].labels for taxonomy in choices}
    taught = {t: np.isin(labels[t], labels[t][choice.rows]) for t, choice in choices.items()}
    return Examples.of(
        data, {taxonomy: TrainingRows(among & rows) for taxonomy, rows in taught.items()}
    )
