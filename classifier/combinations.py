"""Several classes as one key, so that a fund has one answer in every taxonomy."""

from collections.abc import Iterable

JOIN = ";"
NONE = "(none)"
"""The name and the key of the answer that no class applies."""


def joined(keys: Iterable[str]) -> str:
    return JOIN.join(sorted(set(keys))) or NONE


def parts_of(key: str) -> list[str]:
    return [] if key == NONE else key.split(JOIN)
