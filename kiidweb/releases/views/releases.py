from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.corpus.models import Cause, Release, ShareClass
from kiidweb.jobs.models import Job
from kiidweb.releases import downloads
from kiidweb.releases.forms import DifferenceForm, FileForm, ReleaseForm
from kiidweb.releases.models import ClientProfile
from kiidweb.releases.selectors.differences import changes_between
from kiidweb.releases.selectors.files import Delivery
from kiidweb.releases.selectors.findings import KINDS, findings
from kiidweb.releases.services.releases import CREATE, request_release
from kiidweb.review.services.sightings import show_on_page
from kiidweb.transfer.selectors import exported_share_classes

EXAMPLES = 20
CHANGES_PER_PAGE = 100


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
    """The dry run, under which an expert signs."""
    initial = {"name": f"{timezone.localdate():%Y-%m}", "supersedes": request.GET.get("supersedes")}
    form = ReleaseForm(posted(request), initial=initial)
    if form.is_valid():
        try:
            request_release(by=user_of(request), **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Signed. It is listed here as soon as it is frozen.")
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
        "previous": Release.objects.filter(pk__lt=pk).first(),
        "found": [
            (KINDS[kind], release.counts[kind]) for kind in KINDS if release.counts.get(kind)
        ],
        "deliveries": [whole, *map(whole.to, ClientProfile.objects.all())],
    }
    return render(request, "releases/release.html", context)


@requires(Role.MANAGER)
def difference(request: HttpRequest) -> HttpResponse:
    form = DifferenceForm(request.GET)
    asked = cleaned(form)
    changes = changes_between(asked["old"], asked["new"])
    counts = Counter(change.cause for change in changes)
    chosen = [change for change in changes if asked["cause"] in ("", change.cause)]
    page = Paginator(chosen, CHANGES_PER_PAGE).get_page(request.GET.get("page"))
    share_classes = ShareClass.objects.filter(code__in={change.fund_id for change in page})
    funds = {each.code: each.fund for each in share_classes.select_related("fund")}
    hidden = show_on_page(user=user_of(request), fund_ids={fund.pk for fund in funds.values()})
    context = {
        **asked,
        "form": form,
        "total": len(changes),
        "causes": [(cause, counts[cause]) for cause in Cause.values if counts[cause]],
        "page": page,
        "rows": [(change, funds.get(change.fund_id)) for change in page],
        "hidden": hidden,
        "clients": ClientProfile.objects.all(),
    }
    return render(request, "releases/difference.html", context)


@requires(Role.MANAGER)
def release_file(request: HttpRequest, pk: int) -> FileResponse:
    release, asked = get_object_or_404(Release.objects, pk=pk), cleaned(FileForm(request.GET))
    return downloads.release_file(
        release, client=asked["client"], form=asked["format"], user=user_of(request)
    )


@requires(Role.MANAGER)
def difference_file(request: HttpRequest) -> FileResponse:
    pair, asked = cleaned(DifferenceForm(request.GET)), cleaned(FileForm(request.GET))
    return downloads.difference_file(
        pair["old"],
        pair["new"],
        client=asked["client"],
        form=asked["format"],
        user=user_of(request),
    )


@requires(Role.MANAGER)
def findings_file(request: HttpRequest) -> FileResponse:
    return downloads.findings_file(form=cleaned(FileForm(request.GET))["format"])
