"""A batch's diagnostics and trial, and what can be done to it as a whole."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from classifier.augment_trial import FEWEST_FUNDS
from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.augments import charts, forms
from kiidweb.augments.models import AugmentBatch
from kiidweb.augments.selectors.samples import (
    approved_samples,
    current_name,
    digest_of,
    live_batches,
    tally,
)
from kiidweb.augments.services.batches import delete_batch, resume_batch, start_trial, switch_batch
from kiidweb.core.forms import cleaned
from kiidweb.core.refusals import came_from
from kiidweb.providers.models import Providers


def ready_batch(pk: int) -> AugmentBatch:
    return get_object_or_404(live_batches(), pk=pk, ready=True)


def render_tab(request: HttpRequest, batch: AugmentBatch, tab: str, **context: Any) -> HttpResponse:
    context |= {"batch": batch, "tab": tab, "tally": tally(batch)}
    return render(request, f"augments/{tab}.html", context)


def _row_name(batch: AugmentBatch, measured_as: str) -> str:
    """Name a row of figures. Classes that were merged after the measurement keep a row each."""
    today = current_name(batch.taxonomy.rules, measured_as)
    return today if today == measured_as else f"{today} (measured as {measured_as})"


@requires(Role.EXPERT)
def diagnostics(request: HttpRequest, pk: int) -> HttpResponse:
    batch = ready_batch(pk)
    found = batch.diagnostics
    before, after = (found[when]["centroid_distances"] for when in ("before", "after"))
    return render_tab(
        request,
        batch,
        "diagnostics",
        sample_map=charts.sample_map(batch),
        centroid_map=charts.centroid_map(batch),
        classes=[(_row_name(batch, label), row) for label, row in sorted(found["classes"].items())],
        distances=[
            (_row_name(batch, label), [(was, now - was) for was, now in zip(old, new, strict=True)])
            for label, old, new in zip(found["labels"], before, after, strict=True)
        ],
    )


@requires(Role.EXPERT)
def trial(request: HttpRequest, pk: int) -> HttpResponse:
    batch = ready_batch(pk)
    if request.method == "POST":
        start_trial(batch=batch, by=user_of(request))
        return redirect("augments:trial", pk)
    approved = approved_samples(batch)
    found = batch.trial_result
    recall, name_of = found.recall if found else {}, batch.taxonomy.rules.name_of
    return render_tab(
        request,
        batch,
        "trial",
        trial=found,
        fewest_funds=FEWEST_FUNDS,
        approved=len(approved),
        outdated=batch.trial.get("of") != digest_of(approved),
        recall=sorted((_row_name(batch, name_of(key)), recall[key]) for key in recall),
    )


@requires(Role.EXPERT)
@require_POST
def switch(request: HttpRequest, pk: int) -> HttpResponse:
    switch_batch(batch=(batch := ready_batch(pk)), on="on" in request.POST)
    learn = "learn from" if batch.switched_on else "ignore"
    messages.success(
        request, f"From now on, models that are trained will {learn} this batch's approved samples."
    )
    if batch.taxonomy.fits.filter(is_pinned=True).exists():
        unchanged = f"The model of {batch.taxonomy} is pinned, so its suggestions will not change."
        messages.warning(request, unchanged)
    return redirect(came_from(request) or batch)


def render_unfinished(request: HttpRequest, batch: AugmentBatch) -> HttpResponse:
    context = {"batch": batch, "most_tokens": max(Providers.load().token_cap - batch.tokens, 1)}
    return render(request, "augments/unfinished.html", context)


@requires(Role.EXPERT)
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(live_batches(), pk=pk)
    # Every page asks how many more tokens may be spent, while a batch stores its total.
    more = cleaned(forms.CapForm(request.POST))["token_cap"]
    resume_batch(batch=batch, token_cap=more and batch.tokens + more, by=user_of(request))
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_batch(batch=(batch := get_object_or_404(live_batches(), pk=pk)))
    messages.success(request, f"Deleted batch {pk}.")
    return redirect("augments:plan", batch.taxonomy_id)
