from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.jobs import selectors, services
from kiidweb.jobs.models import Job
from kiidweb.jobs.results import result_link


@requires(Role.MANAGER)
def job_list(request: HttpRequest) -> HttpResponse:
    state, everything = request.GET.get("state", ""), "all" in request.GET
    jobs = selectors.job_history() if everything else selectors.notable_jobs()
    jobs = (jobs.filter(state=state) if state else jobs).select_related("by").defer("result")
    page = Paginator(jobs, 50).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(job, result_link(job, user_of(request))) for job in page],
        "everything": everything,
        "state": state,
        "states": Job.State.choices,
        "workers": selectors.live_workers(),
        "unserved": selectors.unserved_queues(),
    }
    return render(request, "jobs/list.html", context)


@requires(Role.MANAGER)
def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(selectors.job_history(), pk=pk)
    return render(
        request, "jobs/job.html", {"job": job, "result_link": result_link(job, user_of(request))}
    )


@requires(Role.MANAGER)
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """Render a job's progress bar, which polls this. When the job ends, the page reloads."""
    job = get_object_or_404(Job, pk=pk)
    if job.is_finished:
        return HttpResponseClientRefresh()
    return render(request, "jobs/progress.html", {"job": job})


@requires(Role.MANAGER)
def activity(request: HttpRequest) -> HttpResponse:
    return render(request, "jobs/activity.html", {"jobs": selectors.jobs_under_way()[:2]})


@requires(Role.EXPERT)
@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    services.cancel(job=get_object_or_404(Job, pk=pk))
    return HttpResponseClientRefresh()


@requires(Role.EXPERT)
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    services.retry(job=get_object_or_404(Job, pk=pk))
    return HttpResponseClientRefresh()
