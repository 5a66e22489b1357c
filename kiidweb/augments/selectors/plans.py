"""What a batch would make, send and cost, before anything runs."""

from dataclasses import dataclass
from functools import cached_property

from augment.orders import Cost, Order, estimate_cost, place_orders
from augment.plan import Plan, make_plan
from augment.samples import Method, Original
from classifier.dataset import FEWEST_TO_LEARN
from kiidweb.augments.models import Providers
from kiidweb.augments.selectors.samples import TrainingFold
from kiidweb.taxonomy.models import Taxonomy

MOST_SAMPLES = 30_000
MOST_BUDGET = 20
MOST_SEED = 999_999


@dataclass(frozen=True)
class Proposal:
    taxonomy: Taxonomy
    method: Method
    budget: int
    seed: int

    @cached_property
    def fold(self) -> TrainingFold:
        return TrainingFold(self.taxonomy)

    @cached_property
    def providers(self) -> Providers:
        return Providers.load()

    @cached_property
    def originals(self) -> list[Original]:
        return self.fold.originals()

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.fold.sizes, self.method, self.budget)

    @cached_property
    def orders(self) -> list[Order]:
        wanted = self.plan.paraphrased
        return place_orders(self.originals, wanted, self.method, self.seed) if wanted else []

    @cached_property
    def cost(self) -> Cost:
        return estimate_cost(self.orders, by_deepl=self.providers.uses_deepl(self.method))

    @property
    def destination(self) -> str:
        return self.providers.destination(self.method)

    @property
    def obstacle(self) -> str:
        """Why this cannot run; blank if it can."""
        if self.method.paraphrases and not self.destination:
            return (
                f"{self.method.label} is off, since it sends policies to a provider. "
                "An admin can set one up under Augments, Providers."
            )
        if len(self.plan.classes) < 2:
            return (
                f"“{self.taxonomy}” needs two classes with {FEWEST_TO_LEARN} labelled funds each "
                "in the training fold. Label more funds first."
            )
        if not self.plan.samples:
            return f"There is nothing to make: no class of “{self.taxonomy}” is below the median."
        if self.plan.samples > MOST_SAMPLES:
            return (
                f"Balancing “{self.taxonomy}” would take {self.plan.samples:,} samples, and a "
                f"batch holds {MOST_SAMPLES:,} at most. Class weights balance it at no cost."
            )
        return ""
