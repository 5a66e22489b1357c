"""Houses, and funds, that may be one. Nothing is merged until an expert says so."""

import re
from collections.abc import Iterator
from itertools import chain, combinations, groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from classifier.folds import house_family
from kiidweb.core.bulk import among, batches
from kiidweb.core.coded_columns import Integers, Mask
from kiidweb.corpus.census.columns import HOUSES, NAME_HASHES, TEXT_HASHES
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import DistinctFunds, Fund, HouseChange, Regrouping
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.houses import HouseEntry, Ties, houses

LARGEST_HOUSES = 4000
ALIKE = 90
MOST_PAIRS = 500
NEAR = 50
TEMPLATE_FROM = 6
"""A text that so many funds have is a template, and no sign that they are one fund."""
SAME_TEXT = "They have the same text, and one name contains the other."
SAME_NAME = "Their names differ only in a share class's suffix."
_TRADE_WORDS = frozenset(
    """asset assets management managers manager mgmt am im investment investments investors invest
    fund funds gestion advisors advisers company group the and""".split()
)


class HouseProposal(NamedTuple):
    """To `merge` a house into the other, or to `group` it under that."""

    kind: str
    house: HouseEntry
    other: HouseEntry
    why: str


class FundProposal(NamedTuple):
    fund: Fund
    other: Fund
    why: str


def proposed_houses() -> list[HouseProposal]:
    """Propose merges of houses.

    Each is proposed at most once, with the largest that it resembles.
    """
    ties, largest = Ties(), houses()[:LARGEST_HOUSES]
    dismissed = HouseChange.objects.filter(kind=HouseChange.Kind.DISMISS, undone=False)
    apart = {
        frozenset(map(ties.house, pair))
        for pair in dismissed.values_list("house__key", "other__key")
    }
    found: dict[str, HouseProposal] = {}
    for proposal in _alike_houses(largest):
        one, other = proposal.house.key, proposal.other.key
        is_news = ties.top(one) != ties.top(other)
        goes_in_circles = other in found and found[other].other.key == one
        if is_news and not goes_in_circles and frozenset((one, other)) not in apart:
            found.setdefault(one, proposal)
    return sorted(found.values(), key=lambda p: (p.kind != "merge", -p.house.funds - p.other.funds))


def _alike_houses(entries: list[HouseEntry]) -> Iterator[HouseProposal]:
    words = [entry.key.split() for entry in entries]
    cores = [[word for word in own if word not in _TRADE_WORDS] or own for own in words]
    joined = ["".join(core) for core in cores]
    scores = process.cdist(joined, joined, scorer=fuzz.ratio, score_cutoff=ALIKE, dtype=np.uint8)
    for later, earlier in zip(*np.nonzero(np.tril(scores, -1)), strict=True):
        if joined[later] == joined[earlier]:
            why = "Their names differ only in spacing or in words such as “Asset Management”."
        elif len(joined[later]) > 6 and _numbers(joined[later]) == _numbers(joined[earlier]):
            why = "Their names are spelled almost alike."
        else:
            continue
        yield HouseProposal("merge", entries[later], entries[earlier], why)

    by_core = dict(zip(reversed(joined), reversed(entries), strict=True))
    by_key = {entry.key: entry for entry in entries}
    for entry, own in zip(entries, words, strict=True):
        if len(own) > 2 and (short := by_key.get("".join(word[0] for word in own))):
            yield HouseProposal("merge", short, entry, "One name is the other's initials.")
    for entry, core in zip(entries, cores, strict=True):
        beginnings = ("".join(core[:end]) for end in range(1, len(core)))
        for head in (by_core[each] for each in beginnings if each in by_core):
            if house_family(head.name) == house_family(entry.name):
                yield HouseProposal("group", entry, head, "One name begins with the other.")


class _FundRow(NamedTuple):
    pk: int
    name: str
    house: str
    has_text: bool


