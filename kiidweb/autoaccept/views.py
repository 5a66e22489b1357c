from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.autoaccept.forms import TargetPrecisionForm
from kiidweb.autoaccept.selectors.acceptance import AcceptancePreview
from kiidweb.autoaccept.selectors.audit import audits
from kiidweb.autoaccept.selectors.policies import (
    count_accepted,
    count_withdrawn,
    last_withdrawal,
    policy_of,
)
from kiidweb.autoaccept.selectors.readiness import Readiness
from kiidweb.autoaccept.selectors.savings import forecast, savings_so_far
from kiidweb.autoaccept.services.acceptance import (
    set_target_precision,
    undo_withdrawal,
    withdraw_accepted,
)
from kiidweb.autoaccept.services.readiness import queue_funds_to_label
from kiidweb.core.forms import cleaned
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.jobs.models import Job
from kiidweb.review.services.rebuilds import REBUILD
from kiidweb.taxonomy.selectors import live_taxonomies


@requires(Role.MANAGER)
@require_GET
def promises(request: HttpRequest) -> HttpResponse:
    trial = TargetPrecisionForm(request.GET)
    context = {
        "promises": [
            (p, count_accepted(p.taxonomy), last_withdrawal(p))
            for p in map(policy_of, live_taxonomies())
        ],
        "savings": savings_so_far(),
        "trial": trial.cleaned_data["precision"] if trial.is_valid() else None,
        "audits": audits(),
        "job": Job.objects.filter(kind=REBUILD, state__in=Job.UNFINISHED).first(),
    }
    return render(request, "autoaccept/auto_accept.html", context)


@requires(Role.MANAGER)
@require_GET
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy, form = get_object_or_404(live_taxonomies(), pk=pk), TargetPrecisionForm(request.GET)
    context: dict[str, Any] = {"taxonomy": taxonomy, "form": form}
    if form.is_valid():
        precision = form.cleaned_data["precision"] / 100
        found = AcceptancePreview.of(taxonomy, precision)
        context |= {"preview": found, "readiness": Readiness.of(found.rule, precision)}
        if found.rule.why_not:
            context["withdrawn"] = count_withdrawn(taxonomy)
    return render(request, "autoaccept/preview.html", context)


@requires(Role.EXPERT)
@require_POST
def queue(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    precision = cleaned(TargetPrecisionForm(request.POST))["precision"] / 100
    batch = queue_funds_to_label(taxonomy=taxonomy, precision=precision)
    messages.success(request, "The funds are in this batch. Analysts find theirs under My work.")
    return redirect(batch)


@requires(Role.MANAGER)
@require_GET
def funds_cleared(request: HttpRequest) -> HttpResponse:
    """Forecast the effect of the target precisions on the page, one for each taxonomy."""
    forms = [
        TargetPrecisionForm({"precision": given}) for given in request.GET.getlist("precision")
    ]
    precisions = {
        taxonomy: form.cleaned_data["precision"] / 100
        for taxonomy, form in zip(live_taxonomies(), forms, strict=False)
        if form.is_valid()
    }
    return render(request, "autoaccept/forecast.html", {"forecast": forecast(precisions)})


@requires(Role.EXPERT)
@require_POST
@transaction.atomic
def switch_all_on(request: HttpRequest) -> HttpResponse:
    precision = cleaned(TargetPrecisionForm(request.POST))["precision"]
    for taxonomy in live_taxonomies():
        if not policy_of(taxonomy).paused_at:
            set_target_precision(taxonomy=taxonomy, precision=precision / 100, enabled=True)
    messages.success(request, f"Auto-accept is on at {precision:g}%, wherever it is not paused.")
    return redirect("autoaccept:auto_accept")


@requires(Role.EXPERT)
@require_POST
def switch(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy, asked = (
        get_object_or_404(live_taxonomies(), pk=pk),
        cleaned(TargetPrecisionForm(request.POST)),
    )
    precision, enabled = asked["precision"], asked["enabled"]
    set_target_precision(taxonomy=taxonomy, precision=precision / 100, enabled=enabled)
    messages.success(
        request, f"Auto-accept is {'on' if enabled else 'off'} for {taxonomy}, at {precision:g}%."
    )
    return redirect("autoaccept:auto_accept")


@requires(Role.EXPERT)
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    count = withdraw_accepted(taxonomy=taxonomy, by=user_of(request))
    waiting = open_proposals().filter(changeset__withdraws=taxonomy).count()
    more = f" Labels that stay until someone approves their withdrawal: {waiting:,}."
    done = f"Auto-accept is off for {taxonomy}. Labels withdrawn: {count:,}."
    messages.success(request, done + (more if waiting else ""))
    return redirect("autoaccept:auto_accept")


@requires(Role.EXPERT)
@require_POST
def restore(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    count = undo_withdrawal(taxonomy=taxonomy, by=user_of(request))
    messages.success(request, f"The withdrawal is undone. Labels put back: {count:,}.")
    return redirect("autoaccept:auto_accept")
