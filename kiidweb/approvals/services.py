"""Approving or returning proposals, and setting what needs approval."""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.accounts.models import Role, User
from kiidweb.approvals.selectors import linked_groups, obstacles
from kiidweb.batches.services import request_batch_check
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import RULE, Changeset, Fund, Label, Proposal, ReviewPolicy, Source
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.corpus.selectors.proposals import open_proposals, returned_proposals, team
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.corpus.services.rule_proposals import approve_outcomes, reopen_outcomes
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.review.models import DeskAction
from kiidweb.taxonomy.models import Taxonomy

State = Proposal.State
MOST_AT_ONCE = 5000


def set_review_policy(
    *,
    taxonomy: Taxonomy,
    approve_released: bool,
    approve_first_share: float,
    approve_all: bool,
    fresh_look_days: int | None,
) -> ReviewPolicy:
    policy = ReviewPolicy(
        taxonomy=taxonomy,
        approve_released=approve_released,
        approve_first_share=approve_first_share,
        approve_all=approve_all,
        fresh_look_days=fresh_look_days,
    )
    if policy.needs_approval and team().count() < 2:
        raise Refused(
            f"Approval needs a second person with the {Role.ANALYST} role or a higher one."
        )
    policy.save()
    request_batch_check()
    return policy


@transaction.atomic
def approve(*, proposal_ids: Collection[int], by: User) -> list[int]:
    """Make proposed labels current, as their authors' decisions.

    Returns the ids of all that were approved: these, and those that go together with them.
    """
    proposals = _open(proposal_ids, by)
    if found := obstacles(proposals):
        first = next(proposal for proposal in proposals if proposal.pk in found)
        raise Stale(
            f"Nothing was approved, because the change of {first.taxonomy} on “{first.fund}” "
            f"(proposal {first.pk}) has to be returned. {found[first.pk]}"
        )
    by_action: dict[Changeset, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        by_action[proposal.changeset].append(proposal)
    for action, own in by_action.items():
        if action.kind == Changeset.Kind.RULE:
            approve_outcomes(proposals=own, by=by)
            continue
        labels = labels_of({proposal.fund_id for proposal in own})
        decisions = [_decision(each, labels.get((each.fund_id, each.taxonomy_id))) for each in own]
        kind = (
            Changeset.Kind.IMPORT if action.kind == Changeset.Kind.IMPORT else Changeset.Kind.REVIEW
        )
        approval = record_labels(decisions=decisions, by=action.by, kind=kind, approved_by=by)
        Proposal.objects.filter(pk__in=[proposal.pk for proposal in own]).update(
            state=State.APPROVED, decided_by=by, decided_at=approval.at, ended_by=approval
        )
    return [proposal.pk for proposal in proposals]


@transaction.atomic
def send_back(*, proposal_ids: Collection[int], comment: str, by: User) -> list[int]:
    """Returns the ids of all that went back: these, and those that go together with them."""
    if not comment.strip():
        raise Refused("Say why you return it, so that its author knows what to correct.")
    proposals = _open(proposal_ids, by)
    ids = [proposal.pk for proposal in proposals]
    Proposal.objects.filter(pk__in=ids).update(
        state=State.RETURNED, decided_by=by, decided_at=timezone.now(), comment=comment.strip()
    )
    actions = DeskAction.objects.filter(changeset__in={p.changeset_id for p in proposals})
    actions.update(aside_until=None)
    request_batch_check()
    return ids


@transaction.atomic
def drop_returned(*, fund: Fund, by: User) -> None:
    """Accept that one's changes of a fund were returned, and leave its labels as they are."""
    lock_funds([fund.pk])
    if not returned_proposals(by).filter(fund=fund).update(state=State.WITHDRAWN):
        raise Stale("None of your returned changes is on this fund any more.")
    request_batch_check()


@transaction.atomic
def undo_decision(*, proposal_ids: Collection[int], by: User) -> None:
    """Take back one's own approval or return, if nothing has been built on it."""
    _lock(proposal_ids)
    decided = Proposal.objects.filter(
        pk__in=proposal_ids, decided_by=by, state__in=[State.APPROVED, State.RETURNED]
    )
    if decided.count() < len(set(proposal_ids)):
        raise Refused("You can undo only what you have approved or returned yourself.")
    every_return = Proposal.objects.filter(state=State.RETURNED, decided_by=by)
    returned = every_return.filter(
        pk__in=[each.pk for each in _with_linked(every_return, proposal_ids)]
    )
    if returned.exclude(ended_by=None).exists():
        raise Stale("Its author has made a newer decision, so the return cannot be undone.")
    reopen_outcomes(proposals=decided.filter(state=State.APPROVED, source=RULE), by=by)
    for approval in Changeset.objects.filter(pk__in=decided.values("ended_by")):
        if undo_labels(changeset=approval, by=by).stayed.exists():
            raise Stale("Someone has changed these labels since, so they were left as they are.")
    returned.update(state=State.OPEN, decided_by=None, decided_at=None, comment="")
    request_batch_check()


def _lock(proposal_ids: Collection[int]) -> None:
    lock_funds(set(Proposal.objects.filter(pk__in=proposal_ids).values_list("fund", flat=True)))


def _open(proposal_ids: Collection[int], by: User) -> list[Proposal]:
    _lock(proposal_ids)
    proposals = _with_linked(open_proposals(), proposal_ids)
    if not {proposal.pk for proposal in proposals}.issuperset(proposal_ids):
        raise Stale("A proposal was decided, replaced or withdrawn meanwhile. Reload the page.")
    if any(proposal.changeset.by_id == by.pk for proposal in proposals):
        raise Refused("Someone else has to approve or return your change.")
    return proposals


def _with_linked(proposals: QuerySet[Proposal], ids: Collection[int]) -> list[Proposal]:
    """Those of the proposals that have these ids, or go together with one that has."""
    named = set(ids)
    near = proposals.filter(fund__in=Proposal.objects.filter(pk__in=named).values("fund"))
    groups = linked_groups(near.select_related("changeset"))
    return [each for group in groups if named & {p.pk for p in group} for each in group]


def _decision(proposal: Proposal, label: Label | None) -> Decision:
    return Decision(
        proposal.fund_id,
        proposal.taxonomy_id,
        proposal.category,
        label.revision if label else 0,
        proposal.source or Source.MODEL,
        suggested=proposal.suggested,
        reason=proposal.reason,
        evidence=proposal.evidence,
        evidence_document=proposal.evidence_document_id,
    )
