"""A dictionary-encoded column: its few distinct values, and an integer code for each row.

A Python function is called once for each distinct value, and NumPy applies the result to the rows.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)
V = TypeVar("V", bound=Hashable)

Mask = NDArray[np.bool_]
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class CodedColumn(Generic[T]):
    """Row `n` holds `values[codes[n]]`. The first value is the one that stands for a blank."""

    values: Sequence[T]
    codes: Integers

    def where(self, test: Callable[[T], object]) -> Mask:
        passes = np.array([bool(test(value)) for value in self.values])
        if passes.all() or not passes.any():
            return np.full(len(self.codes), passes[0])
        return passes.take(self.codes)

    def like(self, rows: Mask) -> Mask:
        """The rows that hold the same value as any of these, unless that is blank."""
        held = np.zeros(len(self.values), dtype=bool)
        held[self.codes[rows]] = True
        held[0] = False
        return held.take(self.codes)

    def numbers(self, number_of: Callable[[T], int]) -> NDArray[np.int64]:
        return np.array(list(map(number_of, self.values)), dtype=np.int64).take(self.codes)

    def map(self, convert: Callable[[T], U]) -> "CodedColumn[U]":
        index: dict[U, int] = {}
        new = [index.setdefault(convert(value), len(index)) for value in self.values]
        return CodedColumn(list(index), smallest(np.array(new)).take(self.codes))

    def take(self, rows: Integers) -> "CodedColumn[T]":
        """Return these rows. A row number past the end gets the last row's value."""
        return CodedColumn(self.values, self.codes.take(rows, mode="clip"))

    def only(self, rows: Mask) -> "CodedColumn[T]":
        """Make the other rows blank."""
        return CodedColumn(self.values, self.codes * rows)

    def updated(self, by_row: Mapping[int, T]) -> "CodedColumn[T]":
        index = {value: code for code, value in enumerate(self.values)}
        codes = self.codes.astype(np.int64)
        codes[list(by_row)] = [index.setdefault(value, len(index)) for value in by_row.values()]
        return CodedColumn(list(index), codes)

    def paired_with(self, other: "CodedColumn[U]") -> "CodedColumn[tuple[T, U]]":
        pairs = [(ours, theirs) for ours in self.values for theirs in other.values]
        return CodedColumn(pairs, self.codes.astype(np.int64) * len(other.values) + other.codes)

    def combine(self, other: "CodedColumn[U]", merge: Callable[[T, U], V]) -> "CodedColumn[V]":
        return self.paired_with(other).map(lambda pair: merge(*pair))

    def counts(self, rows: Mask | None = None) -> Counter[T]:
        """How many of these rows hold each value, leaving out the blank ones."""
        counted = np.bincount(self.codes if rows is None else self.codes * rows)
        codes = np.flatnonzero(counted).tolist()
        return Counter({self.values[code]: int(counted[code]) for code in codes if code})

    def rows_by_value(self) -> dict[T, Integers]:
        """The numbers of the rows that hold each value, leaving out the blank ones."""
        order = np.argsort(self.codes, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(self.codes))[:-1])
        return {self.values[code]: rows for code, rows in enumerate(parts) if code and len(rows)}

    def as_dict(self) -> dict[int, T]:
        """The values by row number, leaving out the blank ones."""
        rows = np.flatnonzero(self.codes)
        values = map(self.values.__getitem__, self.codes[rows].tolist())
        return dict(zip(rows.tolist(), values, strict=True))


def smallest(numbers: Integers) -> Integers:
    """Return numbers that are not negative in the smallest type that holds them."""
    largest = int(numbers.max(initial=0))
    return numbers.astype(np.min_scalar_type(largest) if largest < 2**32 else np.int64, copy=False)
