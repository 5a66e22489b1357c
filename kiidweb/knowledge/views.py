from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.knowledge.forms import CatchAllForm, ClassCorrectionForm, PhraseForm, TrialForm
from kiidweb.knowledge.models import Phrase
from kiidweb.knowledge.selectors import mentions_in, phrases_by_concept
from kiidweb.knowledge.services import correct_class, remove_phrase, set_catch_all, set_phrase
from kiidweb.taxonomy.selectors import live_taxonomies


@requires(Role.MANAGER)
@require_GET
def phrases(request: HttpRequest) -> HttpResponse:
    tried = cleaned(TrialForm(request.GET))["text"]
    context = {
        "phrases": Phrase.objects.select_related("by"),
        "concepts": phrases_by_concept(),
        "tried": tried,
        "mentions": mentions_in(tried),
    }
    return render(request, "knowledge/phrases.html", context)


@requires(Role.EXPERT)
@require_POST
def add(request: HttpRequest) -> HttpResponse:
    given = cleaned(PhraseForm(request.POST))
    phrase = set_phrase(text=given["text"], meanings=given["means"].split(","), by=user_of(request))
    messages.success(request, f"{phrase}. Suggestions will be updated shortly.")
    return redirect("knowledge:phrases")


@requires(Role.EXPERT)
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    phrase = get_object_or_404(Phrase, pk=pk)
    remove_phrase(phrase=phrase)
    messages.success(request, f"Removed: {phrase}.")
    return redirect("knowledge:phrases")


@requires(Role.EXPERT)
@require_POST
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    given = cleaned(ClassCorrectionForm(request.POST))
    name, means = given["category"], given["means"]
    correct_class(taxonomy=taxonomy, name=name, means=means, by=user_of(request))
    done = (
        f"“{name}” now means “{means}”."
        if means
        else f"“{name}” is understood from its name and definition again."
    )
    messages.success(request, f"{done} Suggestions will be updated shortly.")
    return redirect("workshop:meanings", pk)


@requires(Role.EXPERT)
@require_POST
def catch_all(request: HttpRequest, pk: int) -> HttpResponse:
    taxonomy = get_object_or_404(live_taxonomies(), pk=pk)
    name = cleaned(CatchAllForm(request.POST))["category"]
    set_catch_all(taxonomy=taxonomy, name=name, by=user_of(request))
    messages.success(request, "The catch-all class is saved. Suggestions will be updated shortly.")
    return redirect("workshop:meanings", pk)
