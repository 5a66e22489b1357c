from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.knowledge.forms import PhraseForm, TrialForm
from kiidweb.knowledge.models import Phrase
from kiidweb.knowledge.selectors import mentions_in, phrases_by_concept
from kiidweb.knowledge.services import remove_phrase, set_phrase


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
    messages.success(request, f"{phrase}. The suggestions follow in a moment.")
    return redirect("knowledge:phrases")


@requires(Role.EXPERT)
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    phrase = get_object_or_404(Phrase, pk=pk)
    remove_phrase(phrase=phrase)
    messages.success(request, f"Removed: {phrase}.")
    return redirect("knowledge:phrases")
