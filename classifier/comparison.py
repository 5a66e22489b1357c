"""Two models, compared on the funds and classes that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

import numpy as np

from classifier.dataset import Mask
from classifier.held_out import HeldOut
from classifier.intervals import Interval, paired_intervals


@dataclass(frozen=True)
class Delta:
    """One score of both models, with its change. A ratio is None if it would divide by zero."""

    baseline: float
    candidate: float
    change: Interval

    @property
    def relative(self) -> float | None:
        """Δ ÷ b: the change as a share of the baseline."""
        return _ratio(self.change.value, self.baseline)

    @property
    def of_headroom(self) -> float | None:
        """Δ ÷ (1 − b): the change as a share of what was left to gain."""
        return _ratio(self.change.value, 1 - self.baseline)


@dataclass(frozen=True)
class WinLoss:
    """A win is a fund that only the candidate gets right. A loss is the reverse."""

    both_right: int
    wins: int
    losses: int
    both_wrong: int

    @classmethod
    def of(cls, baseline_right: Mask, candidate_right: Mask) -> Self:
        return cls(
            both_right=int(np.sum(baseline_right & candidate_right)),
            wins=int(np.sum(~baseline_right & candidate_right)),
            losses=int(np.sum(baseline_right & ~candidate_right)),
            both_wrong=int(np.sum(~baseline_right & ~candidate_right)),
        )

    @property
    def funds(self) -> int:
        return self.both_right + self.wins + self.losses + self.both_wrong

    @property
    def net_wins(self) -> int:
        return self.wins - self.losses

    @property
    def help_share(self) -> float | None:
        return _ratio(self.wins, self.wins + self.losses)

    @property
    def baseline_accuracy(self) -> float | None:
        return _ratio(self.both_right + self.losses, self.funds)

    @property
    def candidate_accuracy(self) -> float | None:
        return _ratio(self.both_right + self.wins, self.funds)


@dataclass(frozen=True)
class Comparison:
    """`baseline` and `candidate` hold the same funds, in the same order, with the same classes."""

    baseline: HeldOut
    candidate: HeldOut

    @classmethod
    def of(cls, baseline: HeldOut, candidate: HeldOut) -> Self:
        """Keep the funds that both scored against the same label, and the classes that both know.

        Each model then chooses among the shared classes only. Near misses are judged by the
        candidate's links for both.
        """
        _, first, second = np.intersect1d(baseline.ids, candidate.ids, return_indices=True)
        labels = np.array(baseline.classes)[baseline.truth[first]]
        agreed = labels == np.array(candidate.classes)[candidate.truth[second]]
        baseline, candidate = baseline.take(first[agreed]), candidate.take(second[agreed])
        shared = tuple(name for name in candidate.classes if name in baseline.classes)
        if not shared:
            return cls(candidate, candidate)
        candidate = _among(candidate, shared)
        probabilities = _among(baseline, shared).probabilities
        return cls(replace(candidate, probabilities=probabilities), candidate)

    def __len__(self) -> int:
        return len(self.candidate)

    def deltas(self) -> dict[str, Delta]:
        """Compare accuracy, soft_accuracy, macro_f1, soft_macro_f1 and far_error_rate."""
        old, new = self.baseline, self.candidate
        before, after = old.scores(), new.scores()
        changes = paired_intervals(
            new.truth, old.predicted, new.predicted, new.adjacent, new.groups, new.members
        )
        return {
            name: Delta(getattr(before, name), getattr(after, name), change)
            for name, change in changes.items()
        }

    def win_loss(self, among: Mask | slice = slice(None)) -> WinLoss:
        return WinLoss.of(self.baseline.correct[among], self.candidate.correct[among])


def minority_classes(sizes: Mapping[str, int]) -> list[str]:
    """The classes that are smaller than the median one, smallest first."""
    middle = median(sizes.values())
    return sorted((name for name in sizes if sizes[name] < middle), key=sizes.__getitem__)


def _among(held_out: HeldOut, classes: tuple[str, ...]) -> HeldOut:
    columns = [held_out.classes.index(name) for name in classes]
    renumbered = np.zeros(len(held_out.classes), dtype=np.int64)
    renumbered[columns] = range(len(columns))
    return replace(
        held_out,
        classes=classes,
        adjacent=held_out.adjacent[np.ix_(columns, columns)],
        truth=renumbered[held_out.truth],
        probabilities=held_out.probabilities[:, columns],
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
