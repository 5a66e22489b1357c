"""Choosing a taxonomy, and planning a batch."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from augment.plan import FEW_FUNDS
from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.augments import forms
from kiidweb.augments.models import SampleStatus
from kiidweb.augments.selectors.overview import overview
from kiidweb.augments.selectors.samples import live_batches
from kiidweb.augments.services.batches import start_batch
from kiidweb.core.forms import cleaned, posted
from kiidweb.taxonomy.selectors import live_taxonomies


@requires(Role.EXPERT)
def taxonomies(request: HttpRequest) -> HttpResponse:
    rows = overview()
    context = {"rows": rows, "promising": [row for row in rows if row.promising], "few": FEW_FUNDS}
    return render(request, "augments/list.html", context)


@requires(Role.EXPERT)
def plan(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    form = forms.PlanForm(posted(request) or forms.PlanForm.DEFAULTS | request.GET.dict())
    if request.method == "POST":
        cap = cleaned(forms.CapForm(request.POST))["token_cap"]
        batch = start_batch(
            proposal=form.proposal(taxonomy),
            token_cap=cap,
            seen_destination=request.POST.get("seen_destination", ""),
            by=user_of(request),
        )
        return redirect(batch)
    counted = live_batches().annotate(
        made=Count("samples"), approved=Count("samples", Q(samples__status=SampleStatus.APPROVED))
    )
    context = {
        "taxonomy": taxonomy,
        "form": form,
        "proposal": form.proposal(taxonomy) if form.is_valid() else None,
        "batches": counted.filter(taxonomy=taxonomy).order_by("-pk"),
    }
    return render(request, "augments/plan.html", context)
