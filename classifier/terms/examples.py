"""Terms with their concepts: what a ranker learns from and is scored on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from classifier.terms.wording import term_key


@dataclass(frozen=True)
class LabelledTerm:
    term: str
    concept: str


def distinct(examples: Iterable[LabelledTerm]) -> list[LabelledTerm]:
    """Return the first example of each term."""
    firsts: dict[str, LabelledTerm] = {}
    for example in examples:
        firsts.setdefault(term_key(example.term), example)
    return list(firsts.values())


def without(
    examples: Iterable[LabelledTerm], held_out: Iterable[LabelledTerm]
) -> list[LabelledTerm]:
    """The examples that are not a held-out term, in any spelling and under any concept."""
    keys = {term_key(example.term) for example in held_out}
    return [example for example in examples if term_key(example.term) not in keys]


def folds(
    examples: Sequence[LabelledTerm], count: int = 5, seed: int = 0
) -> Iterator[list[LabelledTerm]]:
    """Yield folds with each concept's terms spread evenly. Repeats of a term stay together."""
    repeats = defaultdict(list)
    for example in examples:
        repeats[term_key(example.term)].append(example)
    groups = list(repeats.values())
    Random(seed).shuffle(groups)
    groups.sort(key=lambda group: group[0].concept)
    for fold in range(min(count, len(groups))):
        yield [example for group in groups[fold::count] for example in group]
