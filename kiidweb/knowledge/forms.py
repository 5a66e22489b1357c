from django import forms

from kiidweb.knowledge.models import MAX_PHRASE_LENGTH

MAX_TRIED_LENGTH = 2000


class PhraseForm(forms.Form):
    text = forms.CharField(label="Phrase", max_length=MAX_PHRASE_LENGTH)
    means = forms.CharField(max_length=1000, required=False)


class TrialForm(forms.Form):
    text = forms.CharField(max_length=MAX_TRIED_LENGTH, required=False)
