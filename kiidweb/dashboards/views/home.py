from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from kiidweb.accounts.access import public
from kiidweb.accounts.models import Role, User
from kiidweb.accounts.selectors import setup_code
from kiidweb.corpus.models import Fund
from kiidweb.dashboards.selectors.home import analyst_tasks, desk_url, expert_tasks, next_step
from kiidweb.dashboards.selectors.overview import Overview
from kiidweb.dashboards.views.quality import overview_context
from kiidweb.taxonomy.selectors import live_taxonomies


@public
def home(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not isinstance(user, User):
        if setup_code() and not settings.OIDC_ISSUER:
            return render(request, "dashboards/no_admin.html")
        return redirect("accounts:sign_in")
    if not Fund.every.filter(state__in=[Fund.State.LIVE, Fund.State.WAITING]).exists():
        return render(request, "dashboards/welcome.html", {"taxonomies": live_taxonomies()})
    tasks = expert_tasks(user) if user.is_expert else []
    overview = None if user.role == Role.ANALYST else Overview()
    context = {
        "step": next_step(user),
        "desk_url": desk_url(user) if user.is_analyst else "",
        "tasks": tasks + analyst_tasks(user) if user.is_analyst else [],
        **(overview_context(overview) if overview else {}),
    }
    return render(request, "dashboards/home.html", context)
