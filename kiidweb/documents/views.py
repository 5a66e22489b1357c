import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.corpus.selectors.originals import read_original, render_original, text_layer
from kiidweb.documents import selectors
from kiidweb.documents.choices import choices_for
from kiidweb.documents.forms import CompletionForm, initial_of
from kiidweb.documents.services import order, queue, rereading
from kiidweb.jobs.services import wait_for
from kiidweb.readers.pdf.files import page_count
from kiidweb.transfer.models import QueuedDocument

PAGE_SIZE = 50
PAGES_SHOWN = 3
SAVED_SHOWN = 10
UNDO_SECONDS = 3


@requires(Role.ANALYST)
def documents(request: HttpRequest) -> HttpResponse:
    waiting = QueuedDocument.objects.waiting()
    context = {
        "page": Paginator(waiting, PAGE_SIZE).get_page(request.GET.get("page")),
        "saved": selectors.recently_saved()[:SAVED_SHOWN],
        "languages": " ".join(language_order()),
        "has_pdfs": selectors.stored_pdfs().exists(),
        "out_of_order": selectors.funds_out_of_order().count(),
    }
    return render(request, "documents/documents.html", context)


@requires(Role.ANALYST)
def queued(request: HttpRequest, pk: int) -> HttpResponse:
    document = _queued(pk)
    if document.settled and request.method == "GET":
        messages.info(request, f"“{document}” has left the queue.")
        return redirect(document.fund or "documents:documents")
    form = CompletionForm(request.POST or None, initial=initial_of(document))
    owner = None
    if form.is_valid():
        try:
            # A confirmation holds only for the ISINs that it was asked about.
            confirmed = request.POST.get("confirmed") == " ".join(form.completion.isins)
            fund = queue.complete(
                queued=document, given=form.completion, by=user_of(request), confirmed=confirmed
            )
            return _on_to_the_next(request, f"Saved “{fund}”.")
        except queue.IsinOfAnotherFund as question:
            owner = question.fund
        except Refused as refusal:
            form.add_error(None, str(refusal))
    count = page_count(read_original(document.original))
    asked = request.GET.get("page", "")
    first = min(max(int(asked) if asked.isdecimal() else document.page, 1), count)
    numbers = range(first, min(first + PAGES_SHOWN, count + 1))
    context = {
        "document": document,
        "form": form,
        "owner": owner,
        "fund": selectors.imported_fund(document),
        "candidates": selectors.candidates(document),
        "choices": choices_for(document),
        "pages": [(number, text_layer(document.original, number)) for number in numbers],
        "count": count,
        "earlier": max(first - PAGES_SHOWN, 1) if first > 1 else None,
        "later": numbers.stop if numbers.stop <= count else None,
    }
    return render(request, "documents/queued.html", context)


@requires(Role.ANALYST)
@cache_control(private=True, max_age=3600)
def page_image(request: HttpRequest, pk: int, page: int) -> HttpResponse:
    return HttpResponse(render_original(_queued(pk).original, page), content_type="image/png")


@requires(Role.ANALYST)
@require_POST
def match(request: HttpRequest, pk: int, fund_id: int) -> HttpResponse:
    fund = get_object_or_404(published_funds(), pk=fund_id)
    queue.match(queued=_queued(pk), fund=fund, by=user_of(request))
    return _on_to_the_next(request, f"Added the prospectus to “{fund}”.")


@requires(Role.ANALYST)
@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    queue.dismiss(queued=(document := _queued(pk)), by=user_of(request))
    return _on_to_the_next(request, f"Took “{document}” off the queue.")


@requires(Role.ANALYST)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    document = _queued(pk)
    job = wait_for(queue.undo(queued=document, by=user_of(request)), UNDO_SECONDS)
    if job.error:
        raise Refused(job.error)
    if not job.is_finished:
        messages.info(request, f"“{document}” will be back in the queue in a moment.")
        return redirect("documents:documents")
    messages.success(request, f"“{document}” is back in the queue.")
    assert document.completion
    for remark in document.completion.remarks.all():
        messages.warning(request, remark.reason)
    return redirect("documents:queued", pk)


@requires(Role.EXPERT)
@require_POST
def reread(request: HttpRequest, fund_id: int | None = None) -> HttpResponse:
    fund = get_object_or_404(published_funds(), pk=fund_id) if fund_id else None
    job = rereading.preview_rereading(by=user_of(request), fund=fund)
    return redirect("documents:rereading", job.pk)


@requires(Role.EXPERT)
def rereading_preview(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(selectors.rereadings(), pk=pk)
    if request.method == "POST":
        chosen = {int(each) for each in request.POST.getlist("fund") if each.isdecimal()}
        batch = rereading.apply_rereading(
            job=job, by=user_of(request), fund_ids=None if "all" in request.POST else chosen
        )
        messages.success(request, f"Funds corrected: {rereading.corrected_funds(batch):,}.")
        return redirect(batch or "documents:documents")
    funds = Paginator((job.result or {}).get("funds", []), 4 * PAGE_SIZE)
    context = {"job": job, "page": funds.get_page(request.GET.get("page"))}
    return render(request, "documents/rereading.html", context)


@requires(Role.EXPERT)
@require_POST
def languages(request: HttpRequest) -> HttpResponse:
    given = re.findall(r"[^\s,;]+", request.POST.get("languages", ""))
    order.set_language_order(languages=given, by=user_of(request))
    messages.success(request, "Saved. Funds with texts in several languages are being updated.")
    return redirect("documents:documents")


@requires(Role.EXPERT)
@require_POST
def choose(request: HttpRequest) -> HttpResponse:
    order.follow_order(by=user_of(request))
    messages.success(request, "These funds will use their KID or KIID in a moment.")
    return redirect("documents:documents")


def _queued(pk: int) -> QueuedDocument:
    return get_object_or_404(QueuedDocument.objects.imported(), pk=pk)


def _on_to_the_next(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    following = QueuedDocument.objects.waiting().first()
    return (
        redirect("documents:queued", following.pk) if following else redirect("documents:documents")
    )
