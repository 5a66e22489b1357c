"""Deal the corpus into folds as an import will leave it."""

from collections.abc import Iterable
from typing import NamedTuple

from classifier.dataset import Fold
from classifier.folds import Member, deal_folds
from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.labels import labelled_fund_ids
from kiidweb.transfer.imports.drafts import Draft, main_digest
from kiidweb.transfer.imports.plans import Plan
from kiidweb.transfer.imports.stored import StoredFund


class Place(NamedTuple):
    split: str
    group: str
    fold: str


def check_split(plan: Plan) -> None:
    """Refuse a `split` column that puts one house on both sides."""
    restated = {draft.origin for draft in plan.drafts if draft.split or draft.changes_house}
    sides = {
        fund.house.casefold(): (fund.split, "an earlier import")
        for fund in plan.stored
        if fund.split and fund not in restated
    }
    for draft in plan.drafts:
        for record in (entry.record for entry in draft.entries):
            if record.split and (house := draft.final_house):
                side, place = sides.setdefault(house.casefold(), (record.split, record.place))
                if side != record.split:
                    raise Refused(
                        f"The house “{house}” is on both sides of the split: {side} in {place}, "
                        f"{record.split} in {record.place}. Put all of its funds on one side, "
                        "or leave the split column out."
                    )


def deal(plan: Plan) -> dict[Draft | StoredFund, Place]:
    """The place of each draft, and of each live fund that has none."""
    drafts = plan.drafts
    kept = {draft.origin for draft in drafts if not draft.is_new}
    others = [fund for fund in plan.stored if fund.state == Fund.State.LIVE and fund not in kept]
    # An export's split only repeats the folds, and must not pin them when it comes back.
    restates = any(
        draft.split
        and (
            not draft.origin
            or draft.changes_house
            or draft.split != Fund.side_of(draft.origin.group, draft.origin.fold)
        )
        for draft in drafts
    )
    labelled = labelled_fund_ids()

    def member(draft: Draft) -> Member:
        was = draft.origin
        inherited = was.split if was and not draft.changes_house else ""
        split = (draft.split if restates else "") or inherited
        return Member(
            house=draft.final_house,
            digest=main_digest(draft.final_digests),
            labelled=bool(draft.labels or (was and was.pk in labelled)),
            split=Fold(split) if split else None,
            group=was.group if was else "",
            fold=Fold(was.fold) if was and was.fold else None,
        )

    members = [member(draft) for draft in (*drafts, *map(Draft, others))]
    funds: Iterable[Draft | StoredFund] = (*drafts, *others)
    return {
        fund: Place(str(member.split or ""), group, str(fold))
        for fund, member, (group, fold) in zip(funds, members, deal_folds(members), strict=True)
    }
