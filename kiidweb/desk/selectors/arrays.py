"""The whole corpus as arrays, for the job that ranks the queues."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any, Self

import numpy as np
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from numpy.typing import NDArray
from pydantic_core import from_json

from classifier.dataset import UNKNOWN, Indices, Mask, Probabilities, Target, adjacency
from kiidweb.core.bulk import BATCH
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import Fund, Source
from kiidweb.corpus.selectors.labels import reconfirmed
from kiidweb.corpus.selectors.outcomes import ruled_out
from kiidweb.review.selectors.waiting_counts import lacking_funds
from kiidweb.runs.models import Fit
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Category


@dataclass(frozen=True)
class TaxonomyArrays:
    """One taxonomy, with a row for each fund. Classes are indices into `answers`."""

    taxonomy: Taxonomy
    answers: tuple[Category, ...]
    """The live classes, then any combinations and split classes."""
    target: Target
    """The labels that people gave, under their classes' names."""
    labels: Indices
    """The same, with those that the model gave."""
    waiting: Mask
    reconfirmed: Mask
    revisions: Indices
    probabilities: Probabilities
    """Of the stored suggestion and runners-up; zero for the rest, and where it does not apply."""

    @classmethod
    def of(cls, taxonomy: Taxonomy, fit: Fit | None, ids: Indices) -> Self:
        rules = taxonomy.rules
        label_keys = taxonomy.labels.order_by().values_list("category", flat=True).distinct()
        suggested = _suggested_shares(fit, ids) if fit else {}
        used = {*rules.live_keys, *label_keys, *suggested}
        answers = rules.answers(used)
        keys = [answer.key for answer in answers]
        column = {key: place for place, key in enumerate(keys)}
        index = {key: column[answer.key] for key in used if (answer := rules.resolve(key))}

        labels, revisions = np.full(len(ids), UNKNOWN), np.zeros(len(ids), dtype=np.int64)
        by_model = np.zeros(len(ids), dtype=bool)
        stored = taxonomy.labels.values_list("fund", "category", "source", "revision")
        for rows, (_, categories, sources, revised) in _batches_by_row(stored, ids):
            labels[rows], revisions[rows] = [index.get(key, UNKNOWN) for key in categories], revised
            by_model[rows] = [source == Source.MODEL for source in sources]

        probabilities = np.zeros((len(ids), len(keys)), dtype=np.float32)
        for key, shares in suggested.items():
            if key in index:
                probabilities[shares.rows, index[key]] += shares.values

        ruled = _among(ids, ruled_out(taxonomy))
        labels[ruled], probabilities[ruled] = UNKNOWN, 0
        names = tuple(answer.name for answer in answers)
        target = Target(names, np.where(by_model, UNKNOWN, labels), adjacency(keys, rules.links))
        checked = np.isin(ids, list(reconfirmed(taxonomy).values_list("fund", flat=True)))
        waiting = lacking_funds(Census(), [taxonomy]).take(ids, mode="clip")
        return cls(taxonomy, answers, target, labels, waiting, checked, revisions, probabilities)

    @property
    def confidence(self) -> NDArray[np.float32]:
        return self.probabilities.max(axis=1, initial=0)

    def believed(self, at_least: float = 0) -> Indices:
        """Each fund's label or, where it waits for one, a suggestion that is this sure."""
        suggested = self.waiting & (self.confidence > at_least)
        return np.where(suggested, self.probabilities.argmax(axis=1), self.labels)

    def category(self, index: int) -> Category:
        return self.answers[index]

    def in_columns(self, keys: Sequence[str], probabilities: Probabilities) -> Probabilities:
        """Probabilities over these keys, rearranged into the columns of `answers`."""
        same = np.equal.outer(list(keys), [answer.key for answer in self.answers])
        return probabilities @ same.astype(np.float32)


@dataclass(frozen=True)
class _Shares:
    """The funds for which one class is suggested or is a runner-up, and its probability in each."""

    rows: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("f"))


def _suggested_shares(fit: Fit, ids: Indices) -> dict[str, _Shares]:
    """Read a fit's stored suggestions, by class key."""
    found: dict[str, _Shares] = defaultdict(_Shares)
    # Parsing a whole batch of runners-up at once is several times as fast as Django's row by row.
    as_text = Cast("runners_up", TextField())
    stored = fit.suggestions.values_list("fund", "category", "confidence", as_text)
    for rows, (_, categories, confidences, texts) in _batches_by_row(stored, ids):
        runners_up = from_json(f"[{','.join(texts)}]")
        for row, first, confidence, others in zip(
            rows, categories, confidences, runners_up, strict=True
        ):
            for key, share in ((first, confidence), *others):
                shares = found[key]
                shares.rows.append(row)
                shares.values.append(share)
    return found


def _batches_by_row(
    stored: QuerySet[Any, Any], ids: Indices
) -> Iterator[tuple[list[int], list[tuple[Any, ...]]]]:
    """Read a query whose first column is a fund's id, leaving out funds that are not in `ids`.

    Yields each batch's rows among the sorted `ids`, and its columns.
    """
    records = stored.iterator(BATCH)
    while batch := list(islice(records, BATCH)):
        funds = np.array([fund for fund, *_ in batch])
        rows = np.searchsorted(ids, funds).clip(max=len(ids) - 1)
        if (known := ids[rows] == funds).any():
            yield rows[known].tolist(), list(zip(*compress(batch, known.tolist()), strict=True))


def _among(ids: Indices, condition: Q) -> Mask:
    return np.isin(ids, list(Fund.objects.filter(condition).values_list("pk", flat=True)))
