"""The PCA map, fitted on originals only so that augments cannot bend it."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from augment.geometry import Cloud, Space
from augment.samples import Vectors

Point = list[float]


@dataclass(frozen=True)
class Projection:
    originals: list[Point]
    augments: list[Point]
    centroids_before: dict[str, Point]
    centroids_after: dict[str, Point]


def project(space: Space) -> Projection:
    pca = PCA(n_components=2, random_state=0).fit(space.originals.vectors)

    def points(vectors: Vectors) -> list[Point]:
        return pca.transform(vectors).astype(float).round(4).tolist()

    def centres(cloud: Cloud) -> dict[str, Point]:
        means = np.array([rows.mean(axis=0) for rows in cloud.classes.values()])
        return dict(zip(cloud.classes, points(means), strict=True))

    return Projection(
        points(space.originals.vectors),
        points(space.augments.vectors),
        centres(space.originals),
        centres(space.originals + space.augments),
    )
