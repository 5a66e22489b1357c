"""What the dashboards read from a URL or a posted form."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from classifier.constants import Fold
from classifier.held_out import LENGTH_BANDS
from kiidweb.core.forms import LARGEST_ID
from kiidweb.dashboards.selectors.deciders import DECIDERS
from kiidweb.dashboards.selectors.pairings import OUTCOMES
from kiidweb.dashboards.selectors.tables import MATRIX_VIEWS
from kiidweb.runs.models import Fit, Run
from kiidweb.taxonomy.classes import MAX_LEVELS
from kiidweb.taxonomy.selectors import live_taxonomies, visible_taxonomies

FINISHED_RUNS = Run.objects.exclude(finished_at=None)
FOLDS = [(fold.value, fold.value.capitalize()) for fold in Fold]
ANY = ("", "Any")
PLAUSIBLE_DAY = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]


class ScopeForm(forms.Form):
    """With no `fit`, a page shows the active model. With no `taxonomy`, the first."""

    taxonomy = forms.ModelChoiceField(visible_taxonomies(), required=False)
    fit = forms.ModelChoiceField(Fit.objects.select_related("run", "taxonomy"), required=False)
    language = forms.RegexField(r"^[a-z]{2,3}\Z", required=False)

    def clean(self) -> dict[str, Any]:
        scope = self.cleaned_data
        if fit := scope.get("fit"):
            scope["taxonomy"] = fit.taxonomy
        scope["taxonomy"] = scope.get("taxonomy") or live_taxonomies().first()
        return scope


class QualityForm(ScopeForm):
    matrix = forms.ChoiceField(choices=MATRIX_VIEWS.items(), required=False)
    level = forms.IntegerField(min_value=1, max_value=MAX_LEVELS, required=False)


class AnswersForm(ScopeForm):
    month = forms.DateField(input_formats=["%Y-%m"], validators=PLAUSIBLE_DAY, required=False)
    source = forms.ChoiceField(choices=DECIDERS.items(), required=False)


class DecisionsForm(ScopeForm):
    day = forms.DateField(validators=PLAUSIBLE_DAY)
    overruled = forms.BooleanField(required=False)

    def clean(self) -> dict[str, Any]:
        """Unlike in ScopeForm, a blank taxonomy stays blank and means all of them."""
        return self.cleaned_data


class FiltersForm(forms.Form):
    truth = forms.CharField(label="Label", required=False, widget=forms.Select)
    predicted = forms.CharField(label="Model says", required=False, widget=forms.Select)
    involving = forms.CharField(label="Label or model", required=False, widget=forms.Select)
    house = forms.CharField(required=False, max_length=300, widget=forms.SearchInput)
    length = forms.TypedChoiceField(
        choices=[ANY, *enumerate(LENGTH_BANDS)], coerce=int, empty_value=None, required=False
    )
    above = forms.IntegerField(
        label="Confidence over %", min_value=0, max_value=100, required=False
    )
    up_to = forms.IntegerField(label="Up to %", min_value=0, max_value=100, required=False)
    fold = forms.ChoiceField(label="Funds", choices=[("", "All but test"), *FOLDS], required=False)

    def __init__(self, data: Any, names: Mapping[str, str]) -> None:
        super().__init__(data)
        for name in ("truth", "predicted", "involving"):
            self.fields[name].widget.choices = [ANY, *names.items()]
        if not data.get("involving"):  # Only the link from an F1 score uses this filter.
            del self.fields["involving"]


class VerdictForm(forms.Form):
    """`truth` and `predicted` are the class keys that the fund's card showed."""

    taxonomy = forms.ModelChoiceField(live_taxonomies())
    verdict = forms.ChoiceField(choices=[(name, name) for name in ("confirm", "correct", "undo")])
    revision = forms.IntegerField(min_value=0, max_value=LARGEST_ID)
    category = forms.CharField(required=False)
    truth = forms.CharField()
    predicted = forms.CharField()


class ComparisonForm(forms.Form):
    baseline = forms.ModelChoiceField(FINISHED_RUNS, required=False)
    candidate = forms.ModelChoiceField(FINISHED_RUNS, required=False)
    taxonomy = forms.ModelChoiceField(visible_taxonomies(), required=False)
    fold = forms.TypedChoiceField(choices=FOLDS, coerce=Fold, empty_value=Fold.TEST, required=False)
    outcome = forms.ChoiceField(choices=[(name, name) for name in OUTCOMES], required=False)
