import os

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import posted
from kiidweb.providers.forms import ProvidersForm
from kiidweb.providers.models import DEEPL_KEY, LLM_KEY, Providers
from kiidweb.providers.services import try_providers


@requires(Role.ADMIN)
def settings(request: HttpRequest) -> HttpResponse:
    form, results = ProvidersForm(posted(request), instance=Providers.load()), []
    if form.is_valid() and "test" not in request.POST:
        form.save()
        messages.success(request, "Saved the providers.")
        return redirect("providers:settings")
    if form.is_valid():
        try:
            results = try_providers(form.instance)
        except Refused as refusal:
            messages.error(request, str(refusal))
    keys = {name: bool(os.environ.get(name)) for name in (LLM_KEY, DEEPL_KEY)}
    context = {"form": form, "keys": keys, "results": results}
    return render(request, "providers/settings.html", context)
