"""Running a recipe as the product does, and measuring what it costs."""

import os
import resource
import time
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.held_out import HeldOut
from classifier.recipes.base import FitResult, Recipe, Workspace


@dataclass(frozen=True)
class Measured:
    data: Dataset
    outcome: FitResult
    wall: float
    cpu: float
    peak_gigabytes: float

    def test(self, taxonomy: str) -> HeldOut:
        return HeldOut.of(self.data, taxonomy, self.outcome.held_out[taxonomy]).within(Fold.TEST)

    @property
    def cost(self) -> str:
        return (
            f"{self.wall / 60:.1f} min, {self.cpu / 60:.1f} CPU-min, {self.peak_gigabytes:.1f} GB"
        )


def _cpu_seconds() -> float:
    """Return the CPU seconds of this process and its forks."""
    return sum(os.times()[:4])


def measure(
    recipe: Recipe, data: Dataset, keep: Path | None = None, *, fit_only: bool = False
) -> Measured:
    """Fit, then score every fund. With `keep`, a second call resumes or reuses the first fit."""
    wall, cpu = time.perf_counter(), _cpu_seconds()
    with tqdm(total=100, mininterval=10, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def progress(share: float, step: str) -> None:
            bar.set_description(step, refresh=False)
            bar.update(100 * share - bar.n)

        work = Workspace(progress, checkpoints=keep, cache=keep)
        outcome = recipe.fit(data, work)
        if not fit_only:
            outcome.model.predict(data.texts, work)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return Measured(data, outcome, time.perf_counter() - wall, _cpu_seconds() - cpu, peak)
