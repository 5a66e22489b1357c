"""Splitting a fund and merging two, by hand, and undoing either."""

from collections.abc import Collection, Iterator, Mapping

from django.db import transaction
from django.db.models import Q

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.actions import Action
from kiidweb.corpus.deciding import BY_PEOPLE
from kiidweb.corpus.models import (
    Cause,
    Changeset,
    DistinctFunds,
    Fund,
    Label,
    Proposal,
    Regrouping,
    ShareClass,
    Source,
)
from kiidweb.corpus.precedence import may_replace
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.corpus.selectors.regroupings import label_pairs, peoples_labels
from kiidweb.corpus.services.changes import changing
from kiidweb.corpus.services.documents import copy_documents, read_own_document
from kiidweb.corpus.services.folds import request_reassignment
from kiidweb.corpus.services.funds import announce_change, lock_fund
from kiidweb.corpus.services.labels import Decision, write_labels
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.corpus.services.proposals import copy_proposals
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.corpus.signals import share_classes_moved
from kiidweb.readers.sheets.share_classes import fund_name

Kind = Regrouping.Kind
ALIGN_FIRST = "Give both funds the same class there, have that approved, and try again."


@transaction.atomic
def split_off_share_classes(*, fund: Fund, codes: Collection[str], by: User | None) -> Fund:
    """Make some share classes a fund of their own, with a copy of the texts and labels."""
    fund = lock_fund(fund)
    leaving = list(fund.share_classes.filter(code__in=codes))
    if len(leaving) < len(set(codes)):
        raise Stale("Not all of those share classes belong to this fund.")
    if not 0 < len(leaving) < fund.share_classes.count():
        raise Refused("Choose some of the fund's share classes to split off, but not all.")
    name = (fund_name(leaving[0].name) if len(leaving) > 1 else leaving[0].name) or leaving[0].code
    apart = Fund.every.create(
        name=name,
        name_by=fund.name_by if name == fund.name else None,
        house=fund.house,
        house_by=fund.house_by,
        state=fund.state,
        changed_at=fund.changed_at,
        stated_fold=fund.stated_fold,
        group=fund.group,
        fold=fund.fold,
    )
    copy_documents(fund, apart)
    split = Regrouping(kind=Kind.SPLIT, source=fund, target=apart)
    with changing(Action(Cause.PERSON, by, f"{split}.")) as change:
        change.watch([fund.pk, apart.pk])
        changeset = Changeset(kind=Changeset.Kind.SPLIT, by=by)
        copies = [_copy(label, apart, 0) for label in fund.labels.exclude(source="")]
        write_labels(changeset=changeset, decisions=copies)
        copy_proposals(source=fund, target=apart)
        _regroup(split, leaving, changeset)
        read_own_document(fund)
        read_own_document(apart)
    return apart


@transaction.atomic
def merge_funds(
    *, fund: Fund, other: Fund, choices: Mapping[int, int], by: User | None
) -> Regrouping:
    """Move the other's share classes into a fund, which keeps its name, house and texts.

    It takes the labels that it lacks. Where the two differ, `choices` must say by taxonomy id
    which fund's label stands.
    """
    if fund.pk == other.pk:
        raise Refused("Choose two different funds.")
    lock_funds([fund.pk, other.pk])
    fund, other = lock_fund(fund), lock_fund(other)
    if other.has_text and not fund.has_text:
        raise Refused(f"“{fund}” has no text yet. Merge it into “{other}” instead.")
    if fund.state == Fund.State.ARCHIVED and other.state != Fund.State.ARCHIVED:
        raise Refused(f"“{fund}” is archived. Bring it back first.")
    if waiting := open_proposals().filter(fund__in=[fund, other]).first():
        raise Refused(
            f"A change of {waiting.taxonomy} on “{waiting.fund}” is waiting for approval. "
            "Have it approved or returned before you merge the two funds."
        )
    merge = Regrouping(kind=Kind.MERGE, source=other, target=fund, source_state=other.state)
    with changing(Action(Cause.PERSON, by, f"{merge}.", if_guarded=ALIGN_FIRST)) as change:
        change.watch([fund.pk, other.pk])
        changeset = Changeset(kind=Changeset.Kind.MERGE, by=by)
        write_labels(changeset=changeset, decisions=list(_merged_labels(fund, other, choices)))
        _regroup(merge, list(other.share_classes.all()), changeset)
        Fund.every.filter(pk=other.pk).update(state=Fund.State.MERGED)
    return merge


def keep_apart(*, fund: Fund, other: Fund) -> None:
    DistinctFunds.objects.create(fund=fund, other=other)


