"""What a recipe learns from: texts, folds, and a target per taxonomy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.constants import FEWEST_TO_LEARN, Fold
from classifier.phrases import phrase_pattern
from classifier.prior.meanings import Meanings

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Probabilities = NDArray[np.float32]
"""A row per fund and a column per class of the target."""

UNKNOWN = -1


@dataclass(frozen=True)
class Texts:
    """What a model may read of each fund. A language is an ISO 639-1 code, or blank if unknown."""

    names: list[str]
    policies: Sequence[str]
    """Those of a whole corpus may be kept in a file, so read them a batch at a time."""
    languages: list[str]

    def __len__(self) -> int:
        return len(self.policies)

    def __add__(self, other: "Texts") -> "Texts":
        return Texts(
            self.names + other.names,
            [*self.policies, *other.policies],
            self.languages + other.languages,
        )

    def take(self, rows: Iterable[int]) -> "Texts":
        rows = list(rows)
        return Texts(
            [self.names[row] for row in rows],
            [self.policies[row] for row in rows],
            [self.languages[row] for row in rows],
        )

    def without(self, terms: Sequence[str]) -> Self:
        """Blank out suppressed terms. Every other word keeps its position."""
        if not terms:
            return self
        pattern = phrase_pattern(terms)

        def blank(texts: Iterable[str]) -> list[str]:
            return [pattern.sub(lambda match: " " * len(match[0]), text) for text in texts]

        return replace(self, names=blank(self.names), policies=blank(self.policies))


@dataclass(frozen=True)
class Augment:
    """An approved sample. `sources` are the training rows that it was made from."""

    policy: str
    label: int
    sources: tuple[int, ...]
    paraphrase: bool = False
    name: str = ""
    """The name of an invented fund, which may be of another class than its sources."""


@dataclass(frozen=True)
class Target:
    """What to learn for one taxonomy. `labels` are indices into `classes`, or UNKNOWN."""

    classes: tuple[str, ...]
    labels: Indices
    adjacent: Mask
    suppressed: tuple[str, ...] = ()
    augments: tuple[Augment, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    """The display name of each of `classes`, which are keys."""
    multiple: bool = False
    """Whether each of `classes` is a combination. `several` splits such a target for recipes."""
    unstated: tuple[int, ...] = ()
    """The rows that an analyst marked as "the text does not say". They have no label."""
    meanings: Meanings = field(default_factory=dict)
    """What the methodology says that its classes mean."""

    @classmethod
    def of(
        cls,
        labels: Sequence[str | None],
        links: Iterable[Iterable[str]] = (),
        suppressed: Iterable[str] = (),
        also: Iterable[str] = (),
    ) -> Self:
        """Build a target from each fund's class, which is blank or None where it is unknown.

        It has the classes in `also` too, whether or not a fund has them.
        """
        classes = tuple(sorted({*also, *(label for label in labels if label)}))
        index: dict[str | None, int] = {name: i for i, name in enumerate(classes)}
        encoded = np.array([index.get(label, UNKNOWN) for label in labels], dtype=np.int64)
        return cls(classes, encoded, adjacency(classes, links), tuple(suppressed))

    @property
    def labelled(self) -> Mask:
        return self.labels != UNKNOWN

    def sizes(self, among: Mask | None = None) -> Indices:
        rows = self.labelled if among is None else self.labelled & among
        return np.bincount(self.labels[rows], minlength=len(self.classes))

    def sizes_with_invented(self, among: Mask) -> Indices:
        """Count each class's funds, and the invented funds that were made from rows of `among`."""
        invented = [a.label for a in self.augments if a.name and among[list(a.sources)].all()]
        added = np.bincount(np.array(invented, dtype=np.int64), minlength=len(self.classes))
        return self.sizes(among) + added

    def learnable(self, among: Mask) -> Mask:
        """Return the rows of `among` to learn from.

        There are none unless two classes are big enough.
        """
        big_enough = np.flatnonzero(self.sizes_with_invented(among) >= FEWEST_TO_LEARN)
        return among & np.isin(self.labels, big_enough) & (len(big_enough) >= 2)

    def take(self, rows: Indices) -> Self:
        """Return the target for these rows, without the augments that were made from others."""
        moved = {row: place for place, row in enumerate(rows.tolist())}
        augments = tuple(
            replace(augment, sources=tuple(moved[row] for row in augment.sources))
            for augment in self.augments
            if all(row in moved for row in augment.sources)
        )
        unstated = tuple(moved[row] for row in self.unstated if row in moved)
        return replace(self, labels=self.labels[rows], augments=augments, unstated=unstated)

    def augments_within(self, rows: Mask) -> list[int]:
        """Return the indices of the augments whose source funds are all within `rows`."""
        return [i for i, augment in enumerate(self.augments) if rows[list(augment.sources)].all()]


@dataclass(frozen=True)
class Dataset:
    """The funds to learn from, one per row. All rows of a group are in the same fold."""

    ids: Indices
    texts: Texts
    groups: Indices
    folds: NDArray[np.str_]
    targets: Mapping[str, Target] = field(default_factory=dict)
    knowledge: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The phrases that experts added to the gazetteer, with the concepts that each names."""

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Indices) -> Self:
        """Return these rows as a dataset of their own, with their texts in memory."""
        return replace(
            self,
            ids=self.ids[rows],
            texts=self.texts.take(rows.tolist()),
            groups=self.groups[rows],
            folds=self.folds[rows],
            targets={taxonomy: target.take(rows) for taxonomy, target in self.targets.items()},
        )

    def within(self, *folds: Fold) -> Mask:
        return np.isin(self.folds, [fold.value for fold in folds])

    def labelled_only(self, rows: Mask) -> Self:
        """The same funds, of which only `rows` keep their labels."""
        targets = {
            taxonomy: replace(target, labels=np.where(rows, target.labels, UNKNOWN), unstated=())
            for taxonomy, target in self.targets.items()
        }
        return replace(self, targets=targets)

    def augment_texts(self, target: Target) -> Texts:
        """A target's augments, each under its own name or else that of its first source."""
        sources = self.texts.take(augment.sources[0] for augment in target.augments)
        names = [a.name or name for a, name in zip(target.augments, sources.names, strict=True)]
        return Texts(names, [augment.policy for augment in target.augments], sources.languages)


def adjacency(classes: Sequence[str], links: Iterable[Iterable[str]]) -> Mask:
    """The symmetric matrix of near-miss links. Links to other classes are ignored."""
    index = {name: i for i, name in enumerate(classes)}
    adjacent = np.zeros((len(classes), len(classes)), dtype=bool)
    for first, second in links:
        if first in index and second in index:
            adjacent[index[first], index[second]] = adjacent[index[second], index[first]] = True
    return adjacent
