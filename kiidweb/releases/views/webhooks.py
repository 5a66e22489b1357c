from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import posted
from kiidweb.releases.forms import WebhookForm
from kiidweb.releases.models import Webhook, WebhookCall
from kiidweb.releases.services.webhooks import add_webhook, send_again, send_test


@requires(Role.ADMIN)
@never_cache
def webhook_list(request: HttpRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    if form.is_valid():
        try:
            add_webhook(**form.cleaned_data)
        except Refused as refusal:
            form.add_error("url", str(refusal))
        else:
            messages.success(
                request, "The webhook is added. Enter its secret in the receiving system."
            )
            return redirect("releases:webhooks")
    calls = WebhookCall.objects.select_related("webhook")
    context = {
        "form": form,
        "webhooks": Webhook.objects.all(),
        "page": Paginator(calls, 50).get_page(request.GET.get("page")),
    }
    return render(request, "releases/webhooks.html", context)


@requires(Role.ADMIN)
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    send_test(webhook=get_object_or_404(Webhook, pk=pk))
    messages.success(request, "A test call is being sent. The log will show the answer.")
    return redirect("releases:webhooks")


@requires(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Webhook, pk=pk).delete()
    return redirect("releases:webhooks")


@requires(Role.ADMIN)
@require_POST
def resend(request: HttpRequest, pk: int) -> HttpResponse:
    send_again(call=get_object_or_404(WebhookCall, pk=pk))
    return redirect("releases:webhooks")
