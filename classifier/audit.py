"""What a blind sample says about the labels that were accepted unseen."""

from dataclasses import dataclass

import scipy  # Loads a part only when it is used.

FALSE_ALARM = 0.01
"""Per look at the sample. It is strict because every answer is another look."""


@dataclass(frozen=True)
class AuditSample:
    checked: int
    wrong: int

    @property
    def right(self) -> int:
        return self.checked - self.wrong

    @property
    def precision(self) -> float | None:
        return self.right / self.checked if self.checked else None

    @property
    def low(self) -> float:
        """The lower end of the exact (Clopper-Pearson) 95% interval."""
        return (
            float(scipy.special.betaincinv(self.right, self.wrong + 1, 0.025))
            if self.right
            else 0.0
        )

    @property
    def high(self) -> float:
        return (
            float(scipy.special.betaincinv(self.right + 1, self.wrong, 0.975))
            if self.wrong
            else 1.0
        )

    def breaks(self, promised: float) -> bool:
        """Whether so many errors would be too surprising, were the promise being kept."""
        if not self.wrong:
            return False
        return bool(scipy.special.bdtrc(self.wrong - 1, self.checked, 1 - promised) < FALSE_ALARM)
