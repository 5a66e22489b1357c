"""Making lightly edited samples with AEDA, EDA, STA or a mix of them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from random import Random

from augment import sta
from augment.aeda import punctuate
from augment.eda import EDITS
from augment.facts import PolicyWord, join_words, split_words
from augment.methods import Method
from augment.samples import Original, Sample, by_class, class_random

SHARE_TOUCHED = (0.05, 0.2)
TRIES = 10
"""The attempts allowed for each sample wanted. A very short policy has few variants."""


def make_noise(
    originals: Sequence[Original],
    wanted: Mapping[str, int],
    method: Method,
    *,
    roles: Mapping[str, sta.Roles],
    seed: int,
) -> Iterator[Sample]:
    """Yield up to `wanted` distinct samples per class, taking its funds in turn as sources."""
    classes = by_class(originals)
    for label, count in wanted.items():
        variants = _variants(
            classes[label], TRIES * count, method, roles.get(label, {}), class_random(seed, label)
        )
        yield from islice(variants, count)


def _variants(
    funds: Sequence[Original], tries: int, method: Method, roles: sta.Roles, rng: Random
) -> Iterator[Sample]:
    seen = {"", *(" ".join(fund.policy.split()) for fund in funds)}
    turns = ((fund, split_words(fund.policy)) for fund in rng.sample(funds, len(funds)))
    for fund, words in islice(cycle(turns), tries):
        augmenter = Method(rng.choice(method.split("+")))
        operation = rng.choice(_operations(augmenter, method))
        text = join_words(_apply(operation, words, roles if augmenter is Method.STA else None, rng))
        if text not in seen:
            seen.add(text)
            yield Sample(text, (fund,), augmenter, operation)


def _operations(augmenter: Method, mix: Method) -> list[str]:
    if augmenter is Method.AEDA:
        return ["punctuate"]
    if augmenter is Method.STA:
        return [*EDITS, "positive selection"]
    return ["insert", "swap"] if mix is Method.AEDA_EDA else [*EDITS]


def _apply(
    operation: str, words: list[PolicyWord], roles: sta.Roles | None, rng: Random
) -> list[PolicyWord]:
    if operation == "punctuate":
        return punctuate(words, rng)
    if operation == "positive selection":
        return sta.select_positive(words, roles or {}, rng)
    if roles is not None:
        words = sta.steer(words, roles, operation)
    return EDITS[operation](words, rng.uniform(*SHARE_TOUCHED), rng)
