"""Cosine arithmetic on unit-length rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from augment.samples import Embed, Original, Sample, Vectors


def centroid(vectors: Vectors) -> Vectors:
    """Return the mean of the rows, scaled to unit length."""
    mean = vectors.mean(axis=0)
    return mean / (np.linalg.norm(mean) or 1)


def similarity_within(vectors: Vectors) -> float | None:
    """Mean similarity over distinct pairs, found without building them."""
    n = len(vectors)
    total = vectors.sum(axis=0, dtype=np.float64)
    return float((total @ total - n) / (n * (n - 1))) if n > 1 else None


def similarity_to_others(label: str, classes: Mapping[str, Vectors]) -> float | None:
    """Mean similarity between a class's rows and each other class's, averaged over those."""
    others = [rows.mean(axis=0) for other, rows in classes.items() if other != label]
    if label not in classes or not others:
        return None
    return float(np.mean(np.array(others) @ classes[label].mean(axis=0)))


@dataclass(frozen=True)
class Cloud:
    """Embedded texts and their classes."""

    vectors: Vectors
    labels: NDArray[np.str_]

    def __add__(self, other: "Cloud") -> "Cloud":
        return Cloud(np.vstack([self.vectors, other.vectors]), np.append(self.labels, other.labels))

    def take(self, rows: Sequence[int]) -> "Cloud":
        return Cloud(self.vectors[list(rows)], self.labels[list(rows)])

    @cached_property
    def classes(self) -> dict[str, Vectors]:
        return {str(label): self.vectors[self.labels == label] for label in np.unique(self.labels)}

    @cached_property
    def centroids(self) -> Vectors:
        """A row for each of `classes`."""
        return np.array([centroid(rows) for rows in self.classes.values()])


@dataclass(frozen=True)
class Space:
    """The embeddings of originals and samples. `sources` has each sample's rows in `originals`."""

    originals: Cloud
    augments: Cloud
    sources: Sequence[Sequence[int]]

    @classmethod
    def of(cls, originals: Sequence[Original], samples: Sequence[Sample], embed: Embed) -> Self:
        vectors = embed([*(o.policy for o in originals), *(s.text for s in samples)])
        rows = {original.id: row for row, original in enumerate(originals)}
        return cls(
            Cloud(vectors[: len(originals)], np.array([o.label for o in originals])),
            Cloud(vectors[len(originals) :], np.array([s.label for s in samples])),
            [[rows[source.id] for source in sample.sources] for sample in samples],
        )

    def take(self, rows: Sequence[int]) -> "Space":
        """The same originals, with only some of the augments."""
        return Space(self.originals, self.augments.take(rows), [self.sources[row] for row in rows])

    @cached_property
    def _to_sources(self) -> list[Vectors]:
        pairs = zip(self.sources, self.augments.vectors, strict=True)
        return [self.originals.vectors[list(rows)] @ vector for rows, vector in pairs]

    @cached_property
    def similarity(self) -> NDArray[np.float64]:
        """Metric 0: between each augment and the nearest of its sources."""
        return np.array([min(1.0, float(each.max())) for each in self._to_sources])

    @cached_property
    def nearest_source(self) -> list[int]:
        """For each sample, the index of the most similar one among its sources."""
        return [int(each.argmax()) for each in self._to_sources]

    @cached_property
    def nearest_class(self) -> NDArray[np.str_]:
        """For each augment, the class with the nearest centroid, from originals alone."""
        nearest = (self.augments.vectors @ self.originals.centroids.T).argmax(axis=1)
        return np.array(list(self.originals.classes))[nearest]

    @cached_property
    def leaks(self) -> NDArray[np.bool_]:
        """Whether each augment lies in another class.

        One that was made from a fund of another class keeps most of that fund's wording, so it
        leaks only if it has also not moved from that class towards its own. That direction is the
        difference of the two centroids, in which the wording that both classes share cancels out.
        Against its own centroid alone, losing a stock sentence would count as a step away.

        An augment cannot be said to leak if its class has no originals.
        """
        centroids = dict(zip(self.originals.classes, self.originals.centroids, strict=True))
        leaks = self.nearest_class != self.augments.labels
        for row in np.flatnonzero(leaks).tolist():
            label, source = self.augments.labels[row], self.sources[row][0]
            if label not in centroids:
                leaks[row] = False
            elif (old := self.originals.labels[source]) != label:
                step = self.augments.vectors[row] - self.originals.vectors[source]
                leaks[row] = step @ (centroids[label] - centroids[old]) <= 0
        return leaks
