"""Houses, and funds, that may be one. Nothing is merged until an expert says so."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from django.db.models.functions import Coalesce, Lower
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Prefix

from classifier.folds import house_family
from kiidweb.corpus.models import DistinctFunds, Fund, HouseChange, Regrouping
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.houses import HouseEntry, Ties, houses
from kiidweb.readers.sheets.share_classes import fund_key

LARGEST_HOUSES = 4000
ALIKE = 90
MOST_PAIRS = 500
NEAR = 50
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
        is_news = ties.lineage(one)[-1] != ties.lineage(other)[-1]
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
    digest: str | None


def proposed_funds() -> list[FundProposal]:
    """Funds of one house whose names say that they are share classes of each other."""
    ties = Ties()
    funds = Fund.every.filter(state__in=[Fund.State.LIVE, Fund.State.WAITING])
    digest = Coalesce("policy__digest", "excerpt__digest")
    ordered = funds.order_by(Lower("name"), "pk").values_list("pk", "name", "house", digest)
    splits = Regrouping.objects.filter(kind=Regrouping.Kind.SPLIT, undone=False)
    apart = {
        *map(frozenset, DistinctFunds.objects.values_list("fund", "other")),
        *map(frozenset, splits.values_list("source", "target")),
    }
    found: dict[frozenset[int], tuple[int, int, str]] = {}

    def related(one: _FundRow, other: _FundRow) -> bool:
        written = [row.house for row in (one, other) if row.house]
        groups = {ties.lineage(house_key(house))[-1] for house in written}
        return len(groups) < 2 or len(set(map(house_family, written))) < 2

    for one, other, why in _alike_funds(list(map(_FundRow._make, ordered)), related):
        if (pair := frozenset((one.pk, other.pk))) not in apart:
            first, second = sorted((one, other), key=lambda row: (not row.digest, row.pk))
            found.setdefault(pair, (first.pk, second.pk, why))
        if len(found) == MOST_PAIRS:
            break
    loaded = Fund.every.in_bulk({pk for pair in found for pk in pair})
    return [FundProposal(loaded[one], loaded[other], why) for one, other, why in found.values()]


def _alike_funds(
    by_name: list[_FundRow], related: Callable[[_FundRow, _FundRow], bool]
) -> Iterable[tuple[_FundRow, _FundRow, str]]:
    by_text = defaultdict(list)
    for row in by_name:
        by_text[row.digest].append(row)
    # A text that many funds have is a template.
    for rows in (rows for digest, rows in by_text.items() if digest and 1 < len(rows) < 6):
        for one, other in combinations(rows, 2):
            names = one.name.casefold(), other.name.casefold()
            if (
                _numbers(names[0]) == _numbers(names[1])
                and fuzz.token_set_ratio(*names) == 100
                and related(one, other)
            ):
                yield one, other, "They have the same text, and one name contains the other."
    alike = by_name[:1]  # the neighbours so far whose names differ only in a suffix
    for last, row in pairwise(by_name):
        names = last.name.casefold(), row.name.casefold()
        # The cheap test first: a suffix is the lesser part of a name.
        begin_alike = 2 * Prefix.similarity(*names) >= min(map(len, names))
        if not begin_alike or fund_key(last.name) != fund_key(row.name):
            alike = []
        elif first := next((each for each in alike[-NEAR:] if related(each, row)), None):
            yield first, row, "Their names differ only in a share class's suffix."
        alike.append(row)


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", text)
