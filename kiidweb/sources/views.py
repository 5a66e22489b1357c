import json

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.readers.sheets.limits import check_size
from kiidweb.review.selectors.disagreements import disagreements
from kiidweb.runs.sources.selectors import live_sources
from kiidweb.sources import forms
from kiidweb.sources.selectors.comparison import SourceComparison
from kiidweb.sources.selectors.details import record_of, source_coverage, values_of
from kiidweb.sources.services.external import load_external, map_values
from kiidweb.sources.services.language_model import switch_off, switch_on
from kiidweb.sources.services.sources import allow_acceptance, remove_source
from kiidweb.sources.sheets import read_suggestions
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

VALUES_PER_PAGE = 50
REJECTIONS_SHOWN = 5


@requires(Role.MANAGER)
def taxonomies(request: HttpRequest) -> HttpResponse:
    context = {"taxonomies": live_taxonomies().prefetch_related("sources")}
    return render(request, "sources/list.html", context)


@requires(Role.MANAGER, to_change=Role.EXPERT)
def comparison(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    form = forms.ExternalForm(posted(request), request.FILES or None)
    if form.is_valid():
        try:
            return _load(request, taxonomy, form)
        except Refused as refusal:
            form.add_error(None, str(refusal))
    context = {
        "taxonomy": taxonomy,
        "comparison": SourceComparison.of(taxonomy),
        "sources": [
            (row, source_coverage(row)) for row in live_sources().filter(taxonomy=taxonomy)
        ],
        "form": form,
    }
    return render(request, "sources/comparison.html", context, status=400 if form.errors else 200)


def _load(request: HttpRequest, taxonomy: Taxonomy, form: forms.ExternalForm) -> HttpResponse:
    name, file, column = (form.cleaned_data[field] for field in ("name", "file", "column"))
    check_size(file.size)
    rows, unread = read_suggestions(file.read(), name=file.name, taxonomy=taxonomy, column=column)
    loaded = load_external(
        taxonomy=taxonomy, name=name, rows=rows, rejections=unread, by=user_of(request)
    )
    messages.success(request, str(loaded))
    for rejection in loaded.rejections[:REJECTIONS_SHOWN]:
        messages.warning(request, f"Left out {rejection}")
    return redirect(loaded.source)


@requires(Role.EXPERT)
def language_model(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    form = forms.AskingForm(posted(request) or forms.AskingForm.DEFAULTS | request.GET.dict())
    if request.method == "POST":
        consent = cleaned(forms.ConsentForm(request.POST))
        return redirect(switch_on(plan=form.plan(taxonomy), **consent, by=user_of(request)))
    plan = form.plan(taxonomy) if form.is_valid() else None
    context = {"taxonomy": taxonomy, "form": form, "plan": plan}
    if plan and not plan.obstacle and plan.samples:
        prompt = plan.samples[-1].prompt
        context["instructions"] = prompt.messages[0]["content"]
        context["data"] = json.dumps(prompt.data, ensure_ascii=False, indent=2)
    return render(request, "sources/language_model.html", context)


@requires(Role.MANAGER)
def source(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(live_sources(), pk=pk)
    record, policy = record_of(found)
    context = {
        "source": found,
        "coverage": source_coverage(found),
        "record": record,
        "policy": policy,
    }
    if found.is_external:
        values = Paginator(values_of(found), VALUES_PER_PAGE)
        context["page"] = values.get_page(request.GET.get("page"))
        context["classes"] = found.taxonomy.rules.answers(key for _, key, _ in values.object_list)
        context["disagreements"] = sum(1 for _ in disagreements(found))
    return render(request, "sources/source.html", context)


@requires(Role.EXPERT)
@require_POST
def change(request: HttpRequest, pk: int) -> HttpResponse:
    found, given = get_object_or_404(live_sources(), pk=pk), request.POST
    if "remove" in given:
        remove_source(source=found)
        messages.success(request, f"Removed {found} and its suggestions.")
        return redirect("sources:comparison", found.taxonomy_id)
    if "off" in given:
        switch_off(source=found)
    elif "accept" in given:
        allow_acceptance(source=found, allowed=given["accept"] == "yes")
    else:
        classes = dict(zip(given.getlist("value"), given.getlist("class"), strict=False))
        map_values(source=found, classes=classes)
    messages.success(request, "Saved.")
    return redirect(found)
