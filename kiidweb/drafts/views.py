from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import cleaned, posted
from kiidweb.drafts import downloads, selectors, services
from kiidweb.drafts.forms import AdditionForm, DateForm, DraftForm, NoticeForm
from kiidweb.drafts.impact import Impact
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.workshop.forms import action_in


@requires(Role.MANAGER, to_change=Role.EXPERT)
def draft_list(request: HttpRequest) -> HttpResponse:
    form = DraftForm(posted(request))
    if form.is_valid():
        try:
            return redirect(services.create_draft(by=user_of(request), **form.cleaned_data))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    drafts = [
        (draft, draft.is_due and selectors.obstacle(draft))
        for draft in MethodologyDraft.objects.all()
    ]
    return render(request, "drafts/list.html", {"drafts": drafts, "form": form})


@requires(Role.MANAGER)
def draft_page(request: HttpRequest, pk: int) -> HttpResponse:
    draft = _draft(pk)
    obstacle = "" if draft.applied_at else selectors.obstacle(draft)
    context = {
        "draft": draft,
        "edits": draft.edits.select_related("by"),
        "obstacle": obstacle,
        "impact": None if draft.applied_at or obstacle else Impact(draft),
        "form": DateForm(initial={"effective_on": draft.effective_on}),
        "editable": user_of(request).is_expert and not draft.applied_at,
    }
    return render(request, "drafts/draft.html", context)


@requires(Role.EXPERT)
@require_POST
def add(request: HttpRequest) -> HttpResponse:
    """Add a previewed edit or file to a draft. It takes the same form as applying it would."""
    given, by = cleaned(AdditionForm(request.POST)), user_of(request)
    draft, why = given["draft"], given["why"]
    if content := request.POST.get("content"):
        services.add_file(draft=draft, content=content.encode(), by=by, why=why)
    else:
        action = action_in(request.POST)
        services.add_action(draft=draft, taxonomy=given["taxonomy"], action=action, by=by, why=why)
    messages.success(request, "Added to the draft. Today's methodology has not changed.")
    return HttpResponseClientRedirect(draft.get_absolute_url())


@requires(Role.EXPERT)
@require_POST
def remove_edit(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    services.remove_edit(draft=(draft := _draft(pk)), number=number)
    return redirect(draft)


@requires(Role.EXPERT)
@require_POST
def set_date(request: HttpRequest, pk: int) -> HttpResponse:
    services.set_date(draft=(draft := _draft(pk)), **cleaned(DateForm(request.POST)))
    return redirect(draft)


@requires(Role.EXPERT)
@require_POST
def apply(request: HttpRequest, pk: int) -> HttpResponse:
    services.apply_draft(draft=(draft := _draft(pk)), by=user_of(request))
    return redirect(draft)


@requires(Role.EXPERT)
@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    services.undo_draft(draft=(draft := _draft(pk)), by=user_of(request))
    messages.success(request, "Undone. It is a draft again, and has no date.")
    return redirect(draft)


@requires(Role.EXPERT)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_draft(draft=_draft(pk))
    return redirect("drafts:list")


@requires(Role.MANAGER)
def notice(request: HttpRequest, pk: int) -> FileResponse:
    draft, asked = _draft(pk), cleaned(NoticeForm(request.GET))
    return downloads.notice_file(
        draft, client=asked["client"], form=asked["format"], user=user_of(request)
    )


def _draft(pk: int) -> MethodologyDraft:
    return get_object_or_404(MethodologyDraft, pk=pk)
