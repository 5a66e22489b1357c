from django import forms

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.core.tables import FORMATS
from kiidweb.corpus.models import ClientProfile
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.drafts.models import MethodologyDraft


class DateForm(forms.Form):
    effective_on = forms.DateField(
        label="Takes effect on",
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )


class DraftForm(DateForm):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    field_order = ["name"]


class AdditionForm(forms.Form):
    """The draft to add to. It is posted with an action's fields, or a rules file's content."""

    draft = forms.ModelChoiceField(MethodologyDraft.objects.all())
    taxonomy = forms.CharField(max_length=MAX_NAME_LENGTH, required=False)
    why = forms.CharField(max_length=MAX_REASON_LENGTH, required=False)


class NoticeForm(forms.Form):
    format = forms.ChoiceField(choices=[(form, form) for form in FORMATS])
    client = forms.ModelChoiceField(ClientProfile.objects.all(), required=False)
