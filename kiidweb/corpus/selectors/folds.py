"""The stored funds as the assignment of folds needs them."""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from classifier.constants import BY_TEXT, Fold
from classifier.folds import FEWEST_GROUPS, FundToAssign, OtherGroups, house_family
from kiidweb.core.bulk import among
from kiidweb.core.coded_columns import Mask
from kiidweb.corpus.census.columns import DIGEST, FUNDS, GROUPS, HOUSES, TEXT_HASHES, hash_of
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import Fund
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.houses import Ties
from kiidweb.taxonomy.models import Taxonomy


def labelled_funds(census: Census) -> Mask:
    """The funds to which people or files gave any label."""
    return census.any_of(
        census.labels(taxonomy).where(lambda label: label.category and label.source in BY_PEOPLE)
        for taxonomy in Taxonomy.objects.all()
    )


def funds_to_assign(funds: Mask, labelled: Mask) -> dict[int, FundToAssign]:
    """Read these live funds, by id."""
    rows = Fund.objects.filter(pk__in=among(np.flatnonzero(funds).tolist())).order_by("pk")
    group_of = cache(Ties().group_of)
    return {
        pk: FundToAssign(
            house=house,
            digest=digest or "",
            labelled=bool(labelled[pk]),
            split=Fold(stated_fold) if stated_fold else None,
            group=group,
            fold=Fold(fold) if fold else None,
            owner=group_of(house),
            house_key=house_key(house),
        )
        for pk, house, digest, stated_fold, group, fold in rows.values_list(
            "pk", "house", DIGEST, "stated_fold", "group", "fold"
        )
    }


def tied_to(census: Census, members: Sequence[FundToAssign], fund_ids: Collection[int]) -> Mask:
    """The live funds whose group may change when `members` come, in the place of these funds.

    They are whole groups: those of the funds, and those that share a house or a text with a member.
    """
    houses, groups = census.column(HOUSES), census.column(GROUPS)
    keys, owners = {m.house_key for m in members}, {m.owner for m in members} - {""}
    families, ties = {house_family(m.house) for m in members} - {""}, Ties()
    tied = (
        census.among(fund_ids)
        | np.isin(census.column(TEXT_HASHES).codes, [hash_of(m.digest) for m in members])
        | groups.where(lambda group: not group or group.startswith(BY_TEXT))
        | houses.where(
            lambda house: (
                house.name
                and (
                    house.key in keys
                    or house.family in families
                    or (owners and ties.top(house.key) in owners)
                )
            )
        )
    ) & census.live
    # A split column can put one family in two groups, which have to be looked at together.
    family = houses.map(lambda house: house.family)
    while True:
        wider = (tied | groups.like(tied) | family.like(tied)) & census.live
        if np.array_equal(wider, tied):
            return tied
        tied = wider


def other_groups(census: Census, funds: Mask, labelled: Mask) -> OtherGroups | None:
    """Sum up the groups of these funds. If they are too few to be left as they are, return None."""
    groups, facts = census.column(GROUPS), census.column(FUNDS)
    if np.count_nonzero(np.bincount(groups.codes[funds])) < FEWEST_GROUPS:
        return None
    folds = facts.map(lambda fund: Fold(fund.fold) if fund.fold else None)
    return OtherGroups(
        labelled=folds.counts(funds & labelled),
        unlabelled=folds.counts(funds & ~groups.like(funds & labelled)),
        names_test_funds=any(fund.stated_fold == Fold.TEST for fund in facts.counts(funds)),
    )
