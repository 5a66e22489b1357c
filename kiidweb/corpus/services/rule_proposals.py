"""Approving the change of a rule's outcome, and taking that approval back."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.bulk import among
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause, Outcome, Proposal, Release
from kiidweb.corpus.selectors.rule_inputs import holds
from kiidweb.corpus.services.changes import changing

SAME_CELL = {"share_class": OuterRef("share_class"), "taxonomy": OuterRef("taxonomy")}


def approve_outcomes(*, proposals: Sequence[Proposal], by: User) -> None:
    """End the holds of one action's proposals, so that the rules' new classes are delivered."""
    with changing(Action(Cause.RULE, proposals[0].changeset.by, approved_by=by)) as change:
        change.relabel(proposal.fund_id for proposal in proposals)
        Proposal.objects.filter(pk__in=among(proposal.pk for proposal in proposals)).update(
            state=Proposal.State.APPROVED, decided_by=by, decided_at=timezone.now()
        )


def reopen_outcomes(*, proposals: QuerySet[Proposal], by: User) -> None:
    """Hold the old classes again, unless the new ones have been released or have changed since."""
    if not proposals.exists():
        return
    as_approved = Outcome.objects.filter(**SAME_CELL).exclude(rule_category="")
    is_unchanged = Exists(as_approved.filter(rule_category=OuterRef("category"))) | (
        Q(category="") & ~Exists(as_approved)
    )
    if proposals.filter(~is_unchanged | Exists(holds().filter(**SAME_CELL))).exists():
        raise Stale("The rules' inputs have changed since, so the approval was left as it is.")
    if proposals.filter(Exists(Release.objects.filter(at__gt=OuterRef("decided_at")))).exists():
        raise Refused("That class has been released since, so changing it back needs approval.")
    action = Action(Cause.RULE, by, "An approval was undone.", approved_by=by, is_undo=True)
    with changing(action) as change:
        change.relabel(proposals.values_list("fund", flat=True))
        proposals.update(state=Proposal.State.OPEN, decided_by=None, decided_at=None)
