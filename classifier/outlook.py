"""How many more labels auto-accept needs, and which funds to label."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log
from typing import NamedTuple

import numpy as np

from classifier.auto_accept import FEWEST_HOUSES, FEWEST_SUGGESTIONS, certainty_for, fit_thresholds
from classifier.held_out import HeldOut

GROWTH = (1.25, 1.5, 2, 3, 5, 10)
MOST_ROWS = 6000
"""Beyond this many labels, more no longer change the threshold."""
WORTHWHILE = 0.1
"""More labelling is proposed only if it would auto-accept this much more of the funds."""
EASY_SHARE = 0.5
"""The share of funds that a model is assumed to be sure of, until that can be measured."""
FAIR_TRIAL, LABELS_PER_CLASS = 100, 25
"""The labels needed, in all and per class, before low accuracy is blamed on the texts."""
POOR_ACCURACY = 0.85


@dataclass(frozen=True)
class Outlook:
    more_labels: int = 0
    """The number of further labels that are needed, or zero if more would not help."""
    share: float | None = None
    """The share of funds that would then be accepted, or None if it is too early to tell."""
    is_undecidable: bool = False
    """True if there are enough labels, and the texts still do not tell the classes apart."""


def outlook(record: HeldOut | None, precision: float, *, without_any_class: bool) -> Outlook:
    """Estimate the labels needed, by repeating the held-out houses as if they were new ones.

    That ignores what the model will learn from the new labels, so the estimate tends to be high.
    """
    judged = len(record) if record else 0
    fewest = ceil(log(1 - certainty_for(precision)) / log(precision) / EASY_SHARE)
    if record is None or judged < fewest / 4 or len(np.unique(record.groups)) < FEWEST_HOUSES:
        return Outlook(_rounded(max(fewest - judged, FEWEST_SUGGESTIONS * FEWEST_HOUSES)))

    def share_with(size: int) -> float:
        copy, rows = np.divmod(np.arange(size), judged)
        houses = record.groups[rows] + copy * (record.groups.max() + 1)
        return fit_thresholds(
            record.probabilities[rows],
            record.truth[rows],
            houses,
            precision,
            without_any_class=without_any_class,
        ).share

    today = share_with(judged)
    for size in (ceil(times * judged) for times in GROWTH):
        if size <= MOST_ROWS and (share := share_with(size)) >= today + WORTHWHILE:
            return Outlook(_rounded(size - judged), share)
    if today >= WORTHWHILE:
        return Outlook()
    had_a_fair_trial = judged >= max(FAIR_TRIAL, LABELS_PER_CLASS * len(np.unique(record.truth)))
    if had_a_fair_trial and record.correct.mean() < POOR_ACCURACY:
        return Outlook(is_undecidable=True)
    return Outlook(_rounded(judged) if judged < MOST_ROWS else 0)


class Unlabelled(NamedTuple):
    id: int
    house: str
    suggested: str


def missing_suggestions(record: HeldOut | None) -> dict[str, int]:
    """Return how many more funds each class needs before it can be auto-accepted at all."""
    missing = {}
    for column, key in enumerate(record.classes if record else ()):
        assert record
        houses = record.groups[record.predicted == column]
        lacking = max(FEWEST_SUGGESTIONS - len(houses), FEWEST_HOUSES - len(np.unique(houses)))
        if lacking > 0:
            missing[key] = lacking
    return missing


def choose_funds(
    funds: Sequence[Unlabelled],
    count: int,
    labelled: Mapping[str, int],
    missing: Mapping[str, int],
) -> list[Unlabelled]:
    """Choose funds to label, spread over houses, starting with those that have the fewest labels.

    Up to a quarter are funds suggested for the `missing` classes. The model's confidence plays no
    part, because a threshold must be set on typical funds.
    """
    taken = Counter(labelled)
    by_turn = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(funds)).tolist():
        by_turn[taken[funds[index].house]].append(funds[index])
        taken[funds[index].house] += 1
    in_turn = [fund for turn in sorted(by_turn) for fund in by_turn[turn]]

    wanted, rare = Counter(missing), list[Unlabelled]()
    for fund in in_turn:
        if wanted[fund.suggested] > 0 and len(rare) < count // 4:
            wanted[fund.suggested] -= 1
            rare.append(fund)
    return list(dict.fromkeys([*rare, *in_turn]))[:count]


def _rounded(labels: int) -> int:
    step = 10 if labels < 200 else 50
    return step * ceil(labels / step)
