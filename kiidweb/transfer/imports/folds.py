"""Assigning funds to folds, for the corpus as it will be after an import."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from classifier.constants import Fold
from classifier.folds import FundToAssign, assign_folds
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.models.houses import house_key
from kiidweb.corpus.selectors.houses import Ties
from kiidweb.corpus.selectors.labels import labelled_fund_ids
from kiidweb.transfer.imports.drafts import ImportPlan, PlannedFund
from kiidweb.transfer.imports.stored import StoredFund
from kiidweb.transfer.imports.texts import main_digest


class FoldAssignment(NamedTuple):
    stated_fold: str
    group: str
    fold: str


def check_split(plan: ImportPlan) -> None:
    """Refuse a `split` column that puts one house on both sides."""
    restated = {draft.origin for draft in plan.drafts if draft.stated_fold or draft.changes_house}
    sides = {
        fund.house.casefold(): (fund.stated_fold, "an earlier import")
        for fund in plan.stored
        if fund.stated_fold and fund not in restated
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


def plan_folds(plan: ImportPlan) -> dict[PlannedFund | StoredFund, FoldAssignment]:
    """Return the fold of each draft and of every other live fund. A fund with no text gets none."""
    drafts = [draft for draft in plan.drafts if draft.texts or draft.final_digests]
    kept = {draft.origin for draft in drafts if not draft.is_new}
    others = [fund for fund in plan.stored if fund.state == Fund.State.LIVE and fund not in kept]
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
    labelled, group_of = labelled_fund_ids(), cache(Ties().group_of)

    def member(draft: PlannedFund) -> FundToAssign:
        was, house = draft.origin, draft.final_house
        inherited = was.stated_fold if was and not draft.changes_house else ""
        split = (draft.stated_fold if restates else "") or inherited
        return FundToAssign(
            house=house,
            digest=main_digest(draft.final_digests),
            labelled=bool(draft.labels or (was and was.pk in labelled)),
            split=Fold(split) if split else None,
            group=was.group if was else "",
            fold=Fold(was.fold) if was and was.fold else None,
            owner=group_of(house),
            house_key=house_key(house),
        )

    members = [member(draft) for draft in (*drafts, *map(PlannedFund, others))]
    funds: Iterable[PlannedFund | StoredFund] = (*drafts, *others)
    textless: dict[PlannedFund | StoredFund, FoldAssignment] = {
        draft: FoldAssignment(
            draft.stated_fold or (draft.origin.stated_fold if draft.origin else ""), "", ""
        )
        for draft in set(plan.drafts).difference(drafts)
    }
    return textless | {
        fund: FoldAssignment(str(member.split or ""), group, str(fold))
        for fund, member, (group, fold) in zip(funds, members, assign_folds(members), strict=True)
    }
