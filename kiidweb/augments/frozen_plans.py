"""A batch's plan as it was at the start.

Resuming follows this plan, so later labels and renames do not cause new paid requests.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import TypeAdapter

from augment.methods import Method
from augment.orders import ClassDescription, Order
from augment.samples import Original
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import TrainingFold, live_key
from kiidweb.taxonomy.rules import Rules


@dataclass(frozen=True)
class FrozenOrder:
    category: str
    sources: list[tuple[int, int]]
    """Pairs of fund id and document id."""
    seed: int
    pivot: str


@dataclass(frozen=True)
class FrozenPlan:
    """A stored plan, in which classes are identified by key so that renames do not matter."""

    names: dict[str, str]
    paraphrased: dict[str, int]
    noised: dict[str, int]
    orders: list[FrozenOrder]
    invented: dict[str, int] = field(default_factory=dict)
    descriptions: dict[str, ClassDescription] = field(default_factory=dict)

    @classmethod
    def freeze(cls, proposal: BatchRequest) -> dict[str, Any]:
        keys, documents = proposal.fold.keys, proposal.fold.documents
        orders = [
            FrozenOrder(
                keys[order.label],
                [(fund.id, documents[fund.id]) for fund in order.sources],
                order.seed,
                order.pivot,
            )
            for order in proposal.orders
        ]
        plan = cls(
            {key: name for name, key in keys.items()},
            {keys[name]: count for name, count in proposal.plan.paraphrased.items()},
            {keys[name]: count for name, count in proposal.plan.noised.items()},
            orders,
            {keys[name]: count for name, count in proposal.plan.invented.items()},
            {keys[order.label]: order.made_for for order in proposal.orders if order.made_for},
        )
        return dict(TypeAdapter(cls).dump_python(plan, mode="json"))

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(stored)

    @property
    def samples(self) -> int:
        return sum(sum(kind.values()) for kind in (self.paraphrased, self.noised, self.invented))

    def standing_orders(
        self, method: Method, fold: TrainingFold, originals: list[Original]
    ) -> list[Order]:
        """Return the planned orders, leaving out those whose source funds have changed since."""
        funds = {fund.id: fund for fund in originals}
        return [
            Order(
                method,
                tuple(
                    replace(funds[pk], label=self.names[order.category]) for pk, _ in order.sources
                ),
                order.seed,
                order.pivot,
                self.descriptions.get(order.category),
            )
            for order in self.orders
            if not fold.objection(order.category, order.sources, method)
            and order.sources[0][0] in funds
        ]


def by_current_name(counts: dict[str, int], rules: Rules) -> dict[str, int]:
    """Follow renames and merges since the plan was made, and leave out the retired classes."""
    wanted: Counter[str] = Counter()
    for key, count in counts.items():
        if live := live_key(rules, key):
            wanted[rules.name_of(live)] += count
    return wanted
