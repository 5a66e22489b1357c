"""Assigning funds to folds, for the corpus as it will be after an import."""

from functools import cache
from typing import NamedTuple

from classifier.constants import Fold
from classifier.folds import FundToAssign, assign_folds
from kiidweb.core.bulk import among
from kiidweb.core.errors import Refused
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import Fund
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.folds import funds_to_assign, labelled_funds, other_groups, tied_to
from kiidweb.corpus.selectors.houses import Ties
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund
from kiidweb.transfer.imports.stored import comparable_funds
from kiidweb.transfer.imports.texts import main_digest


class FoldAssignment(NamedTuple):
    stated_fold: str
    group: str
    fold: str


class PlannedFolds(NamedTuple):
    of_drafts: dict[PlannedFund, FoldAssignment]
    moves: dict[int, tuple[FoldAssignment, FoldAssignment]]
    """By id, where other stored funds are now, and where they go."""


def check_split(plan: ImportPlan) -> None:
    """Refuse a `split` column that puts one house on both sides."""
    if not any(entry.record.stated_fold for entry in plan.entries):
        return
    restated = (d.origin.pk for d in plan.drafts if d.origin and (d.stated_fold or d.changes_house))
    earlier = comparable_funds().exclude(stated_fold="").exclude(pk__in=among(restated))
    sides = {
        house.casefold(): (side, "an earlier import")
        for house, side in earlier.values_list("house", "stated_fold").distinct()
    }
    for draft in plan.drafts:
        for record in (entry.record for entry in draft.entries):
            if record.stated_fold and (house := draft.final_house):
                side, place = sides.setdefault(house.casefold(), (record.stated_fold, record.place))
                if side != record.stated_fold:
                    raise Refused(
                        f"The house “{house}” is on both sides of the split: {side} in {place}, "
                        f"and {record.stated_fold} in {record.place}. Mark all of its funds as "
                        "train or all as test, or leave the split column out."
                    )


def plan_folds(plan: ImportPlan) -> PlannedFolds:
    """Assign the drafts, and the stored funds that are tied to them. One with no text gets none."""
    drafts = [draft for draft in plan.drafts if draft.texts or draft.final_digests]
    # An export's split column only repeats the current folds, so importing it must not fix them in
    # place.
    restates = any(
        draft.stated_fold
        and (
            not draft.origin
            or draft.changes_house
            or draft.stated_fold != Fund.side_of(draft.origin.group, draft.origin.fold)
        )
        for draft in drafts
    )
    census, group_of = Census(), cache(Ties().group_of)
    labelled = labelled_funds(census)

    def member(draft: PlannedFund) -> FundToAssign:
        was, house = draft.origin, draft.final_house
        inherited = was.stated_fold if was and not draft.changes_house else ""
        split = (draft.stated_fold if restates else "") or inherited
        return FundToAssign(
            house=house,
            digest=main_digest(draft.final_digests),
            labelled=bool(draft.labels or (was and labelled[was.pk])),
            split=Fold(split) if split else None,
            group=was.group if was else "",
            fold=Fold(was.fold) if was and was.fold else None,
            owner=group_of(house),
            house_key=house_key(house),
        )

    members = list(map(member, drafts))
    tied = tied_to(census, members, [draft.origin.pk for draft in drafts if draft.origin])
    others = other_groups(census, census.live & ~tied, labelled)
    replaced = census.among(
        draft.origin.pk for draft in drafts if draft.origin and not draft.is_new
    )
    stored = funds_to_assign((tied if others else census.live) & ~replaced, labelled)
    members += stored.values()
    places = [
        FoldAssignment(str(each.split or ""), group, str(fold))
        for each, (group, fold) in zip(members, assign_folds(members, others), strict=True)
    ]
    of_drafts = {
        draft: FoldAssignment(
            draft.stated_fold or (draft.origin.stated_fold if draft.origin else ""), "", ""
        )
        for draft in set(plan.drafts).difference(drafts)
    }
    moves = {
        pk: (place._replace(group=was.group, fold=str(was.fold or "")), place)
        for (pk, was), place in zip(stored.items(), places[len(drafts) :], strict=True)
    }
    return PlannedFolds(of_drafts | dict(zip(drafts, places, strict=False)), moves)
