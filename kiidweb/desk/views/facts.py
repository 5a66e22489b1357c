"""The form in which a fund's facts are corrected without leaving the desk."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role, User
from kiidweb.core.errors import Refused
from kiidweb.core.forms import posted
from kiidweb.corpus.models import Correction, Fund
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.desk.forms import CorrectFactsForm
from kiidweb.desk.selectors.facts import facts_of
from kiidweb.desk.services.facts import record_corrections


@requires(Role.ANALYST)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    """Saves all the changed facts, or saves none and shows the form's errors.

    It answers with the token that undoes the save.
    """
    fund, user = get_object_or_404(Fund.objects, pk=pk), user_of(request)
    form = CorrectFactsForm(posted(request), facts=facts_of(fund))
    if form.is_valid():
        with transaction.atomic():
            corrections = _save(form, fund, user)
            if not form.errors:
                action = record_corrections(fund=fund, corrections=corrections, by=user)
                return JsonResponse({"token": action.token}, status=201)
            transaction.set_rollback(True)
    return render(request, "desk/facts.html", {"fund": fund, "form": form})


def _save(form: CorrectFactsForm, fund: Fund, by: User) -> list[Correction]:
    """Save each changed fact. A value that is refused becomes an error of its field."""
    corrections = []
    for field, fact in form.changed_facts().items():
        name, text = fact.attribute.name, form.cleaned_data[field]
        try:
            saved = correct_attribute(fund=fund, name=name, text=text, code=fact.share_class, by=by)
            corrections.append(saved)
        except Refused as refusal:
            form.add_error(field, str(refusal))
    return corrections
