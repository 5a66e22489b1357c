from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import posted
from kiidweb.corpus.models import Release
from kiidweb.releases.forms import SigningForm, named_funds
from kiidweb.releases.selectors.corrections import changed_since
from kiidweb.releases.services.releases import correction_of, request_release
from kiidweb.review.services.sightings import note_seen

MOST_OFFERED = 200


@requires(Role.EXPERT)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    """Let an expert choose funds, then show what changes for which clients, ready to sign."""
    old, only = get_object_or_404(Release.objects, pk=pk), named_funds(request.GET)
    form = SigningForm(posted(request), initial={"name": f"{old} corrected"})
    try:
        correction = correction_of(old, only) if only else None
        if correction:
            correction.check()
    except Refused as refusal:
        messages.error(request, str(refusal))
        correction = None
    if correction is None:
        offered = changed_since(old, MOST_OFFERED)
        note_seen(user=user_of(request), fund_ids={own[0].row.fund for own in offered.values()})
        context = {"release": old, "offered": offered, "only": only, "most": MOST_OFFERED}
        return render(request, "releases/correct.html", context)
    if form.is_valid():
        try:
            request_release(by=user_of(request), supersedes=old, only=only, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(
                request, "Signed. The release is listed here as soon as it has been saved."
            )
            return redirect("releases:list")
    changes = correction.changes()
    note_seen(user=user_of(request), fund_ids={cell.row.fund for cell in changes})
    clients = correction.changes_by_client()
    context = {"release": old, "changes": changes, "clients": clients, "form": form}
    return render(request, "releases/sign_correction.html", context)