@transaction.atomic
def undo_regrouping(*, regrouping: Regrouping, by: User | None) -> str:
    """Put the share classes back. Returns what happened, and what stayed, in words."""
    pair = [regrouping.source_id, regrouping.target_id]
    lock_funds(pair)
    regrouping = Regrouping.objects.get(pk=regrouping.pk)
    if regrouping.undone:
        raise Stale("That was undone already.")
    later = Regrouping.objects.filter(
        Q(source__in=pair, kind=Kind.MERGE)
        | Q(source=regrouping.target_id)
        | Q(target=regrouping.target_id, kind=Kind.MERGE),
        pk__gt=regrouping.pk,
        undone=False,
    )
    if blocking := later.last():
        raise Refused(f"Since then, {blocking}. Undo that first.")
    if regrouping.kind == Kind.MERGE and by and not by.is_expert:
        raise Refused("Only an expert can undo a merge.")
    target = lock_fund(regrouping.target)
    is_split = regrouping.kind == Kind.SPLIT
    action = Action(
        Cause.PERSON,
        by,
        f"Undid this {regrouping.kind}: {regrouping}.",
        undoes=regrouping.changeset,
        is_undo=True,
        if_guarded=ALIGN_FIRST if is_split else "Split the share classes off instead.",
    )
    with changing(action) as change:
        change.watch(pair)
        outcome = (
            _undo_split(regrouping, target) if is_split else _undo_merge(regrouping, target, by)
        )
    regrouping.undone = True
    regrouping.save(update_fields=["undone"])
    share_classes_moved.send(Regrouping, regrouping=regrouping)
    announce_change()
    return outcome


def _regroup(regrouping: Regrouping, moved: list[ShareClass], changeset: Changeset) -> None:
    regrouping.share_classes = [each.pk for each in moved]
    regrouping.changeset, regrouping.by = changeset, changeset.by
    regrouping.save()
    ShareClass.objects.filter(pk__in=regrouping.share_classes).update(fund=regrouping.target)
    share_classes_moved.send(Regrouping, regrouping=regrouping)
    announce_change()


def _copy(label: Label, to: Fund, revision: int) -> Decision:
    return Decision(
        to.pk, label.taxonomy_id, label.category, revision, label.source, copies=label.event_id
    )


def _merged_labels(fund: Fund, other: Fund, choices: Mapping[int, int]) -> Iterator[Decision]:
    for pair in label_pairs(fund, other):
        ours, theirs = pair.ours, pair.theirs
        revision = ours.revision if ours else 0
        if pair.is_conflict:
            if (chosen := choices.get(pair.taxonomy.pk)) not in (fund.pk, other.pk):
                raise Refused(
                    f"The two differ in {pair.taxonomy}: “{pair.our_name}” and "
                    f"“{pair.their_name}”. Choose which label to keep."
                )
            if theirs and chosen == other.pk:
                yield _copy(theirs, fund, revision)._replace(source=Source.PERSON)
        elif (
            theirs
            and theirs.source in BY_PEOPLE
            and not (ours and may_replace(theirs.source, ours.source))
        ):
            yield _copy(theirs, fund, revision)


def _undo_split(split: Regrouping, apart: Fund) -> str:
    fund = lock_fund(split.source)
    differences = [
        f"its {pair.taxonomy}"
        for pair in label_pairs(fund, apart)
        if pair.theirs
        and pair.theirs.source in BY_PEOPLE
        and pair.theirs.event.changeset.kind != Changeset.Kind.SPLIT
        and not (pair.ours and pair.ours.source == pair.theirs.source and not pair.is_conflict)
    ]
    if apart.documents.filter(created_at__gt=split.at).exclude(
        digest__in=fund.documents.values("digest")
    ):
        differences.append("its text")
    if apart.corrected_at and (apart.name_by_id or apart.house != fund.house):
        differences.append("its name or house")
    if (apart.state == Fund.State.ARCHIVED) != (fund.state == Fund.State.ARCHIVED):
        differences.append("whether it is archived")
    waiting = open_proposals().filter(fund=apart, share_class=None)
    if waiting.exclude(changeset__in=open_proposals().filter(fund=fund).values("changeset")):
        differences.append("a change that waits for approval")
    if differences:
        raise Refused(
            f"“{apart}” has changed since the split, in {', '.join(differences)}, so nothing was "
            f"undone. To choose which values to keep, merge it into “{fund}”."
        )
    waiting.update(state=Proposal.State.WITHDRAWN)  # Their originals still wait on the fund.
    apart.share_classes.update(fund=fund)
    Fund.every.filter(pk=apart.pk).update(state=Fund.State.MERGED)
    return f"The share classes are back in “{fund}”."


def _undo_merge(merge: Regrouping, fund: Fund, by: User | None) -> str:
    moved = fund.share_classes.filter(pk__in=merge.share_classes)
    if not 0 < moved.count() < fund.share_classes.count():
        raise Refused("An import has regrouped these share classes since. Split them by hand.")
    moved.update(fund=merge.source)
    had_text = merge.source_state != Fund.State.LIVE or merge.source.has_text
    state = merge.source_state if had_text else Fund.State.WAITING
    Fund.every.filter(pk=merge.source_id).update(state=state)
    request_reassignment()
    if merge.changeset:
        undo_labels(changeset=merge.changeset, by=by)
    decided = peoples_labels(fund).filter(event__changeset__at__gt=merge.at)
    stayed = [str(label.taxonomy) for label in decided]
    if fund.documents.filter(created_at__gt=merge.at).exists():
        stayed.append("its new text")
    later = f" These later changes stay with “{fund}”: {', '.join(stayed)}." if stayed else ""
    return f"“{merge.source}” is a fund of its own again, as it was before the merge.{later}"
