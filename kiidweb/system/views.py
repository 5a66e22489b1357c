from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from kiidweb.accounts.access import public
from kiidweb.accounts.models import User
from kiidweb.accounts.selectors import setup_code
from kiidweb.corpus.models import Fund
from kiidweb.jobs.selectors import unserved_queues


@public
def home(request: HttpRequest) -> HttpResponse:
    if not isinstance(request.user, User):
        return (
            render(request, "system/no_admin.html")
            if setup_code()
            else redirect("accounts:sign_in")
        )
    if not Fund.objects.exists():
        return render(request, "system/welcome.html")
    return redirect("review:desk" if request.user.is_analyst else "dashboards:overview")


@public
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """200 when pages can be served. Labelling works without workers, so they are only listed."""
    try:
        return JsonResponse({"status": "ok", "queues_without_worker": unserved_queues()})
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
