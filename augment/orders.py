"""The samples that a plan needs from a provider, as one order for each request."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from math import ceil
from random import Random

from augment.methods import Method
from augment.plan import PIVOTS
from augment.samples import Original, by_class, class_random

BLEND_SOURCES, BLEND_TEXTS = 4, 2


@dataclass(frozen=True)
class ClassDescription:
    """What a language model is told about a class."""

    name: str
    taxonomy: str
    definition: str
    keywords: tuple[str, ...]
    other_classes: tuple[str, ...]


@dataclass(frozen=True)
class Order:
    method: Method
    sources: tuple[Original, ...]
    seed: int = 0
    """Differs between paraphrases of one policy, so that each gets its own reply and cache entry.
    """
    pivot: str = ""
    made_for: ClassDescription | None = None
    """The class to invent a fund for. The source is then only an example of language and style."""

    @property
    def label(self) -> str:
        return self.made_for.name if self.made_for else self.sources[0].label


def place_orders(
    originals: Sequence[Original], wanted: Mapping[str, int], method: Method, seed: int
) -> list[Order]:
    classes = by_class(originals)
    orders: list[Order] = []
    for label, texts in wanted.items():
        endless = _orders(classes[label], method, seed, class_random(seed, label))
        orders += islice(endless, ceil(texts / BLEND_TEXTS) if method is Method.GPT2 else texts)
    return orders


def place_definition_orders(
    originals: Sequence[Original], wanted: Mapping[ClassDescription, int], seed: int
) -> list[Order]:
    """Give each order a random fund as its example, so samples have the team's mix of languages."""
    orders = []
    for description, texts in wanted.items():
        examples = class_random(seed, description.name).sample(
            originals, min(texts, len(originals))
        )
        orders += [
            Order(Method.DEFINITION, (fund,), 1000 * seed + turn, made_for=description)
            for turn, fund in enumerate(islice(cycle(examples), texts))
        ]
    return orders


def _orders(funds: list[Original], method: Method, seed: int, rng: Random) -> Iterator[Order]:
    funds = rng.sample(funds, len(funds))
    pivots = list(PIVOTS)
    for turn in count():
        variant = 1000 * seed + turn
        for fund in funds:
            if method is Method.BACKTRANSLATION:
                yield Order(method, (fund,), pivot=pivots[(fund.id + seed + turn) % len(pivots)])
            elif method is Method.GPT1:
                yield Order(method, (fund,), variant)
            else:
                drawn = rng.sample(funds, min(len(funds), BLEND_SOURCES))
                others = [other for other in drawn if other is not fund][: BLEND_SOURCES - 1]
                yield Order(method, (fund, *others), variant)
