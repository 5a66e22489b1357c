from datetime import date

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator

from kiidweb.core.forms import LARGEST_ID
from kiidweb.corpus.models import Fund
from kiidweb.review.models import MAX_COMMENT_LENGTH
from kiidweb.review.models.batches import LONGEST_BATCH_NAME
from kiidweb.review.selectors.batches import Stage, default_analysts, team
from kiidweb.review.services.approvals import MOST_AT_ONCE
from kiidweb.review.services.batches import Dealing
from kiidweb.taxonomy.selectors import live_taxonomies

PLAUSIBLE_DATE = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2200, 1, 1))]
LONGEST_AGE = 36_500


class DeskForm(forms.Form):
    queue = forms.SlugField(required=False)
    taxonomy = forms.ModelChoiceField(live_taxonomies(), required=False)
    fund = forms.ModelChoiceField(Fund.objects.all(), required=False)


class PromiseForm(forms.Form):
    precision = forms.FloatField(min_value=80, max_value=99.9)
    enabled = forms.BooleanField(required=False)


class ShareForm(forms.Form):
    share = forms.FloatField(min_value=0, max_value=100)


class SavedFilterForm(forms.Form):
    name = forms.CharField(max_length=100)
    query = forms.CharField(max_length=4000, required=False)


class DueForm(forms.Form):
    due = forms.DateField(
        label="Due on",
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        validators=PLAUSIBLE_DATE,
    )


class DealingForm(forms.Form):
    analysts = forms.ModelMultipleChoiceField(
        team(), label="Deal to", widget=forms.CheckboxSelectMultiple, initial=default_analysts
    )
    how = forms.TypedChoiceField(
        label="Deal",
        coerce=Dealing,
        choices=[
            (how.value, "evenly" if how is Dealing.EVENLY else f"by {how}") for how in Dealing
        ],
    )
    taxonomy = forms.ModelChoiceField(
        live_taxonomies(),
        label="Classes of",
        required=False,
        empty_label=None,
        help_text="Only for dealing by class.",
    )


class NamedBatchForm(DueForm):
    name = forms.CharField(label="Batch name", max_length=LONGEST_BATCH_NAME)


class BatchForm(NamedBatchForm, DealingForm):
    look_again = forms.BooleanField(
        label="Have someone confirm even the funds that have all their labels", required=False
    )
    field_order = ("name", "due", "look_again")


class BatchFundsForm(forms.Form):
    stage = forms.ChoiceField(
        choices=[(stage.value, stage.value) for stage in Stage], required=False
    )
    analyst = forms.IntegerField(
        min_value=0, max_value=LARGEST_ID, required=False, help_text="0 for nobody."
    )


class PolicyForm(forms.Form):
    approve_released = forms.BooleanField(required=False)
    approve_first_percent = forms.FloatField(
        label="First decisions", min_value=0, max_value=100, required=False
    )
    approve_all = forms.BooleanField(required=False)
    fresh_look_days = forms.IntegerField(
        label="Fresh look", min_value=1, max_value=LONGEST_AGE, required=False
    )


class ProposalsForm(forms.Form):
    """`proposals` are ids, with spaces between."""

    proposals = forms.RegexField(r"^\d{1,9}( \d{1,9})*$", max_length=10 * MOST_AT_ONCE)
    comment = forms.CharField(max_length=MAX_COMMENT_LENGTH, required=False)

    def clean_proposals(self) -> list[int]:
        return [int(pk) for pk in self.cleaned_data["proposals"].split()]


class ApprovalsForm(forms.Form):
    """`after` is the id of the fund that the approver has passed."""

    after = forms.IntegerField(min_value=0, max_value=LARGEST_ID, required=False)
