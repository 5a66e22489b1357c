from django import forms

from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.terms.services.glossary import MAX_DEFINITION_LENGTH

RECIPE_CHOICES = (
    ("blend", "Blend: the most accurate, and trains in seconds"),
    ("siamese", "Siamese: trains in about a minute"),
    ("siamese-definitions", "Siamese with definitions"),
    ("siamese-markers", "Siamese, marking a concept’s name where the term contains it"),
    ("published", "Siamese as published: needs a GPU, or many hours"),
    ("published-definitions", "As published, with definitions"),
    ("published-markers", "As published, marking a concept’s name where the term contains it"),
)


class GlossaryQuery(forms.Form):
    """The glossary page's query: the term to show on the card, and the table's filters."""

    term = forms.CharField(required=False, max_length=MAX_NAME_LENGTH)
    job = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_ID)
    after = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_ID)
    q = forms.CharField(required=False, max_length=MAX_NAME_LENGTH, label="Search")
    concept = forms.CharField(required=False, max_length=MAX_NAME_LENGTH)


class NewTermForm(forms.Form):
    term = forms.CharField(max_length=MAX_NAME_LENGTH)
    concept = forms.CharField(required=False, max_length=MAX_NAME_LENGTH)


class DecisionForm(forms.Form):
    term = forms.CharField(max_length=MAX_NAME_LENGTH)
    concept = forms.CharField(error_messages={"required": "Pick a concept first."})
    revision = forms.IntegerField(min_value=0)


class ConceptForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    definition = forms.CharField(required=False, max_length=MAX_DEFINITION_LENGTH)


class ImportForm(forms.Form):
    file = forms.FileField(
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.jsonl"}),
        help_text="CSV, xlsx or JSON Lines, with the columns “term” and “concept” (or “label”). "
        "A term with no concept waits for review.",
    )


class TrainingForm(forms.Form):
    recipe = forms.ChoiceField(choices=RECIPE_CHOICES)
