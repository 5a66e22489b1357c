"""Assigning funds to folds by house, so that no model is tested on wording that it has seen."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from itertools import pairwise

import numpy as np

from classifier.constants import BY_TEXT, Fold
from classifier.dataset import Indices

TEST_SHARE = 0.25
VALIDATION_SHARE = 0.14
"""The validation fold's share of the funds that are not in the test fold."""
FEWEST_GROUPS = 6
NO_HOUSE = "~"
"""The prefix of the group of a fund whose house is not known."""
IN_TEST = ":test"
"""The suffix of a group that a `split` column put in the test fold."""

# Words that many unrelated houses start with, and so do not name a house by themselves.
COMMON_WORDS = frozenset(
    """american asset banca banco bank banque caixa caja capital company credit deutsche firm first
    fund global group groupe house investment manager national new saint san union united van
    """.split()
)


@dataclass(frozen=True, slots=True)
class FundToAssign:
    """What is needed to assign a fund to a fold.

    `group` and `fold` are its previous ones, if any.
    """

    house: str
    digest: str
    labelled: bool = True
    split: Fold | None = None
    """TRAIN or TEST, if an imported `split` column said so."""
    group: str = ""
    fold: Fold | None = None
    owner: str = ""
    """The same for all houses that an expert has merged, or put in one group."""
    house_key: str = ""
    """The same for all spellings of one house."""


@dataclass(frozen=True)
class OtherGroups:
    """At least FEWEST_GROUPS groups that keep their folds, and have no tie to the members."""

    labelled: Counter[Fold | None] = field(default_factory=Counter)
    """By fold, their labelled funds."""
    unlabelled: Counter[Fold | None] = field(default_factory=Counter)
    """By fold, the funds of the groups that have no label at all."""
    names_test_funds: bool = False


@cache
def house_family(house: str) -> str:
    """The words that related houses share: "BlackRock (Luxembourg) S.A." gives "blackrock"."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", house) if not unicodedata.combining(c))
    words = [word for word in re.findall(r"[^\W_]+", plain.casefold()) if word != "the"]
    family = ""
    for word, following in pairwise([*words, ""]):
        family += word
        if len(family) > 2 and word not in COMMON_WORDS and not following.isdigit():
            break
    return family


def assign_folds(
    members: Sequence[FundToAssign], others: OtherGroups | None = None
) -> list[tuple[str, Fold]]:
    """Return each member's group and fold. A group that already has a fold keeps it."""
    members = _with_owners_on_one_side(members)
    groups = _join(members, by_house=True)
    is_few = others is None and len(set(groups)) < FEWEST_GROUPS
    by_text, others = is_few and not any(m.split for m in members), others or OtherGroups()
    if by_text:
        groups = _join(members, by_house=False)
    grouped = defaultdict(list)
    for group, member in zip(groups, members, strict=True):
        grouped[group].append(member)

    folds = {group: _kept_fold(funds, by_text) for group, funds in grouped.items()}
    # If a file names the test funds, no others are added to the test fold.
    is_named = others.names_test_funds or any(member.split is Fold.TEST for member in members)
    test_share = 0.0 if is_named else TEST_SHARE
    # Labelled groups are assigned separately, so that each fold gets its share of the labels.
    for labelled in (True, False):
        alike = [g for g, funds in grouped.items() if any(f.labelled for f in funds) == labelled]
        sizes = {g: sum(fund.labelled == labelled for fund in grouped[g]) for g in alike}
        assigned = Counter(others.labelled if labelled else others.unlabelled)
        for group in alike:
            assigned[folds[group]] += sizes[group]
        total = assigned.total()
        for group in sorted((g for g in alike if not folds[g]), key=_shuffled):
            free = not any(fund.split for fund in grouped[group])
            rest = total - max(assigned[Fold.TEST], test_share * total)
            if free and assigned[Fold.TEST] + sizes[group] / 2 <= test_share * total:
                folds[group] = Fold.TEST
            elif assigned[Fold.VALIDATION] + sizes[group] / 2 <= VALIDATION_SHARE * rest:
                folds[group] = Fold.VALIDATION
            assigned[folds[group]] += sizes[group]
    return [(group, folds[group] or Fold.TRAIN) for group in groups]


