"""Making swapped samples, and checking that each reads as a fund of its new class."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from random import Random

from augment.samples import Original, Sample, by_class, class_random
from augment.swap.changes import MarkedFund, Swap
from augment.swap.funds import swap_concepts
from classifier.dataset import Texts
from classifier.prior.matching import match_classes
from classifier.prior.profiles import Profiles
from kiidweb.augments.swaps.marking import mark_funds
from kiidweb.augments.swaps.planning import SwapPlanner

SOURCES_PER_CLASS = 500
"""How many funds of a class are read as possible sources."""
SPARE = 3
"""For each sample wanted, this many are written, because some fail the check."""


def make_swaps(
    originals: Sequence[Original], wanted: Mapping[str, int], planner: SwapPlanner, seed: int
) -> Iterator[Sample]:
    """Yield up to `wanted` samples per class, each from a different fund."""
    classes = by_class(originals)

    @cache
    def marked(label: str) -> list[MarkedFund]:
        return mark_funds(_some(classes[label], class_random(seed, label)), planner.gazetteer)

    for label, count in wanted.items():
        swaps = planner.swaps_into(label, classes)
        attempts = _attempts({s: marked(s) for s in swaps}, swaps, class_random(seed, label))
        samples = list(islice(attempts, SPARE * count))
        readings = read_by_meaning(samples, planner)
        yield from [s for s, read in zip(samples, readings, strict=True) if read == label][:count]


def read_by_meaning(samples: Sequence[Sample], planner: SwapPlanner) -> list[str]:
    """Return the class whose meaning fits each sample best. No label is needed for this.

    The answer is blank for a sample of a class whose meaning is not understood.
    """
    understood = {label for label, meaning in planner.meanings.items() if meaning.concepts}
    if not samples or not understood:
        return [""] * len(samples)
    texts = Texts([s.name for s in samples], [s.text for s in samples], [""] * len(samples))
    profiles = Profiles.read(texts, planner.gazetteer)
    matches = match_classes(list(planner.meanings.values()), profiles, texts)
    best = [list(planner.meanings)[column] for column in matches.argmax(axis=1)]
    return [read if s.label in understood else "" for s, read in zip(samples, best, strict=True)]


def _some(funds: list[Original], rng: Random) -> list[Original]:
    return rng.sample(funds, min(len(funds), SOURCES_PER_CLASS))


def _attempts(
    sources: Mapping[str, list[MarkedFund]], swaps: Mapping[str, Swap], rng: Random
) -> Iterator[Sample]:
    """Draw classes by the square root of their size, so that the largest does not take over."""
    left = {label: rng.sample(sources[label], len(sources[label])) for label in swaps}
    seen = set()
    while labels := [label for label in left if left[label]]:
        [label] = rng.choices(labels, [len(left[label]) ** 0.5 for label in labels])
        sample = swap_concepts(left[label].pop(), swaps[label], rng)
        if sample and sample.text not in seen:
            seen.add(sample.text)
            yield sample
