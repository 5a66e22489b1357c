"""What a batch would make, send and cost, before anything runs."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count

from augment.methods import Method
from augment.orders import Order, place_definition_orders, place_orders
from augment.plan import ClassQuota, SamplePlan, balance_to_median
from augment.samples import Original
from classifier.augment_trial import FEWEST_FUNDS
from classifier.constants import FEWEST_TO_LEARN, Fold
from kiidweb.augments.models import AugmentBatch
from kiidweb.augments.prompts import ProviderCost, estimate_cost
from kiidweb.augments.selectors.rare_classes import RareClasses
from kiidweb.augments.selectors.samples import TrainingFold, live_key
from kiidweb.corpus.selectors.labels import trusted
from kiidweb.providers.models import Providers
from kiidweb.taxonomy.models import Taxonomy

MOST_SAMPLES = 30_000
MOST_BUDGET = 20
MOST_SEED = 999_999


@dataclass(frozen=True)
class BatchRequest:
    taxonomy: Taxonomy
    method: Method
    budget: int
    seed: int

    @cached_property
    def fold(self) -> TrainingFold:
        return TrainingFold(self.taxonomy)

    @cached_property
    def rare_classes(self) -> RareClasses:
        return RareClasses(self.taxonomy)

    @cached_property
    def providers(self) -> Providers:
        return Providers.load()

    @cached_property
    def originals(self) -> list[Original]:
        return self.fold.originals()

    @cached_property
    def plan(self) -> SamplePlan:
        if self.method.invents:
            return self.rare_classes.plan(self.method)
        return balance_to_median(self.fold.sizes, self.method, self.budget)

    @cached_property
    def orders(self) -> list[Order]:
        if self.method is Method.DEFINITION:
            described = {self.rare_classes.description(c): n for c, n in self.plan.invented.items()}
            return place_definition_orders(self.originals, described, self.seed)
        wanted = self.plan.paraphrased
        return place_orders(self.originals, wanted, self.method, self.seed) if wanted else []

    @cached_property
    def cost(self) -> ProviderCost:
        return estimate_cost(self.orders, by_deepl=self.uses_deepl)

    @property
    def uses_deepl(self) -> bool:
        return self.method is Method.BACKTRANSLATION and self.providers.deepl_enabled

    @property
    def destination(self) -> str:
        """Where policies would be sent. Blank if the method is offline, or is not set up."""
        if self.uses_deepl:
            return self.providers.deepl_destination
        return self.providers.llm_destination if self.method.needs_provider else ""

    @property
    def obstacle(self) -> str:
        """The reason why the batch cannot be made, or blank if it can."""
        if self.method.needs_provider and not self.destination:
            return (
                f"{self.method.label} needs a provider, and none is switched on. "
                "An admin can set one up under Providers."
            )
        if self.method.invents and not self.plan.samples:
            return self._why_nothing_can_be_invented
        if len(self.plan.classes) < 2:
            return (
                f"“{self.taxonomy}” needs two classes with {FEWEST_TO_LEARN} labelled funds each "
                "in the training fold. Label more funds first."
            )
        if not self.plan.samples:
            return (
                f"There is nothing to make: no class of “{self.taxonomy}” has fewer funds than the "
                "median class."
            )
        if self.plan.samples > MOST_SAMPLES:
            return (
                f"Balancing “{self.taxonomy}” would take {self.plan.samples:,} samples, and a "
                f"batch holds {MOST_SAMPLES:,} at most. Training already gives rare classes more "
                "weight, so you can do without a batch."
            )
        return ""

    @cached_property
    def trial_warning(self) -> str:
        """A warning that no trial could show whether the batch helps, or blank if one could."""
        rules, planned = self.taxonomy.rules, {r.label for r in self.plan.classes if r.samples}
        labels = trusted(self.taxonomy).filter(fund__fold=Fold.VALIDATION)
        counted = labels.values_list("category").annotate(Count("pk")).order_by()
        funds = sum(n for key, n in counted if rules.name_of(live_key(rules, key)) in planned)
        if funds >= FEWEST_FUNDS:
            return ""
        return (
            f"You will not be able to measure whether this batch helps. That takes {FEWEST_FUNDS} "
            "labelled funds of validation houses in the classes that get samples, and you have "
            f"{funds}. Label more funds of these classes, before or after you make the batch."
        )

    @property
    def left_out(self) -> list[ClassQuota]:
        """The small classes for which this method can make no samples."""
        if self.method.invents:
            planned = self.plan.classes
            return [row for row in planned if row.real < self.plan.target and not row.samples]
        return [ClassQuota(label, size) for label, size in self.fold.too_small.items()]

    @property
    def _why_nothing_can_be_invented(self) -> str:
        if not self.rare_classes.sources:
            return (
                f"“{self.taxonomy}” needs one class with {FEWEST_TO_LEARN} labelled funds in the "
                "training fold. Label more funds first."
            )
        if self.left_out:
            return (
                f"No samples can be made for the small classes of “{self.taxonomy}”. Give them a "
                "definition, or say what they mean."
            )
        return f"There is nothing to make: every class of “{self.taxonomy}” has enough funds."

    def stopped_batch(self) -> AugmentBatch | None:
        """Return the last batch with the same settings, if it stopped before it was finished."""
        same = {"method": self.method, "budget": self.budget, "seed": self.seed}
        last = self.taxonomy.batches.filter(destination=self.destination, **same).first()
        return last if last and last.needs_provider and not last.ready else None
