from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import wait_for
from kiidweb.terms import forms
from kiidweb.terms.models import NOT_A_TERM, Term, TermModel
from kiidweb.terms.selectors.cards import TermCard
from kiidweb.terms.selectors.glossary import (
    all_concepts,
    find_term,
    funds_per_concept,
    last_decision,
    latest_job,
    next_waiting,
    terms_matching,
    terms_per_concept,
    waiting_terms,
)
from kiidweb.terms.services.glossary import (
    add_concept,
    add_term,
    decide_term,
    define_concept,
    remove_concept,
    start_measuring,
    start_ranking,
    start_training,
    undo_decision,
)
from kiidweb.terms.services.imports import import_terms
from kiidweb.terms.sheets import read_sheet


@requires(Role.MANAGER)
def glossary(request: HttpRequest) -> HttpResponse:
    query = cleaned(forms.GlossaryQuery(request.GET))
    if typed := query["term"]:
        term: Term | None = find_term(typed) or Term(text=typed)
        job = Job.objects.filter(pk=query["job"], kind="terms.rank").first()
    else:
        term = next_waiting(query["after"] or 0)
        job = Job.objects.filter(kind="terms.learn").first() if term and not term.ranking else None
    terms = terms_matching(search=query["q"], concept=query["concept"]).defer("ranking")
    context = {
        "query": query,
        "card": term and TermCard.of(term, job),
        "job": job,
        "waiting": waiting_terms().count(),
        "last_decision": last_decision(user_of(request)),
        "concepts": all_concepts(),
        "not_a_term": NOT_A_TERM,
        "page": Paginator(terms, 20).get_page(request.GET.get("page")),
    }
    return render(request, "terms/glossary.html", context)


@signed_in
@require_POST
def rank(request: HttpRequest) -> HttpResponse:
    text = cleaned(forms.NewTermForm(request.POST))["term"]
    job = wait_for(start_ranking(texts=[text], by=user_of(request)), seconds=3)
    return redirect(reverse("terms:glossary", query={"term": text, "job": job.pk}))


@requires(Role.ANALYST)
@require_POST
def decide(request: HttpRequest) -> HttpResponse:
    given = cleaned(forms.DecisionForm(request.POST))
    term = decide_term(
        text=given["term"],
        concept=given["concept"],
        seen_revision=given["revision"],
        by=user_of(request),
    )
    return redirect(reverse("terms:glossary", query={"after": term.pk}))


@requires(Role.ANALYST)
@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    return redirect(undo_decision(by=user_of(request)))


@requires(Role.ANALYST)
@require_POST
def add(request: HttpRequest) -> HttpResponse:
    given = cleaned(forms.NewTermForm(request.POST))
    term = add_term(text=given["term"], concept=given["concept"], by=user_of(request))
    where = f"as {term.concept}" if term.concept else "and waits for its concept"
    return JsonResponse({"detail": f"“{term}” is in the glossary, {where}."})


@requires(Role.EXPERT)
def import_file(request: HttpRequest) -> HttpResponse:
    form, report = forms.ImportForm(posted(request), request.FILES or None), None
    if form.is_valid():
        file = form.cleaned_data["file"]
        report = import_terms(sheet=read_sheet(file, name=file.name), by=user_of(request))
    return render(request, "terms/import.html", {"form": form, "report": report})


@requires(Role.MANAGER)
def concept_list(request: HttpRequest) -> HttpResponse:
    return _render_concepts(request)


@requires(Role.EXPERT)
@require_POST
def edit_concept(request: HttpRequest) -> HttpResponse:
    try:
        given = cleaned(forms.ConceptForm(request.POST))
        if "remove" in request.POST:
            remove_concept(name=given["name"])
            messages.success(request, f"Removed “{given['name']}”.")
        else:
            save = add_concept if "add" in request.POST else define_concept
            messages.success(request, f"Saved “{save(**given).name}”.")
    except Refused as refusal:
        messages.error(request, str(refusal))
        return _render_concepts(request, status=400)
    return redirect("terms:concepts")


def _render_concepts(request: HttpRequest, status: int = 200) -> HttpResponse:
    """Render the concepts page. After a refusal, the posted form keeps what was typed."""
    terms, funds = terms_per_concept(), funds_per_concept()
    rows = [(c, terms.get(c.name, 0), funds.get(c.name, 0)) for c in all_concepts()]
    typed = {"added" if "add" in request.POST else "edited": request.POST}
    return render(request, "terms/concepts.html", {"rows": rows, **typed}, status=status)


@requires(Role.MANAGER, to_change=Role.EXPERT)
def model(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        if "measure" in request.POST:
            start_measuring(by=user_of(request))
        else:
            start_training(**cleaned(forms.TrainingForm(request.POST)), by=user_of(request))
        return redirect("terms:model")
    in_use, measuring = TermModel.objects.first(), latest_job("measure")
    scores = measuring.result if measuring else None
    context = {
        "model": in_use,
        "form": forms.TrainingForm(initial={"recipe": in_use and in_use.recipe}),
        "training": latest_job("train"),
        "measuring": measuring,
        "per_concept": sorted(scores["concepts"].items()) if scores else [],
    }
    return render(request, "terms/model.html", context)
