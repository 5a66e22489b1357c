"""Choosing the encoder and the epochs that fit a time budget on this machine."""

from dataclasses import dataclass, replace
from functools import cache

from classifier.constants import Fold
from classifier.dataset import Dataset
from classifier.encoders import hub
from classifier.errors import CannotTrain
from classifier.recipes.base import Workspace
from classifier.recipes.every_label import seconds_on_every_label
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
        costs = self._costs(data)
        smallest, *larger = costs
        many = len(wanted.examples(data)[0]) >= MANY_FUNDS
        epochs = self.epochs or (EPOCHS_FOR_MANY if many else EPOCHS_FOR_FEW)
        plan = replace(wanted, encoder=smallest, epochs=epochs, pretrain=self.pretrain or 0)
        if self.encoder and self.epochs:
            return plan
        pace = plan.pace(data, work)
        seconds = cache(
            lambda count: seconds_on_every_label(replace(plan, epochs=count), data, pace)
        )

        def time_left(name: str, count: int) -> float:
            """In seconds of the smallest encoder's."""
            return 60 * self.minutes * SPENT / costs[name] - seconds(count)

        def most_epochs(name: str, fewest: int) -> int | None:
            counts = range(epochs, (self.epochs or fewest) - 1, -1)
            return next((count for count in counts if time_left(name, count) >= 0), None)

        name, count = smallest, self.epochs or most_epochs(smallest, 1) or 1
        for each in reversed(larger if many else []):
            if (fitting := most_epochs(each, FEWEST_FOR_LARGER)) and _is_available(each):
                name, count = each, fitting
                break
        plan = replace(plan, encoder=name, epochs=count)
        if self.pretrain is None:
            epoch = pace.seconds(
                trained=replace(plan, pretrain=1).pretraining_reads(data), scored=0
            )
            spare = min(int(time_left(name, count) / epoch), MOST_PRETRAINING)
            if spare >= FEWEST_PRETRAINING and hub.fills_words(name):
                return replace(plan, pretrain=spare)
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
