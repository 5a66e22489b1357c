"""What the recipes that fine-tune an encoder have in common."""

import atexit
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from classifier.dataset import Dataset, Mask, Probabilities
from classifier.encoders.examples import Examples
from classifier.encoders.schedule import Curve
from classifier.encoders.tuned import TunedEncoder
from classifier.encoders.tuning import Tuning
from classifier.recipes.base import Model, Recipe, Workspace

TOO_FEW_LABELS = (
    "No taxonomy has enough labels yet: an encoder needs two classes with four funds each, "
    "outside the validation and test houses."
)


@dataclass(frozen=True)
class Estimate:
    """`seconds` is the longest that the run should take: early stopping may end it sooner."""

    seconds: float
    plan: str
    hardware: str
    warning: str = ""


@dataclass(frozen=True, kw_only=True)
class EncoderRecipe(Recipe):
    @abstractmethod
    def estimate(self, data: Dataset, work: Workspace) -> Estimate:
        """Run a short trial, to say how long `fit` would take on this machine."""


def stage(work: Workspace, start: float, end: float) -> Workspace:
    """A workspace for the part of the work between two shares of the whole."""
    return replace(
        work, progress=lambda share, step: work.progress(start + share * (end - start), step)
    )


def with_folders(work: Workspace) -> Workspace:
    """Where the caller gave no folders, use some that last as long as the process."""
    if work.checkpoints and work.cache:
        return work
    scratch = TemporaryDirectory(prefix="kiidweb-")
    atexit.register(scratch.cleanup)
    folder = Path(scratch.name)
    return replace(work, checkpoints=work.checkpoints or folder, cache=work.cache or folder)


def checkpoints(work: Workspace) -> Path:
    assert work.checkpoints, "Call with_folders first."
    return work.checkpoints


def after(work: Workspace, curves: list[dict[str, Any]]) -> Workspace:
    """A workspace that shows the curves of earlier fits before the current one."""
    return replace(
        work, publish=lambda details: work.publish({"curves": [*curves, *details["curves"]]})
    )


def fine_tune(
    tuning: Tuning,
    training: Examples,
    validation: Examples,
    work: Workspace,
    *,
    name: str,
    key: str,
) -> TunedEncoder:
    """Fit under the checkpoint folder `key`, reporting progress and the loss curve as it grows."""
    work.progress(0.0, "Opening the encoder")
    report = reporter(work, f"Training {name}", tuning.schedule.epochs)
    return tuning.fit(
        training, validation, name=name, folder=checkpoints(work) / key, report=report
    )


def reporter(work: Workspace, activity: str, epochs: int) -> Callable[[float, Curve], None]:
    """Return what a trainer calls at every step, with the epochs done and the curve so far."""
    shown = 0

    def report(done: float, curve: Curve) -> None:
        nonlocal shown
        work.progress(done / epochs, f"{activity}: epoch {min(int(done) + 1, epochs)} of {epochs}")
        if shown != (points := len(curve.steps) + len(curve.training)):
            shown = points
            work.publish({"curves": [asdict(curve)]})

    return report


def predict_rows(
    model: Model, data: Dataset, rows: Mask, work: Workspace
) -> dict[str, Probabilities]:
    """A row per fund, which is NaN outside `rows`."""
    filled = {}
    for taxonomy, predicted in model.predict(data.texts.take(np.flatnonzero(rows)), work).items():
        filled[taxonomy] = np.full((len(data), predicted.shape[1]), np.nan, dtype=np.float32)
        filled[taxonomy][rows] = predicted
    return filled


def describe_reading(encoder: TunedEncoder, data: Dataset) -> Mapping[str, Any]:
    """The details that say what became of texts longer than the encoder's window."""
    card = encoder.card
    details = {"hardware": card.hardware, "texts_cut": 0, "texts_windowed": 0}
    if selector := encoder.selector:
        shortened = sum(map(selector.is_long, data.texts.policies))
        note = (
            f"Of the {len(data):,} texts, {shortened:,} had over {selector.words:,} words. In "
            "those, the encoder read only the sentences that say most about the taxonomies."
        )
        return {**details, "texts_shortened": shortened, "notes": [note]}
    longer = int(np.sum(encoder.lengths(data.texts) > card.window))
    fate = "cut there, as published" if card.published else "read whole, in several windows"
    note = (
        f"Texts longer than {card.window:,} tokens were {fate}: {longer:,} of {len(data):,}."
        if longer
        else f"No text was cut: all fit a window of {card.window:,} tokens."
    )
    return {**details, "texts_cut" if card.published else "texts_windowed": longer, "notes": [note]}