def _with_owners_on_one_side(members: Sequence[FundToAssign]) -> Sequence[FundToAssign]:
    """Move an owner's test funds to training if it has any training fund, despite `split`."""
    tested = {m.owner for m in members if m.owner and m.split is Fold.TEST}
    trained = {
        m.owner
        for m in members
        if m.owner in tested and (m.split or m.fold) in (Fold.TRAIN, Fold.VALIDATION)
    }
    return [replace(m, split=Fold.TRAIN) if m.owner in trained else m for m in members]


def houses_held_out(names: Sequence[str], groups: Indices, held_out_in: Indices) -> Indices:
    """Number each fund's house, giving -1 if only part of the house was held out with the fund.

    `groups` are today's, as places in `names`. `held_out_in` are those that the model was fitted
    with.
    """
    one_part = np.zeros(len(names), dtype=np.int64)
    one_part[groups] = held_out_in
    is_divided = np.bincount(groups[held_out_in != one_part[groups]], minlength=len(names)) > 0
    present = {names[group] for group in np.flatnonzero(np.bincount(groups)).tolist()}
    is_house = np.array(
        [
            name in present
            and not (name == "" or name.startswith((BY_TEXT, NO_HOUSE)))
            and not (name.endswith(IN_TEST) and name.removesuffix(IN_TEST) in present)
            for name in names
        ]
    )
    return np.where(is_house & ~is_divided, np.arange(len(names)), -1)[groups]


def _join(members: Sequence[FundToAssign], *, by_house: bool) -> list[str]:
    """Return each fund's group. Related houses and shared texts join, but not across a split."""
    # Funds that have the same house name and the same split start as one node.
    keys = [((by_house and m.house.casefold()) or row, m.split) for row, m in enumerate(members)]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    nodes = [numbers[key] for key in keys]
    parents, splits = list(numbers.values()), [split for _, split in numbers]

    def root_of(node: int) -> int:
        """The find of a union-find. SciPy has one, but takes longer to load than this to run."""
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    ties = [[member.digest for member in members]]
    if by_house:
        houses = [member.house.casefold() for member in members]
        known_ties = [m.house_key for m in members], [m.owner for m in members]
        ties = [houses, *known_ties, *ties, list(map(house_family, houses))]
    for tie in ties:
        pairs = dict.fromkeys(zip(tie, nodes, strict=True))
        sharers = Counter(key for key, _ in pairs)
        firsts: dict[tuple[str, Fold | None], int] = {}
        for key, node in ((key, node) for key, node in pairs if key and sharers[key] > 1):
            side = splits[root_of(node)]
            sides = (side, None) if side else (None, Fold.TRAIN, Fold.TEST)
            for other in (firsts[key, s] for s in sides if (key, s) in firsts):
                known = {splits[root_of(node)], splits[root_of(other)]} - {None}
                if len(known) < 2:
                    parents[root_of(node)] = root_of(other)
                    splits[root_of(node)] = known.pop() if known else None
            firsts.setdefault((key, side), node)

    roots = [root_of(node) for node in numbers.values()]
    names: dict[int, str] = {}
    for node, member in zip(nodes, members, strict=True):
        # A group is named by the first of its names in sort order, in which NO_HOUSE comes last.
        if not (name := house_family(member.house) if by_house else ""):
            name = (NO_HOUSE if by_house else BY_TEXT) + _shuffled(member.digest).hex()[:16]
        names[roots[node]] = min(name, names.get(roots[node], name))
    groups = [names[root] + (IN_TEST if splits[root] is Fold.TEST else "") for root in roots]
    return [groups[node] for node in nodes]


def _kept_fold(funds: list[FundToAssign], by_text: bool) -> Fold | None:
    splits = {fund.split for fund in funds}
    if Fold.TEST in splits:
        return Fold.TEST
    before = {fund.fold for fund in funds if fund.group.startswith(BY_TEXT) == by_text}
    if Fold.TRAIN in splits:
        before.discard(Fold.TEST)
    # When groups join, a fund that a model has trained on must never move to the test fold.
    return next((fold for fold in Fold if fold in before), None)


def _shuffled(group: str) -> bytes:
    return sha256(group.encode()).digest()
