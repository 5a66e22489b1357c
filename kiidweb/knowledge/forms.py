from django import forms

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.knowledge.models import MAX_PHRASE_LENGTH

MAX_TRIED_LENGTH = 2000


class PhraseForm(forms.Form):
    text = forms.CharField(label="Phrase", max_length=MAX_PHRASE_LENGTH)
    means = forms.CharField(max_length=1000, required=False)


class TrialForm(forms.Form):
    text = forms.CharField(max_length=MAX_TRIED_LENGTH, required=False)


class ClassCorrectionForm(forms.Form):
    category = forms.CharField(label="Class", max_length=MAX_NAME_LENGTH)
    means = forms.CharField(max_length=MAX_PHRASE_LENGTH, required=False)


class CatchAllForm(forms.Form):
    category = forms.CharField(label="Class", max_length=MAX_NAME_LENGTH, required=False)
