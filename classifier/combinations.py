"""Writing a combination of classes as one key, so that a fund has one answer per taxonomy."""

from collections import Counter
from collections.abc import Iterable, Mapping

JOIN = ";"
NONE = "(none)"
"""The name and the key of the answer that no class applies."""


def joined(keys: Iterable[str]) -> str:
    return JOIN.join(sorted(set(keys))) or NONE


def parts_of(key: str) -> list[str]:
    return [] if key == NONE else key.split(JOIN)


def class_counts(sizes: Mapping[str, int]) -> Counter[str]:
    """Count the funds that have each class, given the number that have each combination."""
    counts: Counter[str] = Counter()
    for key, size in sizes.items():
        counts.update(dict.fromkeys(parts_of(key), size))
    return counts
