"""Choosing the encoder and the epochs that fit a time budget on this machine."""

from dataclasses import dataclass, replace

from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.encoders import hub
from classifier.encoders.pace import Pace
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.recipes.fold_by_fold import FoldByFold
from classifier.recipes.shared import Shared

ENGLISH = {hub.MINILM: 1, hub.DEEP_MINILM: 2, hub.ROBERTA: 8}
MULTILINGUAL = {hub.MULTILINGUAL_MINILM: 1, hub.MULTILINGUAL_ROBERTA: 4}
"""Encoders from the smallest up, each with its cost as a multiple of the first one's."""

FOREIGN_SHARE = 0.05
SPENT = 0.85
"""The share of the budget for the encoder. The rest covers the linear model and timing errors."""
MANY_FUNDS = 2000
"""With fewer labelled funds, the smallest encoder is used, for more epochs."""
EPOCHS_FOR_FEW, EPOCHS_FOR_MANY = 10, 6
FEWEST_FOR_LARGER = 4
"""A larger encoder is chosen only if there is time to train it for this many epochs."""
FEWEST_PRETRAINING, MOST_PRETRAINING = 3, 15
"""In epochs of masked-language pretraining."""


def needs_multilingual(data: Dataset) -> bool:
    known = data.texts.take((~data.within(Fold.TEST)).nonzero()[0]).languages
    foreign = sum(language not in ("", "en") for language in known)
    return foreign > FOREIGN_SHARE * len(known)


@dataclass(frozen=True)
class Budget:
    """The time that a run may take. A choice that is not None is kept, whatever it costs."""

    minutes: float
    encoder: str | None
    epochs: int | None
    pretrain: int | None

    def plan(self, wanted: Shared, data: Dataset, work: Workspace) -> Shared:
        """Take the largest encoder that has time for enough epochs, with as many of them as fit.

        Time that is left over goes to pretraining. Only the smallest encoder is timed.
        """
        costs, folds = self._costs(data), FoldByFold.of(data)
        smallest, *larger = costs
        many = folds.first.training >= MANY_FUNDS
        epochs = self.epochs or (EPOCHS_FOR_MANY if many else EPOCHS_FOR_FEW)
        plan = replace(wanted, encoder=smallest, epochs=epochs, pretrain=self.pretrain or 0)
        if self.encoder and self.epochs:
            return plan
        pace = plan.pace(data, work)
        for name in reversed(larger if many else []):
            its_pace = pace.times(costs[name])
            count = self._most_epochs(plan, folds, its_pace)
            if count >= (self.epochs or FEWEST_FOR_LARGER) and _is_available(name):
                plan = replace(plan, encoder=name, epochs=count)
                return self._with_pretraining(plan, folds, its_pace)
        count = self.epochs or self._most_epochs(plan, folds, pace) or 1
        return self._with_pretraining(replace(plan, epochs=count), folds, pace)

    @property
    def _seconds(self) -> float:
        return 60 * self.minutes * SPENT

    def _most_epochs(self, plan: Shared, folds: FoldByFold, pace: Pace) -> int:
        """Return how many of the plan's epochs there is time for, which may be none."""
        return sum(
            folds.seconds(count, plan.pretrain, pace) <= self._seconds
            for count in range(1, plan.epochs + 1)
        )

    def _with_pretraining(self, plan: Shared, folds: FoldByFold, pace: Pace) -> Shared:
        if self.pretrain is not None:
            return plan
        left = self._seconds - folds.seconds(plan.epochs, 0, pace)
        epochs = int(left / pace.seconds(trained=folds.first.pretraining, scored=0))
        if epochs >= FEWEST_PRETRAINING and hub.fills_words(plan.encoder):
            return replace(plan, pretrain=min(epochs, MOST_PRETRAINING))
        return plan

    def _costs(self, data: Dataset) -> dict[str, int]:
        if self.encoder:
            return {self.encoder: 1}
        costs = MULTILINGUAL if needs_multilingual(data) else ENGLISH
        # Only the largest encoders are published with the layers that pretraining needs.
        return {max(costs, key=costs.__getitem__): 1} if self.pretrain else costs


def _is_available(encoder: str) -> bool:
    try:
        hub.locate(encoder)
    except CannotTrain:
        return False
    return True
