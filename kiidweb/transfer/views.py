from io import BytesIO

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned
from kiidweb.core.tables import write_table
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.jobs.services import wait_for
from kiidweb.readers.pdf import batch as zips
from kiidweb.readers.pdf import files as pdfs
from kiidweb.readers.sheets import limits
from kiidweb.transfer import services
from kiidweb.transfer.downloads import export_file
from kiidweb.transfer.forms import MappingForm
from kiidweb.transfer.models import Import
from kiidweb.transfer.selectors import applied_imports, exports, imports, loaded_demo
from kiidweb.transfer.tasks import EXPORTS_LAST

# Long enough for a small file's next page to show its outcome, and not a progress bar.
MOMENT = 1.5


@requires(Role.EXPERT)
def import_list(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        files = [(file.name or "", file) for file in request.FILES.getlist("files")]
        batch = services.upload(files=files, by=user_of(request))
        wait_for(services.preview(batch=batch), MOMENT)
        return redirect(batch)
    context = {
        "page": Paginator(imports(), 25).get_page(request.GET.get("page")),
        "demo": loaded_demo(),
        "is_empty": not Fund.objects.exists(),
        "limits": {
            "sheet": limits.FILE_BYTES // limits.MEGABYTE,
            "rows": limits.ROWS,
            "pdf": pdfs.MAX_BYTES // pdfs.MEGABYTE,
            "pages": pdfs.MAX_PAGES,
            "zipped": zips.MAX_ZIPPED_FILES,
        },
    }
    return render(request, "transfer/list.html", context)


@requires(Role.EXPERT)
def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(imports(), pk=pk)
    context = {
        "batch": batch,
        "form": MappingForm(batch),
        "page": Paginator(batch.remarks.all(), 50).get_page(request.GET.get("page")),
        "newest": applied_imports().first(),
        "demo": loaded_demo(),
    }
    return render(request, "transfer/import.html", context)


@requires(Role.EXPERT)
@require_POST
def choose_sheet(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    if (sheet := request.POST.get("sheet")) not in batch.layout.get("sheets", ()):
        raise Refused("Choose one of the workbook's sheets.")
    wait_for(services.preview(batch=batch, sheet=sheet), MOMENT)
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    """Import what was previewed. Columns that were changed since get a preview of their own."""
    batch = get_object_or_404(Import, pk=pk)
    form = MappingForm(batch, request.POST)
    if form.has_changed():
        job = services.preview(batch=batch, mapping=cleaned(form)["mapping"])
        if "apply" in request.POST:
            messages.info(request, "You changed the columns. Check this preview, then import.")
    elif "apply" in request.POST:
        job = services.apply(batch=batch, by=user_of(request))
    else:
        job = services.preview(batch=batch)
    wait_for(job, MOMENT)
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    batch = get_object_or_404(Import, pk=pk)
    wait_for(services.undo(batch=batch, by=user_of(request)), MOMENT)
    return redirect(batch)


@requires(Role.EXPERT)
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    services.discard(batch=get_object_or_404(Import, pk=pk))
    return redirect("transfer:list")


@requires(Role.EXPERT)
def remarks_file(request: HttpRequest, pk: int) -> FileResponse:
    columns = ["kind", "file", "row", "reason"]
    file = BytesIO()
    write_table(
        file, "csv", columns, get_object_or_404(Import, pk=pk).remarks.values_list(*columns)
    )
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"import-{pk}-left-out.csv")


@requires(Role.EXPERT)
@require_POST
def load_demo(request: HttpRequest) -> HttpResponse:
    job = wait_for(services.load_demo(by=user_of(request)), MOMENT)
    return redirect("transfer:import", job.arguments["import_id"])


@signed_in
def export(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        wait_for(services.export(form=request.POST.get("format", ""), by=user_of(request)), MOMENT)
        return redirect("transfer:export")
    own = exports().filter(by=user_of(request))
    context = {
        "rows": ShareClass.objects.filter(fund__state=Fund.State.LIVE).count(),
        "jobs": own.filter(created_at__gt=timezone.now() - EXPORTS_LAST)[:5],
    }
    return render(request, "transfer/export.html", context)


@requires(Role.MANAGER)
def download(request: HttpRequest, pk: int) -> FileResponse:
    return export_file(get_object_or_404(exports(), pk=pk), user_of(request))
