"""The approver's page, and the page that sets what needs approval."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.approvals import services
from kiidweb.approvals.forms import ApprovalsForm, PolicyForm, ProposalsForm
from kiidweb.approvals.selectors import (
    approvable,
    changes_by_fund,
    every_policy,
    linked_groups,
    model_quotes,
    obstacles,
    side_effects,
    to_approve,
)
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund, Proposal
from kiidweb.corpus.selectors.proposals import open_proposals, team
from kiidweb.review.models import MAX_COMMENT_LENGTH
from kiidweb.review.services.sightings import note_seen

LAST_DECIDED = "last decided proposals"


@requires(Role.ANALYST)
@require_GET
def page(request: HttpRequest) -> HttpResponse:
    """One fund's proposals at a time, from where the approver is, and round again."""
    user, after = user_of(request), cleaned(ApprovalsForm(request.GET))["after"] or 0
    waiting = to_approve(user).order_by("fund_id", "pk")
    first = waiting.filter(fund__gt=after).first() or waiting.first()
    context = {
        "own": open_proposals().filter(changeset__by=user).count(),
        "last": request.session.get(LAST_DECIDED),
        "longest_comment": MAX_COMMENT_LENGTH,
    }
    if first:
        note_seen(user=user, fund_ids=[first.fund_id])
        shown = waiting.filter(fund=first.fund_id).select_related(
            "changeset__by", "taxonomy", "fund"
        )
        [(fund, changes)] = changes_by_fund(list(shown)).items()
        proposals = [change.proposal for change in changes]
        quotes, effects = model_quotes(fund, proposals), side_effects(proposals)
        blocked = obstacles(proposals)
        same_action = list(waiting.filter(changeset=first.changeset_id)[: services.MOST_AT_ONCE])
        context |= {
            "fund": fund,
            "changes": [
                (change, quotes.get(each.pk), effects.get(each.pk), blocked.get(each.pk))
                for change, each in zip(changes, proposals, strict=True)
            ],
            "ids": [each.pk for each in proposals],
            "approvable": [each.pk for each in approvable(proposals)],
            "groups": linked_groups(proposals),
            "funds_left": waiting.order_by().values("fund").distinct().count(),
            "action": first.changeset,
            "same_action": [each.pk for each in same_action],
            "approvable_of_action": [each.pk for each in approvable(same_action)],
            "action_has_more": any(each.fund_id != fund.pk for each in same_action),
        }
    return render(request, "approvals/approvals.html", context)


@requires(Role.ANALYST)
@require_POST
def approve(request: HttpRequest) -> HttpResponse:
    ids = cleaned(ProposalsForm(request.POST))["proposals"]
    return _go_on(request, services.approve(proposal_ids=ids, by=user_of(request)), "Approved")


@requires(Role.ANALYST)
@require_POST
def send_back(request: HttpRequest) -> HttpResponse:
    asked = cleaned(ProposalsForm(request.POST))
    ids = services.send_back(
        proposal_ids=asked["proposals"], comment=asked["comment"], by=user_of(request)
    )
    return _go_on(request, ids, "Returned")


@requires(Role.ANALYST)
@require_POST
def drop(request: HttpRequest, pk: int) -> HttpResponse:
    fund = get_object_or_404(Fund.every, pk=pk)
    services.drop_returned(fund=fund, by=user_of(request))
    messages.success(request, f"“{fund}” keeps its labels, and has left your list.")
    return redirect("desk:my_work")


@requires(Role.ANALYST)
@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    ids = cleaned(ProposalsForm(request.POST))["proposals"]
    services.undo_decision(proposal_ids=ids, by=user_of(request))
    request.session.pop(LAST_DECIDED, None)
    messages.success(request, "Undone.")
    return _to_fund_after(_first_fund(ids) - 1)


@requires(Role.MANAGER, to_change=Role.EXPERT)
def policies(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _save_policies(request)
    context = {"policies": every_policy(), "is_team": team().count() > 1}
    return render(request, "approvals/policies.html", context)


@transaction.atomic
def _save_policies(request: HttpRequest) -> HttpResponse:
    for policy in every_policy():
        form = PolicyForm(request.POST, prefix=str(policy.pk))
        if form.add_prefix("fresh_look_days") not in request.POST:
            continue  # It was added since the page was loaded.
        asked = cleaned(form)
        share = (asked.pop("approve_first_percent") or 0) / 100
        services.set_review_policy(taxonomy=policy.taxonomy, approve_first_share=share, **asked)
    messages.success(request, "Saved. These rules apply to every change from now on.")
    return redirect("approvals:policies")


def _go_on(request: HttpRequest, ids: list[int], done: str) -> HttpResponse:
    request.session[LAST_DECIDED] = ids
    messages.success(request, f"{done} {len(ids):,} change{pluralize(len(ids))}.")
    return _to_fund_after(_first_fund(ids))


def _first_fund(proposal_ids: list[int]) -> int:
    return Proposal.objects.get(pk=proposal_ids[0]).fund_id


def _to_fund_after(fund_id: int) -> HttpResponse:
    return redirect(f"{reverse('approvals:approvals')}?after={fund_id}")
