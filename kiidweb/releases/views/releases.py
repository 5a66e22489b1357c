from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.clients import clients_of
from kiidweb.jobs.files import stored_table
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import wait_for
from kiidweb.releases import downloads
from kiidweb.releases.forms import FileForm, ReleaseForm
from kiidweb.releases.selectors.files import Delivery
from kiidweb.releases.selectors.findings import KINDS, findings
from kiidweb.releases.services.releases import (
    CREATE,
    DRY_RUN,
    request_findings_file,
    request_release,
)
from kiidweb.transfer.selectors import exported_share_classes

EXAMPLES = 20
MOMENT = 3
"""How many seconds a request waits for its file, before it shows the job instead."""


@requires(Role.MANAGER)
def release_list(request: HttpRequest) -> HttpResponse:
    releases = Release.objects.select_related("supersedes", "superseded_by")
    job = Job.objects.filter(kind=CREATE).first()
    context = {
        "page": Paginator(releases, 50).get_page(request.GET.get("page")),
        "job": job if job and job.state not in (Job.State.DONE, Job.State.CANCELLED) else None,
    }
    return render(request, "releases/list.html", context)


@requires(Role.MANAGER, to_change=Role.EXPERT)
def new(request: HttpRequest) -> HttpResponse:
    """Show the dry run, with the form in which an expert signs the release."""
    initial = {"name": f"{timezone.localdate():%Y-%m}", "supersedes": request.GET.get("supersedes")}
    form = ReleaseForm(posted(request), initial=initial)
    if form.is_valid():
        try:
            request_release(by=user_of(request), **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(
                request, "Signed. The release is listed here as soon as it has been saved."
            )
            return redirect("releases:list")
    if not Release.objects.exists():
        del form.fields["supersedes"]
    context = {
        "form": form,
        "rows": exported_share_classes().count(),
        "findings": [(finding, finding.funds.order_by("pk")[:EXAMPLES]) for finding in findings()],
    }
    return render(request, "releases/new.html", context)


@requires(Role.MANAGER)
def release_page(request: HttpRequest, pk: int) -> HttpResponse:
    release = get_object_or_404(Release.objects, pk=pk)
    whole = Delivery(release)
    context = {
        "release": release,
        "previous": release.base,
        "methodology": release.methodology.items(),
        "found": [
            (KINDS[kind], release.counts[kind]) for kind in KINDS if release.counts.get(kind)
        ],
        "deliveries": [(None, whole), *((c, whole.to(own)) for c, own in clients_of(release))],
    }
    return render(request, "releases/release.html", context)


@requires(Role.MANAGER)
def release_file(request: HttpRequest, pk: int) -> FileResponse:
    release, asked = get_object_or_404(Release.objects, pk=pk), cleaned(FileForm(request.GET))
    return downloads.release_file(
        release, client=asked["client"], form=asked["format"], user=user_of(request)
    )


@signed_in
@require_POST
def findings_file(request: HttpRequest) -> HttpResponse:
    """Download a short list at once. For a long one, show the progress of its job."""
    form = cleaned(FileForm(request.POST))["format"]
    job = wait_for(request_findings_file(form=form, by=user_of(request)), MOMENT)
    is_ready = job.state == Job.State.DONE
    return redirect("releases:findings_download", job.pk) if is_ready else redirect(job)


@requires(Role.MANAGER)
def findings_download(request: HttpRequest, pk: int) -> FileResponse:
    return stored_table(get_object_or_404(Job, kind=DRY_RUN, pk=pk), "dry-run")


@requires(Role.MANAGER)
def methodology_file(request: HttpRequest, pk: int) -> FileResponse:
    return downloads.methodology_file(get_object_or_404(Release.objects, pk=pk))


@requires(Role.MANAGER)
def why_file(request: HttpRequest, pk: int) -> FileResponse:
    release, named = get_object_or_404(Release.objects, pk=pk), request.GET.get("fund_id", "")
    return downloads.why_file(release, share_class=named, user=user_of(request))
