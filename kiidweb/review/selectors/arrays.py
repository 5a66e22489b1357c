"""The whole corpus as arrays, for the job that ranks the queues."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from classifier.dataset import UNKNOWN, Indices, Mask, Probabilities, Target, adjacency
from kiidweb.corpus.models import UNSTATED, Changeset, LabelEvent, Source
from kiidweb.runs.models import Fit
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


@dataclass(frozen=True)
class TaxonomyArrays:
    """One taxonomy, with a row for each fund. Classes are indices into the live ones."""

    taxonomy: Taxonomy
    target: Target
    """The labels that people gave, under their classes' names."""
    labels: Indices
    """The same, with those that the model gave."""
    waiting: Mask
    reconfirmed: Mask
    revisions: Indices
    probabilities: Probabilities
    """Of the stored suggestion and runners-up; zero for every other class."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, fit: Fit | None, ids: Indices) -> Self:
        rules, row_of = taxonomy.rules, {pk: row for row, pk in enumerate(ids.tolist())}
        keys = [category.key for category in rules.classes]
        index = {key: keys.index(c.key) for key in rules.live_keys if (c := rules.resolve(key))}

        labels, revisions = np.full(len(ids), UNKNOWN), np.zeros(len(ids), dtype=np.int64)
        by_model, unstated = np.zeros((2, len(ids)), dtype=bool)
        for pk, key, source, revision in taxonomy.labels.values_list(
            "fund", "category", "source", "revision"
        ):
            if (row := row_of.get(pk)) is not None:
                labels[row], revisions[row] = index.get(key, UNKNOWN), revision
                by_model[row], unstated[row] = source == Source.MODEL, key == UNSTATED

        probabilities = np.zeros((len(ids), len(keys)), dtype=np.float32)
        fields = ("fund", "category", "confidence", "runners_up")
        for pk, first, confidence, runners_up in (
            fit.suggestions.values_list(*fields).iterator() if fit else ()
        ):
            for key, share in [(first, confidence), *runners_up]:
                if key in index and pk in row_of:
                    probabilities[row_of[pk], index[key]] += share

        names = tuple(category.name for category in rules.classes)
        target = Target(names, np.where(by_model, UNKNOWN, labels), adjacency(keys, rules.links))
        reconfirmed = np.zeros(len(ids), dtype=bool)
        for pk, key, previous in _second_looks(taxonomy):
            if pk in row_of and labels[row_of[pk]] == index.get(key) == index.get(previous):
                reconfirmed[row_of[pk]] = True
        waiting = (labels == UNKNOWN) & ~unstated
        return cls(taxonomy, target, labels, waiting, reconfirmed, revisions, probabilities)

    @property
    def confidence(self) -> NDArray[np.float32]:
        return self.probabilities.max(axis=1, initial=0)

    def believed(self, at_least: float = 0) -> Indices:
        """Each fund's label or, where it waits for one, a suggestion that is this sure."""
        suggested = self.waiting & (self.confidence > at_least)
        return np.where(suggested, self.probabilities.argmax(axis=1), self.labels)

    def category(self, index: int) -> Category:
        return self.taxonomy.rules.classes[index]


def _second_looks(taxonomy: Taxonomy) -> list[tuple[int, str, str]]:
    """People's standing decisions on funds that had a label: fund id, class, and the one before."""
    events = LabelEvent.objects.filter(
        taxonomy=taxonomy,
        source=Source.PERSON,
        changeset__state=Changeset.State.PUBLISHED,
        changeset__kind__in=[Changeset.Kind.REVIEW, Changeset.Kind.BULK],
    )
    return list(events.exclude(previous="").values_list("fund", "category", "previous"))
