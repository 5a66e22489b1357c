"""The funds that wait for a label: the least sure, and the most useful to learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from classifier.learning_order import learning_order
from classifier.similar import TextIndex
from kiidweb.core.formats import how_sure
from kiidweb.desk.selectors.arrays import TaxonomyArrays
from kiidweb.desk.selectors.doubts.base import Doubt
from kiidweb.taxonomy.selectors import scheme_of

MOST_TO_LEARN_FROM = 100


def without_unlikely_taxonomies(columns: Sequence[TaxonomyArrays]) -> list[TaxonomyArrays]:
    """Drop doubts where a suggestion says that a taxonomy does not apply.

    An unsure rating is no reason to open a fund that looks like an equity fund.
    """
    scheme, by_key = scheme_of(c.taxonomy for c in columns), {c.taxonomy.key: c for c in columns}
    for key in scheme.order:
        for ruling in scheme.conditions[key]:
            column, above = by_key[key], by_key[ruling]
            fails = [scheme.meets(key, ruling, answer) is False for answer in above.answers]
            unlikely = column.waiting & np.array([*fails, False])[above.believed()]
            by_key[key] = replace(
                column,
                waiting=column.waiting & ~unlikely,
                probabilities=column.probabilities * ~unlikely[:, None],
            )
    return list(by_key.values())


def least_sure(columns: Sequence[TaxonomyArrays]) -> Iterator[Doubt]:
    sure = np.array(
        [np.where(c.waiting & (c.confidence > 0), c.confidence, np.inf) for c in columns]
    )
    # A category may follow from its classes, so it is only in doubt once they are all answered.
    for which, column in enumerate(columns):
        for other in columns:
            if other.taxonomy.key in column.taxonomy.rules.category_columns:
                sure[which, other.waiting & (other.confidence > 0)] = np.inf
    for place in np.argsort(sure, axis=None, kind="stable")[: np.isfinite(sure).sum()]:
        which, row = divmod(int(place), sure.shape[1])
        column = columns[which]
        percent = how_sure(sure[which, row])
        yield Doubt(
            row, column, f"The model is {percent} sure of its suggestion for {column.taxonomy}."
        )


def useful_to_learn(columns: Sequence[TaxonomyArrays], index: TextIndex) -> Iterator[Doubt]:
    orders = [
        learning_order(c.target, c.probabilities, index, c.waiting, MOST_TO_LEARN_FROM)
        for c in columns
    ]
    # The taxonomies take turns.
    picks = (zip(columns, turn, strict=True) for turn in zip_longest(*orders))
    for column, pick in chain.from_iterable(picks):
        if pick is None:
            continue
        named = f"“{column.category(pick.category)}” in {column.taxonomy}"
        rare = f"This fund may be {named}, a class with too few labels to learn from."
        borderline = f"The model cannot tell whether this fund is {named}."
        yield Doubt(pick.row, column, rare if pick.rare else borderline)
