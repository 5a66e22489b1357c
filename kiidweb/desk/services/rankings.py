"""Ranking the queues in a job, so that the desk only has to read their first rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, starmap, zip_longest
from textwrap import shorten
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from classifier.constants import Fold
from classifier.dataset import UNKNOWN, Indices
from classifier.learning_order import learning_order
from classifier.similar import TextIndex
from classifier.suspects import Suspect, suspects, unseen_combinations
from kiidweb.core.bulk import insert_rows
from kiidweb.core.formats import how_sure
from kiidweb.corpus.models import Document, Fund, Label
from kiidweb.corpus.selectors.documents import lost_passages
from kiidweb.corpus.selectors.training_sets import read_texts, spooled_texts, text_of
from kiidweb.desk.models import QueueItem
from kiidweb.desk.selectors.arrays import TaxonomyArrays
from kiidweb.desk.selectors.queue_items import ReviewQueue
from kiidweb.desk.selectors.queues import (
    CHANGED,
    COMBINATIONS,
    DISAGREEMENTS,
    GUARDRAILS,
    LEARNING,
    SUSPECTS,
    UNSURE,
)
from kiidweb.jobs.progress import Progress
from kiidweb.review.models import DeskAction
from kiidweb.review.selectors.disagreements import disagreements
from kiidweb.review.selectors.guardrails import decided_despite_keyword
from kiidweb.runs.selectors.fits import active_fits, current_held_out
from kiidweb.runs.selectors.suggestions import WEAK_BELOW
from kiidweb.runs.services.predictions import classify
from kiidweb.runs.sources.models import SourceKind
from kiidweb.taxonomy.rules import Category
from kiidweb.taxonomy.selectors import live_taxonomies, scheme_of

MOST_ITEMS = 5000
"""Per queue. The next ranking comes long before a team gets through them."""
MOST_TO_LEARN_FROM = 100
SHOWN_OF_PASSAGE = 160


class QueueRow(NamedTuple):
    """The fields of a `QueueItem`."""

    queue: str
    position: int
    fund: int
    taxonomy: int
    revision: int
    reason: str


class ChangedText(NamedTuple):
    fund: int
    name: str
    earlier_document: int


class Doubt(NamedTuple):
    row: int
    column: TaxonomyArrays
    reason: str


class SuspectLabel(NamedTuple):
    suspect: Suspect
    column: TaxonomyArrays


class Belief(NamedTuple):
    """A fund's label or suggestion in one taxonomy, as an index into `column.answers`."""

    column: TaxonomyArrays
    answer: int


class SuggestionShift(NamedTuple):
    """How a new text changed a fund's suggestion in one taxonomy."""

    row: int
    column: TaxonomyArrays
    old: Category
    new: Category
    confidence_lost: float


def rank_queues(*, index: TextIndex, progress: Progress) -> None:
    ids, fits = index.ids, active_fits()
    taxonomies = [taxonomy for taxonomy in live_taxonomies() if taxonomy.rules.classes]
    columns = [TaxonomyArrays.of(taxonomy, fits.get(taxonomy.pk), ids) for taxonomy in taxonomies]
    columns = _without_unlikely_taxonomies(columns)
    orders = {
        UNSURE: _least_sure(columns),
        CHANGED: chain(_lost_passages(columns, ids), _changed(columns, ids)),
        LEARNING: _useful_to_learn(columns, index),
        SUSPECTS: _suspects(columns, ids),
        GUARDRAILS: _guardrail_conflicts(columns, ids),
        COMBINATIONS: _unseen_combinations(columns),
        DISAGREEMENTS: _disagreements(columns, ids),
    }
    for done, (queue, doubts) in enumerate(orders.items()):
        progress(0.5 + done / len(orders) / 2, f"Ranking: {queue.title}")
        _store(queue, doubts, ids, progress)


def _without_unlikely_taxonomies(columns: Sequence[TaxonomyArrays]) -> list[TaxonomyArrays]:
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


def _store(queue: ReviewQueue, doubts: Iterable[Doubt], ids: Indices, progress: Progress) -> None:
    if queue is GUARDRAILS:
        seen = set(decided_despite_keyword().values_list("fund", "taxonomy"))
        doubts = (d for d in doubts if (ids[d.row], d.column.taxonomy.pk) not in seen)
    # A disagreement is settled by its date, since the source may change its mind again.
    elif queue.reconfirms and queue is not DISAGREEMENTS:
        # Leave out the labels that a person has confirmed, or has decided in this queue.
        desk_actions = DeskAction.objects.filter(queue=queue.key).values("changeset")
        decided = set(
            Label.objects.filter(changeset__in=desk_actions).values_list("fund", "taxonomy")
        )
        doubts = (
            doubt
            for doubt in doubts
            if not doubt.column.reconfirmed[doubt.row]
            and (ids[doubt.row], doubt.column.taxonomy.pk) not in decided
        )
    rows = [
        QueueRow(
            queue.key,
            position,
            int(ids[row]),
            column.taxonomy.pk,
            int(column.revisions[row]),
            reason,
        )
        for position, (row, column, reason) in enumerate(islice(doubts, MOST_ITEMS))
    ]
    with transaction.atomic():
        progress.confirm()
        QueueItem.objects.filter(queue=queue.key).delete()
        present = Fund.every.only("pk").in_bulk({row.fund for row in rows})
        insert_rows(QueueItem, QueueRow._fields, (row for row in rows if row.fund in present))


