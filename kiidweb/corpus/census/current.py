"""The census as it is now. Every array has a row for each fund id, whether that exists or not."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from django.db.models import Max

from kiidweb.core.bulk import joined
from kiidweb.core.coded_columns import CodedColumn, Integers, Mask
from kiidweb.corpus.census import columns, files
from kiidweb.corpus.census.columns import ColumnSource, LabelFacts, OutcomeFacts, parse_ids
from kiidweb.corpus.models import GENERATION, ChangedFund, Fund
from kiidweb.corpus.selectors.outcomes import SETTLED
from kiidweb.taxonomy.models import Taxonomy

T = TypeVar("T", bound=Hashable)

MOST_READ_AGAIN = 0.25
"""When a larger share of the funds has changed, reading all of them is faster."""


@dataclass(frozen=True)
class ChangeLog:
    """The rows of `ChangedFund` at one moment."""

    generation: int
    funds: Integers
    stamps: Integers

    @classmethod
    def read(cls) -> Self:
        rows = ChangedFund.objects.aggregate(funds=joined("fund"), stamps=joined("stamp"))
        funds, stamps = parse_ids(rows["funds"]), parse_ids(rows["stamps"])
        of_a_fund = funds != GENERATION
        return cls(int(stamps[~of_a_fund].sum()), funds[of_a_fund], stamps[of_a_fund])

    @cached_property
    def version(self) -> tuple[int, int]:
        return self.generation, int(np.bitwise_xor.reduce(self.stamps))

    def changed_since(self, earlier: Self) -> Integers:
        """The ids of the funds whose stamp differs. A rollback can take a stamp away."""
        if earlier.version == self.version:
            return self.funds[:0]
        stamps = np.zeros(
            max(self.funds.max(initial=0), earlier.funds.max(initial=0)) + 1, np.int64
        )
        stamps[self.funds] = self.stamps
        stamps[earlier.funds] ^= earlier.stamps
        return np.flatnonzero(stamps)


class _Kept(NamedTuple):
    """A column that was read after `log`, and so reflects every change in it."""

    log: ChangeLog
    column: CodedColumn[Any]


_kept: dict[str, _Kept] = {}
_reading = Lock()


class Census:
    """Columns are brought up to date when they are first asked for. Do not change their arrays."""

    def __init__(self) -> None:
        self.log = ChangeLog.read()
        self.size = (Fund.every.aggregate(last=Max("pk"))["last"] or 0) + 2
        self._columns: dict[str, CodedColumn[Any]] = {}

    def column(self, source: ColumnSource[T]) -> CodedColumn[T]:
        if source.name not in self._columns:
            with _reading:
                self._columns[source.name] = self._updated(source)
                _kept[source.name] = _Kept(self.log, self._columns[source.name])
        return self._columns[source.name]

    def labels(self, taxonomy: Taxonomy) -> CodedColumn[LabelFacts]:
        return self.column(columns.labels_in(taxonomy.pk))

    def outcomes(self, taxonomy: Taxonomy) -> CodedColumn[OutcomeFacts]:
        return self.column(columns.outcomes_in(taxonomy.pk))

    @cached_property
    def live(self) -> Mask:
        return self.in_state(Fund.State.LIVE)

    def in_state(self, *states: str) -> Mask:
        return self.column(columns.FUNDS).where(lambda fund: fund.state in states)

    def live_in(self, language: str) -> Mask:
        """The live funds whose text is in this language, or all of them if it is blank."""
        if not language:
            return self.live
        return self.live & self.column(columns.FUNDS).where(lambda fund: fund.language == language)

    def open_in(self, taxonomy: Taxonomy) -> Mask:
        """The live funds that still wait for an answer."""
        return self.live & self.outcomes(taxonomy).where(lambda each: each.status not in SETTLED)

    def among(self, fund_ids: Iterable[int] | Integers) -> Mask:
        ids = np.array(fund_ids if isinstance(fund_ids, np.ndarray) else list(fund_ids), np.int64)
        chosen = np.zeros(self.size, dtype=bool)
        chosen[ids[ids < self.size - 1]] = True
        return chosen

    def any_of(self, masks: Iterable[Mask]) -> Mask:
        found = np.zeros(self.size, dtype=bool)
        for mask in masks:
            found |= mask
        return found

    def _updated(self, source: ColumnSource[T]) -> CodedColumn[T]:
        log, kept = self.log, _kept.get(source.name)
        if kept is None or kept.log.generation != log.generation:
            if (saved := files.load_column(log.generation, source)) is None:
                return source.read(self.size)
            kept = _Kept(ChangeLog(log.generation, log.funds[:0], log.stamps[:0]), saved)
        stale = log.changed_since(kept.log)
        if len(stale) > MOST_READ_AGAIN * self.size:
            return source.read(self.size)
        is_current = not len(stale) and len(kept.column.codes) == self.size
        return kept.column if is_current else source.read(self.size, kept.column, stale)


def how_many(funds: Mask) -> int:
    return int(np.count_nonzero(funds))
