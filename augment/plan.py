"""How many samples each class gets, and of which kind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import median_high

from augment.methods import Method

PARAPHRASES_PER_FUND = 5
PIVOTS = {"ar": "Arabic", "el": "Greek", "ru": "Russian"}
ENOUGH_FUNDS = 50
"""Invented funds fill a class up to this size."""
FEW_FUNDS = 25
"""Invented funds are likely to help a class that is smaller than this."""


@dataclass(frozen=True)
class ClassQuota:
    label: str
    real: int
    paraphrased: int = 0
    noised: int = 0
    invented: int = 0

    @property
    def samples(self) -> int:
        return self.paraphrased + self.noised + self.invented

    @property
    def total(self) -> int:
        return self.real + self.samples


@dataclass(frozen=True)
class SamplePlan:
    """The samples that each class needs to reach `target`. Larger classes are left as they are."""

    target: int
    classes: tuple[ClassQuota, ...]

    @property
    def paraphrased(self) -> dict[str, int]:
        return {row.label: row.paraphrased for row in self.classes if row.paraphrased}

    @property
    def noised(self) -> dict[str, int]:
        return {row.label: row.noised for row in self.classes if row.noised}

    @property
    def invented(self) -> dict[str, int]:
        return {row.label: row.invented for row in self.classes if row.invented}

    @property
    def samples(self) -> int:
        return sum(row.samples for row in self.classes)


def balancing_target(sizes: Collection[int]) -> int:
    """Return the smallest class size at or above the median."""
    return median_high(sizes) if sizes else 0


def balance_to_median(
    sizes: Mapping[str, int], method: Method, budget: int = PARAPHRASES_PER_FUND
) -> SamplePlan:
    """Bring small classes up to the median, with at most `budget` paraphrases per real fund."""
    if not method.paraphrases:
        budget = 0
    elif method is Method.BACKTRANSLATION:
        budget = min(budget, len(PIVOTS))
    target = balancing_target(sizes.values())
    classes = []
    for label, real in _smallest_first(sizes):
        missing = max(0, target - real)
        paraphrased = min(missing, budget * real)
        classes.append(ClassQuota(label, real, paraphrased, missing - paraphrased))
    return SamplePlan(target, tuple(classes))


def fill_with_invented(
    sizes: Mapping[str, int], possible: Collection[str], enough: int = ENOUGH_FUNDS
) -> SamplePlan:
    """Bring the `possible` classes up to `enough` funds, but not past the largest class.

    The median is no guide here: where most classes are rare, it is as small as they are.
    """
    target = min(enough, max(sizes.values(), default=0))
    classes = (
        ClassQuota(label, real, invented=max(0, target - real) if label in possible else 0)
        for label, real in _smallest_first(sizes)
    )
    return SamplePlan(target, tuple(classes))


def _smallest_first(sizes: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(sizes.items(), key=lambda item: (item[1], item[0]))