def _least_sure(columns: Sequence[TaxonomyArrays]) -> Iterator[Doubt]:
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


def _useful_to_learn(columns: Sequence[TaxonomyArrays], index: TextIndex) -> Iterator[Doubt]:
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


def _suspects(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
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
    yield from starmap(_suspect_doubt, found)


def _suspect_doubt(suspect: Suspect, column: TaxonomyArrays) -> Doubt:
    label, read = column.category(column.labels[suspect.row]), column.category(suspect.predicted)
    kind = "not neighbours, so this would be a serious mistake" if suspect.far else "neighbours"
    reason = f"The label for {column.taxonomy} is “{label}”, but the model suggests “{read}”."
    return Doubt(suspect.row, column, f"{reason} The two classes are {kind}.")


def _guardrail_conflicts(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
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


def _unseen_combinations(columns: Sequence[TaxonomyArrays]) -> Iterator[Doubt]:
    by_key = {column.taxonomy.key: column for column in columns}
    believed = {key: column.believed(WEAK_BELOW) for key, column in by_key.items()}
    clashes = unseen_combinations({key: c.target for key, c in by_key.items()}, believed)
    listed = set()
    for clash in sorted(clashes, key=lambda clash: -clash.expected):
        if (row := clash.row) not in listed:
            listed.add(row)
            sides = [Belief(by_key[key], believed[key][row]) for key in clash.taxonomies]
            # A suggestion is doubted before a label, and then what the model believes less.
            weaker, _ = min(
                sides,
                key=lambda s: (not s.column.waiting[row], s.column.probabilities[row, s.answer]),
            )
            both = " and ".join(f"{c.taxonomy} “{c.category(index)}”" for c, index in sides)
            yield Doubt(row, weaker, f"No other labelled fund has both {both}.")


def _disagreements(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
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


def _lost_passages(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    by_taxonomy = {column.taxonomy.pk: column for column in columns}
    changed = set(Fund.objects.exclude(changed_at=None).values_list("pk", flat=True))
    row_of = {pk: row for row, pk in enumerate(ids.tolist()) if pk in changed}
    for (fund_id, taxonomy_id), passage in sorted(lost_passages(row_of).items()):
        if column := by_taxonomy.get(taxonomy_id):
            quoted = shorten(passage, SHOWN_OF_PASSAGE, placeholder="…")
            reason = f"The new text has lost the passage quoted for {column.taxonomy}: “{quoted}”"
            yield Doubt(row_of[fund_id], column, reason)


def _changed(columns: Sequence[TaxonomyArrays], ids: Indices) -> Iterator[Doubt]:
    """Funds with a new text. The active model also reads the old text, to compare the two."""
    row_of = {pk: row for row, pk in enumerate(ids.tolist())}
    changed = [each for each in _with_earlier_text() if each.fund in row_of]
    if not changed:
        return
    pks, names, documents = zip(*changed, strict=True)
    before = classify(read_texts(names, documents))
    moves = []
    for column in columns:
        for pk, was in zip(pks, before.get(column.taxonomy, ()), strict=False):
            row, classes = row_of[pk], column.answers
            if was and was.category in classes and column.probabilities[row].any():
                now = column.category(int(column.probabilities[row].argmax()))
                drop = was.confidence - column.probabilities[row, classes.index(was.category)]
                moves.append(SuggestionShift(row, column, was.category, now, float(drop)))
    listed = set()
    moves.sort(key=lambda move: (move.new != move.old, move.confidence_lost), reverse=True)
    for row, column, old, new, _ in moves:
        if new != old:
            yield Doubt(
                row,
                column,
                f"For {column.taxonomy}, the new text suggests “{new}” instead of “{old}”.",
            )
        elif row not in listed:
            yield Doubt(row, column, "This fund has a new text. The suggestions are the same.")
        listed.add(row)


def _with_earlier_text() -> list[ChangedText]:
    """The funds that have a new text, each with the document that it replaced."""
    earlier = Document.objects.filter(
        Q(original="") | Q(language=OuterRef("policy__language")),
        fund=OuterRef("pk"),
        kind=OuterRef("kind"),
        pk__lt=OuterRef("now"),
    )
    funds = Fund.objects.exclude(changed_at=None).alias(
        now=text_of("policy"), kind=Coalesce("policy__kind", "excerpt__kind")
    )
    rows = funds.values_list("pk", "name", Subquery(earlier.order_by("-pk").values("pk")[:1]))
    return [each for each in map(ChangedText._make, rows) if each.earlier_document]
