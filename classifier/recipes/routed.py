"""The `routed` recipe: a short encoder first, and a long one where that is not enough."""

import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from classifier.constants import Fold
from classifier.dataset import Dataset, Probabilities, Texts
from classifier.encoders.hub import MINILM, MODERNBERT, locate
from classifier.encoders.tuned import TunedEncoder
from classifier.recipes.base import FitResult, Workspace
from classifier.recipes.encoding import (
    EncoderRecipe,
    Estimate,
    after,
    describe_reading,
    predict_rows,
    stage,
    with_folders,
)
from classifier.recipes.shared import Shared

LETTERS_PER_TOKEN = 5


@dataclass
class Traffic:
    """What the last prediction sent down each path, per taxonomy, and the seconds spent on each."""

    routes: dict[str, dict[str, int]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)


@dataclass
class RoutedModel:
    short: TunedEncoder
    long: TunedEncoder
    threshold: float
    traffic: Traffic = field(default_factory=Traffic)

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        return self.short.classes

    def predict(self, texts: Texts, work: Workspace) -> dict[str, Probabilities]:
        start = time.perf_counter()
        fits = np.flatnonzero(self.short.lengths(texts) <= self.short.card.window)
        predicted = {t: np.zeros((len(texts), len(c)), np.float32) for t, c in self.classes.items()}
        for taxonomy, rows in self.short.predict(texts.take(fits), stage(work, 0, 0.2)).items():
            predicted[taxonomy][fits] = rows

        # A text that the short encoder skipped has no confidence at all.
        passed_on = {
            taxonomy: rows.max(axis=1) <= self.threshold for taxonomy, rows in predicted.items()
        }
        needed, halfway = np.any(list(passed_on.values()), axis=0), time.perf_counter()
        second = self.long.predict(texts.take(np.flatnonzero(needed)), stage(work, 0.2, 1))
        for taxonomy, rows in passed_on.items():
            predicted[taxonomy][rows] = second[taxonomy][rows[needed]]
        self.traffic = Traffic(
            {
                t: {"short": int(np.sum(~rows)), "long": int(rows.sum())}
                for t, rows in passed_on.items()
            },
            {"short": halfway - start, "long": time.perf_counter() - halfway},
        )
        return predicted

    def save(self, folder: Path) -> None:
        self.short.save(folder / "short")
        self.long.save(folder / "long")


@dataclass(frozen=True, kw_only=True)
class Routed(EncoderRecipe):
    """A short encoder, with a long one for long texts and for those that the first is unsure of."""

    name: ClassVar[str] = "routed"

    encoder: str = MINILM
    long_encoder: str = MODERNBERT
    window: int = 512
    long_window: int = 3072
    threshold: float = 0.7
    """The short encoder passes on a text unless it is surer than this."""
    epochs: int = 3
    rate: float | None = None
    mixup: bool = False

    def fit(self, data: Dataset, work: Workspace) -> FitResult:
        work, (short, long) = with_folders(work), self._parts()
        # Check for anything that would stop the run before the long training starts.
        short.examples(data)
        locate(self.long_encoder)
        first = short.tune(self._openings(data), stage(work, 0, 0.1), "the short encoder")
        second = long.tune(
            data, after(stage(work, 0.1, 0.9), [first.card.curve]), "the long encoder"
        )
        model = RoutedModel(first, second, self.threshold)
        # With no cache, so that the cost is that of reading every text.
        scoring = replace(stage(work, 0.9, 1), cache=None)
        unseen = data.within(Fold.VALIDATION, Fold.TEST)
        held_out = predict_rows(model, data, unseen, scoring)

        reading, seconds = describe_reading(second, data), model.traffic.seconds
        notes = [
            *reading["notes"],
            *(
                f"{taxonomy}: of the validation and test funds, the short encoder answered "
                f"{route['short']:,} and the long one {route['long']:,}."
                for taxonomy, route in model.traffic.routes.items()
            ),
            "The short encoder took {short:.1f} s and the long one {long:.1f} s.".format(**seconds),
        ]
        details = {
            **reading,
            **asdict(model.traffic),
            "encoder": f"{self.encoder} and {self.long_encoder}",
            "epochs": self.epochs,
            "curves": [first.card.curve, second.card.curve],
            "notes": notes,
        }
        return FitResult(model, held_out, details)

    def load(self, folder: Path, origin: Path) -> RoutedModel:
        short, long = (TunedEncoder.load(folder / part) for part in ("short", "long"))
        return RoutedModel(short, long, self.threshold)

    def estimate(self, data: Dataset, work: Workspace) -> Estimate:
        short, long = self._parts()
        first, second = (
            short.estimate(self._openings(data), stage(work, 0, 0.2)),
            long.estimate(data, stage(work, 0.2, 1)),
        )
        return Estimate(
            first.seconds + second.seconds, f"{first.plan}, then {second.plan}", first.hardware
        )

    def _openings(self, data: Dataset) -> Dataset:
        """Return the data with each policy cut to the length that the short encoder reads."""
        policies = [policy[: LETTERS_PER_TOKEN * self.window] for policy in data.texts.policies]
        return replace(data, texts=replace(data.texts, policies=policies))

    def _parts(self) -> tuple[Shared, Shared]:
        common = Shared(seed=self.seed, epochs=self.epochs, rate=self.rate, mixup=self.mixup)
        return (
            replace(common, encoder=self.encoder, window=self.window),
            # Long-context encoders are not trained to give a short phrase a meaning.
            replace(common, encoder=self.long_encoder, window=self.long_window, from_names=False),
        )
