from typing import Any

from django import forms

from augment.flags import Flag
from augment.methods import Method
from augment.plan import PARAPHRASES_PER_FUND
from kiidweb.augments.models import METHODS, SUMMARIES, SampleStatus
from kiidweb.augments.selectors.plans import MOST_BUDGET, MOST_SAMPLES, MOST_SEED, BatchRequest
from kiidweb.augments.services.decisions import LONGEST_EDIT
from kiidweb.core.forms import LARGEST_ID, cleaned
from kiidweb.providers.models import MOST_TOKENS
from kiidweb.taxonomy.models import Taxonomy


class PlanForm(forms.Form):
    DEFAULTS = {"method": Method.SWAP, "budget": PARAPHRASES_PER_FUND, "seed": 0}

    method = forms.TypedChoiceField(
        choices=[
            (key, f"{name}: {SUMMARIES[key]}" if key in SUMMARIES else name)
            for key, name in METHODS
        ],
        coerce=Method,
    )
    budget = forms.IntegerField(label="Rewordings per fund", min_value=1, max_value=MOST_BUDGET)
    seed = forms.IntegerField(label="Random seed", min_value=0, max_value=MOST_SEED)

    def proposal(self, taxonomy: Taxonomy) -> BatchRequest:
        return BatchRequest(taxonomy, **cleaned(self))


class CapForm(forms.Form):
    token_cap = forms.IntegerField(
        label="Most tokens to spend", min_value=1, max_value=MOST_TOKENS, required=False
    )


class SampleFilter(forms.Form):
    UNUSED = "unused"

    status = forms.ChoiceField(
        choices=[("", "Any"), *SampleStatus.choices, (UNUSED, "Approved, but unused")],
        required=False,
    )
    flag = forms.ChoiceField(
        label="Flags",
        choices=[("", "With or without"), ("any", "Flagged"), ("none", "Unflagged")]
        + [(flag.value, flag.label) for flag in Flag],
        required=False,
    )
    category = forms.ChoiceField(label="Class", required=False)
    after = forms.IntegerField(min_value=0, max_value=LARGEST_ID, required=False)

    def __init__(self, data: Any, classes: list[tuple[str, str]]) -> None:
        super().__init__(data)
        self.fields["category"].choices = [("", "All"), *classes]  # type: ignore[attr-defined]


class SampleDecisionForm(forms.Form):
    status = forms.TypedChoiceField(choices=SampleStatus, coerce=SampleStatus)
    seen_revision = forms.IntegerField()
    text = forms.CharField(max_length=LONGEST_EDIT, required=False)

    def clean_text(self) -> str:
        if "text" in self.data and not self.cleaned_data["text"]:
            raise forms.ValidationError(
                "A sample's text cannot be empty. Reject the sample instead."
            )
        return self.cleaned_data["text"]


class SelectionForm(forms.Form):
    status = forms.TypedChoiceField(choices=SampleStatus, coerce=SampleStatus)
    samples = forms.RegexField(
        r"^[0-9]{1,18}( [0-9]{1,18})*$",
        max_length=10 * MOST_SAMPLES,
        error_messages={"required": "Draw around some samples on the map first."},
    )

    def clean_samples(self) -> list[int]:
        return [int(sample_id) for sample_id in self.cleaned_data["samples"].split()]
