"""What a blind audit says about the labels that were auto-accepted without review."""

from dataclasses import dataclass

import scipy  # Loads a part only when it is used.

FALSE_ALARM = 0.01
"""The false alarm rate of one test. It is low because the test is repeated after every answer."""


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

    def breaks(self, target_precision: float) -> bool:
        """Return whether this many errors are too unlikely at the target precision."""
        if not self.wrong:
            return False
        return bool(
            scipy.special.bdtrc(self.wrong - 1, self.checked, 1 - target_precision) < FALSE_ALARM
        )