def proposed_funds() -> list[FundProposal]:
    """Funds of one house whose names say that they are share classes of each other."""
    ties, census = Ties(), Census()
    in_use = census.in_state(Fund.State.LIVE, Fund.State.WAITING)
    splits = Regrouping.objects.filter(kind=Regrouping.Kind.SPLIT, undone=False)
    apart = {
        *map(frozenset, DistinctFunds.objects.values_list("fund", "other")),
        *map(frozenset, splits.values_list("source", "target")),
    }
    found: dict[frozenset[int], tuple[int, int, str]] = {}

    for one, other, why in chain(
        _same_text(census, in_use, ties), _same_name(census, in_use, ties)
    ):
        if (pair := frozenset((one.pk, other.pk))) not in apart:
            first, second = sorted((one, other), key=lambda row: (not row.has_text, row.pk))
            found.setdefault(pair, (first.pk, second.pk, why))
        if len(found) == MOST_PAIRS:
            break
    loaded = Fund.every.in_bulk({pk for pair in found for pk in pair})
    proposals = [
        FundProposal(loaded[one], loaded[other], why) for one, other, why in found.values()
    ]
    return sorted(proposals, key=lambda each: (each.why != SAME_TEXT, each.fund.name.lower()))


def _same_text(
    census: Census, in_use: Mask, ties: Ties
) -> Iterator[tuple[_FundRow, _FundRow, str]]:
    texts = census.column(TEXT_HASHES).codes
    sharing = _how_often(texts, in_use & (texts != 0))
    for rows in _grouped(texts, (sharing > 1) & (sharing < TEMPLATE_FROM)):
        for one, other in combinations(rows, 2):
            names = one.name.casefold(), other.name.casefold()
            if (
                _numbers(names[0]) == _numbers(names[1])
                and fuzz.token_set_ratio(*names) == 100
                and _related(one, other, ties)
            ):
                yield one, other, SAME_TEXT


def _same_name(
    census: Census, in_use: Mask, ties: Ties
) -> Iterator[tuple[_FundRow, _FundRow, str]]:
    """Only the funds whose hashes show a namesake in a related house are read and compared."""
    names, houses = census.column(NAME_HASHES).codes.astype(np.int64), census.column(HOUSES)
    named = in_use & (names != 0)
    families = houses.map(lambda house: house.family).codes
    groups = houses.map(lambda house: ties.top(house.key)).codes
    has_namesake = (_how_often(names + families, named) > 1) | (
        _how_often(names + groups, named) > 1
    )
    if (without_house := named & (houses.codes == 0)).any():  # Any house may be theirs.
        has_namesake |= _how_often(names, named & np.isin(names, names[without_house])) > 1
    for rows in _grouped(names, has_namesake):
        for place, row in enumerate(rows):
            earlier = rows[max(place - NEAR, 0) : place]
            if first := next((each for each in earlier if _related(each, row, ties)), None):
                yield first, row, SAME_NAME


def _how_often(hashes: Integers, funds: Mask) -> Integers:
    """For each of these funds, how many of them have its hash. For the other funds, 0."""
    counts = np.zeros(len(hashes), dtype=np.int64)
    _, which, sizes = np.unique(hashes[funds], return_inverse=True, return_counts=True)
    counts[funds] = sizes[which]
    return counts


def _grouped(hashes: Integers, funds: Mask) -> Iterator[list[_FundRow]]:
    """Yield the funds of each hash, sorted by name. They are read only as far as they are used."""
    [ids] = funds.nonzero()
    rows = chain.from_iterable(
        map(_rows, batches(ids[np.argsort(hashes[ids])].tolist(), 2 * MOST_PAIRS))
    )
    for _, group in groupby(rows, lambda row: hashes[row.pk]):
        yield sorted(group, key=lambda row: (row.name.lower(), row.pk))


def _rows(ids: list[int]) -> list[_FundRow]:
    funds = Fund.every.filter(pk__in=among(ids))
    found = {
        pk: _FundRow(pk, name, house, bool(policy or excerpt))
        for pk, name, house, policy, excerpt in funds.values_list(
            "pk", "name", "house", "policy", "excerpt"
        )
    }
    return [found[pk] for pk in ids if pk in found]


def _related(one: _FundRow, other: _FundRow, ties: Ties) -> bool:
    return (
        not (one.house and other.house)
        or house_family(one.house) == house_family(other.house)
        or ties.top(house_key(one.house)) == ties.top(house_key(other.house))
    )


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)
