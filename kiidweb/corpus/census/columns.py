"""The census's columns: what each says of a fund, and how it is read from the database."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from django.db.models import BooleanField, Case, Count, F, Q, QuerySet, When
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce
from django.utils import timezone

from classifier.folds import house_family
from kiidweb.core.bulk import among, joined
from kiidweb.core.coded_columns import CodedColumn, Integers, smallest
from kiidweb.corpus.models import Fund, Label, Status
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.outcomes import fund_outcomes
from kiidweb.readers.sheets.share_classes import fund_key

T = TypeVar("T", bound=Hashable)


class FundFacts(NamedTuple):
    state: str = ""
    language: str = ""
    stated_fold: str = ""
    fold: str = ""


class HouseFacts(NamedTuple):
    name: str = ""
    key: str = ""
    family: str = ""


class LabelFacts(NamedTuple):
    category: str = ""
    source: str = ""
    previous_source: str = ""
    repeats_previous: bool = False
    """Whether the label that it replaced had the same class."""


class OutcomeFacts(NamedTuple):
    """The outcome that stands for the fund."""

    status: str = Status.OPEN.value
    source: str = ""
    category: str = ""
    is_decision: bool = False
    matches_a_rule: bool = False
    month: str = ""
    """When it was decided, as the ISO date of the first day of that month."""


@dataclass(frozen=True)
class ColumnSource(Generic[T]):
    """The query behind one column of the census.

    `rows` returns at most one row for each fund. `convert` turns its `fields` into the value.
    """

    name: str
    blank: T
    rows: Callable[[], QuerySet[Any]]
    fields: tuple[Any, ...]
    convert: Callable[..., T]
    fund: str = "pk"
    of_funds: Callable[[RawSQL], Q] = lambda ids: Q(pk__in=ids)
    is_hash: bool = False
    """The values are numbers that are nearly all different, so they are their own codes."""

    def read(
        self, size: int, earlier: CodedColumn[T] | None = None, stale: Integers | None = None
    ) -> CodedColumn[T]:
        """Return the column of all funds, or an `earlier` one with the `stale` funds read again."""
        rows, codes = self.rows(), np.zeros(size, dtype=np.int64)
        values = earlier.values if earlier else [self.blank]
        if earlier and stale is not None:
            rows = rows.filter(self.of_funds(among(stale.tolist())))
            codes[: len(earlier.codes)] = earlier.codes[:size]
            codes[stale[stale < size]] = 0
        index: dict[Any, int] = dict(zip(values, range(len(values)), strict=True))
        new_codes, sizes, ids = list[Any](), [], []
        groups = rows.values_list(*self.fields).annotate(size=Count("*"), ids=joined(self.fund))
        for *fields, group_size, group_ids in groups.order_by():
            value = self.convert(*fields)
            new_codes.append(value if self.is_hash else index.setdefault(value, len(index)))
            sizes.append(group_size)
            ids.append(group_ids)
        if ids:
            codes.put(parse_ids(",".join(ids)), np.repeat(new_codes, sizes), mode="clip")
        codes[-1] = 0  # The last row stands for every fund that is newer than the census.
        return CodedColumn(list(index), smallest(codes))


def parse_ids(text: str | None) -> Integers:
    return np.fromstring(text or "", dtype=np.int64, sep=",")


def _house(name: str) -> HouseFacts:
    return HouseFacts(name, house_key(name), house_family(name))


def _outcome(*fields: Any) -> OutcomeFacts:
    decided_at: datetime = fields[-1]
    month = timezone.localdate(decided_at).replace(day=1)
    return OutcomeFacts._make([*fields[:-1], month.isoformat()])


def hash_of(text: str | None) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest()) if text else 0


def _is(condition: Q) -> Case:
    return Case(When(condition, then=True), default=False, output_field=BooleanField())


LANGUAGE = Coalesce("policy__language", "excerpt__language")
DIGEST = Coalesce("policy__digest", "excerpt__digest")

FUNDS = ColumnSource(
    "funds", FundFacts(), Fund.every.all, ("state", LANGUAGE, "stated_fold", "fold"), FundFacts
)
HOUSES = ColumnSource("houses", HouseFacts(), Fund.every.all, ("house",), _house)
GROUPS = ColumnSource("groups", "", Fund.every.all, ("group",), str)
TEXT_HASHES = ColumnSource("texts", 0, Fund.every.all, (DIGEST,), hash_of, is_hash=True)
NAME_HASHES = ColumnSource(
    "names", 0, Fund.every.all, ("name",), lambda name: hash_of(fund_key(name)), is_hash=True
)
OF_FUNDS: tuple[ColumnSource[Any], ...] = (FUNDS, HOUSES, GROUPS, TEXT_HASHES, NAME_HASHES)


def labels_in(taxonomy_id: int) -> ColumnSource[LabelFacts]:
    repeats = _is(Q(event__previous=F("event__category")))
    return ColumnSource(
        f"labels-{taxonomy_id}",
        LabelFacts(),
        lambda: Label.objects.filter(taxonomy=taxonomy_id),
        ("category", "source", "event__previous_source", repeats),
        LabelFacts,
        fund="fund",
        # Given only the funds' ids, SQLite would go through every label of the taxonomy.
        of_funds=lambda ids: Q(pk__in=Label.objects.filter(fund__in=ids).values("pk")),
    )


def outcomes_in(taxonomy_id: int) -> ColumnSource[OutcomeFacts]:
    return ColumnSource(
        f"outcomes-{taxonomy_id}",
        OutcomeFacts(),
        lambda: fund_outcomes(taxonomy_id),
        ("status", "source", "category", "is_decision", _is(~Q(rule="")), "cause__at"),
        _outcome,
        fund="fund",
        of_funds=lambda ids: Q(fund__in=ids),
    )
