"""The answers that a model, a keyword, the other funds or another source speak against."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Indices
from classifier.suspects import Suspect, suspects, unseen_combinations
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.training_sets import spooled_texts, text_of
from kiidweb.desk.selectors.arrays import TaxonomyArrays
from kiidweb.desk.selectors.doubts.base import Doubt
from kiidweb.review.selectors.disagreements import disagreements
from kiidweb.runs.selectors.fits import current_held_out
from kiidweb.runs.selectors.suggestions import WEAK_BELOW
from kiidweb.runs.sources.models import SourceKind


class SuspectLabel(NamedTuple):
    suspect: Suspect
    column: TaxonomyArrays


class Belief(NamedTuple):
    """A fund's label or suggestion in one taxonomy, as an index into `column.answers`."""

    column: TaxonomyArrays
    answer: int

    def __str__(self) -> str:
        return f"{self.column.taxonomy} “{self.column.category(self.answer)}”"


def suspect_labels(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    targets = {column.taxonomy.key: column.target for column in columns}
    found = []
    for column in columns:
        held_out = current_held_out(column.taxonomy, column.taxonomy.rules)
        if held_out:
            # Correcting only the test labels that a model contradicts would raise its score.
            held_out = held_out.take(held_out.folds != Fold.TEST)
            predicted = np.full_like(column.probabilities, np.nan)
            _, rows, its_rows = np.intersect1d(ids, held_out.ids, return_indices=True)
            predicted[rows] = column.in_columns(held_out.classes, held_out.probabilities[its_rows])
            for suspect in suspects(column.taxonomy.key, targets, predicted):
                found.append(SuspectLabel(suspect, column))
    found.sort(key=lambda each: (not each.suspect.far, each.suspect.chance))
    yield from (_suspect_doubt(each.suspect, each.column) for each in found)


def _suspect_doubt(suspect: Suspect, column: TaxonomyArrays) -> Doubt:
    label, read = column.category(column.labels[suspect.row]), column.category(suspect.predicted)
    kind = "not neighbours, so this would be a serious mistake" if suspect.far else "neighbours"
    reason = f"The label for {column.taxonomy} is “{label}”, but the model suggests “{read}”."
    return Doubt(suspect.row, column, f"{reason} The two classes are {kind}.")


def guardrail_conflicts(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    guarded = [(column, column.believed()) for column in columns if column.taxonomy.rules.pointers]
    if not guarded:
        return
    pks, names, documents = zip(
        *Fund.objects.order_by("pk").values_list("pk", "name", text_of("policy")), strict=True
    )
    policies = spooled_texts(names, documents).policies
    _, rows, places = np.intersect1d(ids, pks, return_indices=True)
    for row, place in zip(rows, places, strict=True):
        for column, believed in guarded:
            if believed[row] != UNKNOWN:
                category = column.category(believed[row])
                text = f"{names[place]}\n{policies[place]}"
                for flag in column.taxonomy.rules.flags(text, category.key)[:1]:
                    yield Doubt(
                        row,
                        column,
                        f"This fund's {column.taxonomy} is “{category}”, but {flag.reason}",
                    )


def unseen_pairs(columns: Sequence[TaxonomyArrays]) -> Iterator[Doubt]:
    by_key = {column.taxonomy.key: column for column in columns}
    believed = {key: column.believed(WEAK_BELOW) for key, column in by_key.items()}
    clashes = unseen_combinations({key: c.target for key, c in by_key.items()}, believed)
    listed = set()
    for clash in sorted(clashes, key=lambda clash: -clash.expected):
        if (row := clash.row) not in listed:
            listed.add(row)
            sides = [Belief(by_key[key], believed[key][row]) for key in clash.taxonomies]
            # A suggestion is doubted before a label, and then what the model believes less.
            weaker = min(
                sides,
                key=lambda s: (not s.column.waiting[row], s.column.probabilities[row, s.answer]),
            )
            both = " and ".join(map(str, sides))
            yield Doubt(row, weaker.column, f"No other labelled fund has both {both}.")


def source_disagreements(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    """Disagreements with a label come first, since labels are delivered to clients."""
    row_of = {pk: row for row, pk in enumerate(ids.tolist())}
    found = [
        (each, column)
        for column in columns
        for source in column.taxonomy.sources.filter(kind=SourceKind.EXTERNAL)
        for each in disagreements(source)
        if each.fund_id in row_of
    ]
    for with_label in (True, False):
        for each, column in found:
            if each.with_label == with_label:
                yield Doubt(row_of[each.fund_id], column, each.reason)
