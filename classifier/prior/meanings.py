"""What a class stands for, in terms that can be looked for in a fund's text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Meaning:
    concepts: tuple[str, ...] = ()
    """A fund matches if it has at least one of these in each facet that they belong to."""
    excluded: tuple[str, ...] = ()
    """Concepts that a fund must not have, such as Japan for "Asia ex Japan"."""
    phrases: tuple[str, ...] = ()
    """Words to look for literally: the class's keywords, or a name that is not a known concept."""
    is_catch_all: bool = False
    """Whether the class takes the funds that fit no other class."""
    takes_silence: bool = False
    """Whether funds whose text says nothing go to this class, and not to the facet's default."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()
        }
        return cls(**fields)

    @property
    def is_understood(self) -> bool:
        return bool(self.concepts or self.excluded) or self.is_catch_all


Meanings = Mapping[str, Meaning]
"""The meanings of one taxonomy's classes, by class key."""
