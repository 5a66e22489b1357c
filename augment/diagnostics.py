"""Measuring how a batch changes its classes in embedding space.

A metric is None where there are too few texts to compute it.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from random import Random

import numpy as np
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score

from augment.geometry import Cloud, Space, similarity_to_others, similarity_within

COMPARED_PER_CLASS = 5


@dataclass(frozen=True)
class ClassMetrics:
    source_similarity: float | None
    """Metric 0: the mean similarity of a sample to its source."""
    within_originals: float | None
    """Metric 1 of the originals: their mean similarity to each other."""
    within_augments: float | None
    """Metric 1 of the samples: their mean similarity to each other."""
    between_originals: float | None
    """Metric 2: the mean similarity of the originals to those of other classes."""
    between_augments: float | None
    """Metric 3: the same for the samples. If it is above Metric 2, the classes are blurring."""
    drift_mean: float | None
    """M1: the distance of a sample from its source. The next three are its percentiles."""
    drift_median: float | None
    drift_p90: float | None
    drift_p95: float | None
    compactness_shift: float | None
    """M2: how much the samples raise the mean distance within the class."""
    leakage: float | None
    """M4: the share of samples that lie in another class."""


@dataclass(frozen=True)
class Separation:
    """How far apart the classes are: centroid distances (M3) and clustering scores (M5)."""

    centroid_distances: list[list[float]]
    silhouette: float | None = None
    davies_bouldin: float | None = None
    calinski_harabasz: float | None = None


@dataclass(frozen=True)
class MethodMetrics:
    """A method's row in the table that compares methods."""

    drift: float | None
    variety: float | None
    """Metric 1 of the originals, less that of the augments."""
    separation: float | None
    """1 − Metric 2."""
    blurring: float | None
    """max(0, Metric 3 − Metric 2)."""


@dataclass(frozen=True)
class Diagnostics:
    classes: dict[str, ClassMetrics]
    across: dict[str, ClassMetrics]
    """The mean, median and p90 over the augmented classes."""
    labels: list[str]
    """The classes that have originals, in the order of the centroid distances."""
    before: Separation
    after: Separation


def diagnose(space: Space) -> Diagnostics:
    together, with_funds = space.originals + space.augments, list(space.originals.classes)
    classes = {label: class_metrics(space, label) for label in together.classes}
    augmented = [classes[label] for label in space.augments.classes]
    columns = [[getattr(row, field.name) for row in augmented] for field in fields(ClassMetrics)]
    return Diagnostics(
        classes,
        {
            "mean": ClassMetrics(*map(_mean, columns)),
            "median": ClassMetrics(*(_percentile(column, 50) for column in columns)),
            "p90": ClassMetrics(*(_percentile(column, 90) for column in columns)),
        },
        with_funds,
        separation(space.originals),
        separation(together, without=classes.keys() - with_funds),
    )


def class_metrics(space: Space, label: str) -> ClassMetrics:
    own = space.augments.labels == label
    originals = space.originals.vectors[space.originals.labels == label]
    augments = space.augments.vectors[own]
    drift = 1 - space.similarity[own]
    together = similarity_within(np.vstack([originals, augments])) if own.any() else None
    return ClassMetrics(
        source_similarity=_mean(space.similarity[own]),
        within_originals=similarity_within(originals),
        within_augments=similarity_within(augments),
        between_originals=similarity_to_others(label, space.originals.classes),
        between_augments=similarity_to_others(label, space.augments.classes),
        drift_mean=_mean(drift),
        drift_median=_percentile(drift, 50),
        drift_p90=_percentile(drift, 90),
        drift_p95=_percentile(drift, 95),
        # A distance is 1 − s, so the shift in distance is the opposite of the shift in similarity.
        compactness_shift=_difference(similarity_within(originals), together),
        leakage=_mean(space.leaks[own]) if len(originals) else None,
    )


def separation(cloud: Cloud, without: Collection[str] = ()) -> Separation:
    """`without` names classes to leave out of the distances between centroids."""
    centroids = cloud.centroids[[label not in without for label in cloud.classes]]
    distances = (1 - centroids @ centroids.T).clip(min=0).tolist()
    if not 1 < len(cloud.classes) < len(cloud.labels):
        return Separation(distances)
    return Separation(
        distances,
        float(silhouette_score(cloud.vectors, cloud.labels, metric="cosine")),
        float(davies_bouldin_score(cloud.vectors, cloud.labels)),
        float(calinski_harabasz_score(cloud.vectors, cloud.labels)),
    )


def compare(space: Space, seed: int = 0) -> MethodMetrics:
    """Measure a method on five sources per class and five samples per source.

    The fixed numbers keep large classes from dominating.
    """
    rng = Random(seed)
    made_from: dict[int, list[int]] = {}
    for row, sources in enumerate(space.sources):
        made_from.setdefault(sources[space.nearest_source[row]], []).append(row)

    def some(rows: list[int]) -> list[int]:
        return rng.sample(rows, min(len(rows), COMPARED_PER_CLASS))

    labels = list(space.augments.classes)
    chosen = [
        source
        for label in labels
        for source in some([row for row in made_from if space.originals.labels[row] == label])
    ]
    rows = [row for source in chosen for row in some(made_from[source])]
    originals, augments = space.originals.take(chosen).classes, space.augments.take(rows).classes
    between = _mean(similarity_to_others(label, originals) for label in labels)
    blurring = _difference(
        _mean(similarity_to_others(label, augments) for label in labels), between
    )
    return MethodMetrics(
        drift=_mean(1 - space.similarity[rows]),
        variety=_mean(
            _difference(similarity_within(originals[label]), similarity_within(augments[label]))
            for label in labels
        ),
        separation=_difference(1, between),
        blurring=None if blurring is None else max(0.0, blurring),
    )


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _percentile(values: Iterable[float | None], percent: int) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.percentile(known, percent)) if known else None
