from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.batches.views import new_batch_page
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned
from kiidweb.core.tables import write_table
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.proposals import open_proposals
from kiidweb.jobs.files import KEPT_FOR
from kiidweb.jobs.services import wait_for
from kiidweb.readers.pdf import batch as zips
from kiidweb.readers.pdf import files as pdfs
from kiidweb.readers.sheets import limits
from kiidweb.review.services.sightings import note_seen
from kiidweb.taxonomy.selectors import deepest_level, name_styles
from kiidweb.transfer import services
from kiidweb.transfer.column_kinds import columns, turn_column
from kiidweb.transfer.conflicts import settle
from kiidweb.transfer.downloads import export_file
from kiidweb.transfer.forms import EncodingForm, ExportForm, mapping_forms
from kiidweb.transfer.imports.senders import sender_of
from kiidweb.transfer.models import Import, Remark, WatchedFile
from kiidweb.transfer.selectors import (
    exported_share_classes,
    exports,
    funds_in,
    imports,
    loaded_demo,
    must_be_undone_first,
    open_conflicts,
)

# Seconds to wait for a job, so that a small file's next page shows its result instead of a progress
# bar.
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
        "is_watching": settings.WATCHED_FOLDER or WatchedFile.objects.exists(),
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
    proposed = open_proposals().filter(
        changeset=OuterRef("changeset"), fund__share_classes__code=OuterRef("code")
    )
    remarks = batch.remarks.select_related("settled_by").annotate(waits=Exists(proposed))
    if batch.state == Import.State.UNDONE:
        remarks = remarks.filter(kind=Remark.Kind.STAYED)
    page = Paginator(remarks, 50).get_page(request.GET.get("page"))
    changes = Paginator(batch.changes.all(), 25).get_page(request.GET.get("changes"))
    # This page reveals labels, so the user's blind checks of these funds pass to someone else.
    shown = {row.fund_id for rows in (page, changes) for row in rows if row.fund_id}
    context = {
        "batch": batch,
        "forms": mapping_forms(batch),
        "sender": sender_of(batch.files[0]) if len(batch.files) == 1 else "",
        "encoding_form": EncodingForm(batch),
        "page": page,
        "changes": changes,
        "open": open_conflicts(batch).count() if batch.state == Import.State.APPLIED else 0,
        "undo_first": must_be_undone_first(batch) if batch.applied_at else None,
        "demo": loaded_demo(),
    }
    note_seen(user=user_of(request), fund_ids=shown)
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
    """Import what was previewed, or preview again if the user changed how the file is read."""
    batch = get_object_or_404(Import, pk=pk)
    changed = [form for form in mapping_forms(batch, request.POST) if form.has_changed()]
    by_table = {form.signature: cleaned(form)["mapping"] for form in changed}
    encoding_form = EncodingForm(batch, request.POST)
    encoding = (
        (cleaned(encoding_form).get("encoding") or None) if encoding_form.has_changed() else None
    )
    source = request.POST.get("source", batch.source).strip()
    if by_table or encoding or source != batch.source:
        job = services.preview(batch=batch, by_table=by_table, encoding=encoding, source=source)
        if "apply" in request.POST:
            messages.info(
                request, "You changed how the file is read. Check this preview, then import."
            )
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
@require_POST
def settle_conflicts(request: HttpRequest, pk: int) -> HttpResponse:
    """Settle conflicts, as the button's value says.

    The value is `keep` or `take`, followed by `all`, a remark's id, or nothing for the ticked ones.
    """
    batch = get_object_or_404(Import, pk=pk)
    choice, _, which = request.POST.get("choice", "").partition(" ")
    given = [which] if which else request.POST.getlist("remarks")
    ids = (
        None
        if which == "all"
        else {int(each) for each in given if each.isdecimal() and len(each) < 18}
    )
    messages.success(request, str(settle(batch=batch, choice=choice, ids=ids, by=user_of(request))))
    page = urlencode({"page": request.POST.get("page", "1")})
    return redirect(f"{batch.get_absolute_url()}?{page}#left-out")


@requires(Role.EXPERT)
def remarks_file(request: HttpRequest, pk: int) -> FileResponse:
    remarks = get_object_or_404(Import, pk=pk).remarks.all()
    return _csv(remarks, ["kind", "file", "row", "reason"], f"import-{pk}-left-out.csv")


@requires(Role.EXPERT)
def changes_file(request: HttpRequest, pk: int) -> FileResponse:
    changes = get_object_or_404(Import, pk=pk).changes.all()
    header = ["file", "row", "code", "field", "before", "after"]
    return _csv(changes, header, f"import-{pk}-changes.csv")


def _csv(rows: QuerySet[Any], header: list[str], name: str) -> FileResponse:
    file = BytesIO()
    write_table(file, "csv", header, rows.values_list(*header), for_excel=True)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


@requires(Role.EXPERT)
def watched_files(request: HttpRequest) -> HttpResponse:
    files, folder = WatchedFile.objects.select_related("batch"), settings.WATCHED_FOLDER
    if only_refused := request.GET.get("outcome") == WatchedFile.Outcome.REFUSED:
        files = files.filter(outcome=WatchedFile.Outcome.REFUSED)
    context = {
        "folder": folder,
        "is_missing": folder and not Path(folder).is_dir(),
        "only_refused": only_refused,
        "page": Paginator(files.defer("batch__extracts"), 50).get_page(request.GET.get("page")),
    }
    return render(request, "transfer/watched.html", context)


@requires(Role.EXPERT)
def column_list(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        name, into = request.POST.get("name", ""), request.POST.get("into", "")
        messages.success(request, turn_column(name=name, into=into, by=user_of(request)))
        return redirect("transfer:columns")
    return render(request, "transfer/columns.html", {"columns": columns()})


@requires(Role.EXPERT)
@require_POST
def load_demo(request: HttpRequest) -> HttpResponse:
    job = wait_for(services.load_demo(by=user_of(request)), MOMENT)
    return redirect("transfer:import", job.arguments["import_id"])


@signed_in
def export(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        asked = cleaned(ExportForm(request.POST))
        wait_for(services.export(form=asked.pop("format"), by=user_of(request), **asked), MOMENT)
        return redirect("transfer:export")
    own = exports().filter(by=user_of(request))
    context = {
        "rows": exported_share_classes().count(),
        "levels": range(1, deepest_level()),
        "styles": name_styles(),
        "jobs": own.filter(created_at__gt=timezone.now() - KEPT_FOR)[:5],
    }
    return render(request, "transfer/export.html", context)


@requires(Role.MANAGER)
def download(request: HttpRequest, pk: int) -> FileResponse:
    return export_file(get_object_or_404(exports(), pk=pk), user_of(request))


@requires(Role.EXPERT)
def make_batch(request: HttpRequest, pk: int) -> HttpResponse:
    imported = get_object_or_404(imports(), pk=pk)
    return new_batch_page(request, funds_in(imported), f"in {imported}", Path(imported.name).stem)
