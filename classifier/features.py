"""A dataset's texts as the matrix that linear models learn from, read once for all its targets."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from classifier.constants import Fold
from classifier.dataset import Dataset, Target
from classifier.prior.fading import matches_of, understood_among
from classifier.prior.matching import Matches
from classifier.prior.profiles import Profiles
from classifier.reading.cache import cached_counts
from classifier.reading.counts import Counts, Vocabulary
from classifier.reading.reader import TextFeaturizer


@dataclass(frozen=True)
class Features:
    """A row for each fund, and then for each of the target's augments."""

    vocabulary: Vocabulary
    matrix: sparse.csr_matrix


class FeatureStore:
    """Reads a dataset's texts when they are first needed, once for each set of suppressed terms."""

    def __init__(self, data: Dataset, folder: Path | None = None) -> None:
        reader = TextFeaturizer.of(data)
        self.data, self.reader = data, reader
        # These caches must not refer to `self`, or the matrices would outlive the store until the
        # next garbage collection.
        counts = cache(lambda terms: cached_counts(reader, data.texts.without(terms), folder))
        self._counts = counts
        self._of_funds = cache(
            lambda terms, with_test: _features(data, reader, counts(terms), with_test)
        )
        self._profiles = cache(lambda terms: Profiles.of(counts(terms), reader.gazetteer))

    def features(self, target: Target, *, with_test: bool = False) -> Features:
        """Return a target's features. The test fold adds to the vocabulary only `with_test`."""
        funds = self._of_funds(target.suppressed, with_test)
        if not target.augments:
            return funds
        counts = self.reader.count(self.data.augment_texts(target).without(target.suppressed))
        blocks = [funds.matrix, funds.vocabulary.features(counts)]
        return Features(funds.vocabulary, sparse.vstack(blocks, format="csr"))

    def matches(self, target: Target) -> Matches | None:
        """How well each fund fits what each class means. None if no class is understood."""
        if not understood_among(target.classes, target.meanings).any():
            return None
        profiles, texts = self._profiles(target.suppressed), self.data.texts
        return matches_of(
            target.classes, target.meanings, profiles, texts.without(target.suppressed)
        )

    def can_learn(self, target: Target) -> bool:
        has_labels = target.learnable(target.labelled).any()
        return bool(has_labels and self._counts(target.suppressed).frequencies.nnz)

    def vocabulary(self, target: Target, *, with_test: bool) -> Vocabulary:
        return self._of_funds(target.suppressed, with_test).vocabulary

    def prepare(self, target: Target) -> None:
        """Compute the funds' features now, both with and without the test fold's words."""
        for with_test in (False, True):
            self._of_funds(target.suppressed, with_test)


def _features(data: Dataset, reader: TextFeaturizer, counts: Counts, with_test: bool) -> Features:
    rows = np.flatnonzero(~data.within(Fold.TEST))
    if with_test or not len(rows):
        rows = np.arange(len(data))
    vocabulary = Vocabulary.of(counts, rows, data.groups[rows], reader.lengths)
    return Features(vocabulary, vocabulary.features(counts))
