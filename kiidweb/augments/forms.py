from typing import Any
from urllib.parse import urlsplit

from django import forms

from augment.flags import Flag
from augment.plan import PARAPHRASES_PER_FUND
from augment.samples import Method
from kiidweb.augments.models import METHODS, MOST_TOKENS, Providers, Status
from kiidweb.augments.selectors.plans import MOST_BUDGET, MOST_SAMPLES, MOST_SEED, Proposal
from kiidweb.augments.services.decisions import LONGEST_EDIT
from kiidweb.core.forms import LARGEST_ID, cleaned
from kiidweb.taxonomy.models import Taxonomy


class PlanForm(forms.Form):
    DEFAULTS = {"method": Method.STA_AEDA, "budget": PARAPHRASES_PER_FUND, "seed": 0}

    method = forms.TypedChoiceField(choices=METHODS, coerce=Method)
    budget = forms.IntegerField(label="Paraphrases per fund", min_value=1, max_value=MOST_BUDGET)
    seed = forms.IntegerField(min_value=0, max_value=MOST_SEED)

    def proposal(self, taxonomy: Taxonomy) -> Proposal:
        return Proposal(taxonomy, **cleaned(self))


class CapForm(forms.Form):
    token_cap = forms.IntegerField(
        label="Stop at this many tokens", min_value=1, max_value=MOST_TOKENS, required=False
    )


class SampleFilter(forms.Form):
    status = forms.ChoiceField(choices=[("", "Any"), *Status.choices], required=False)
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
    status = forms.TypedChoiceField(choices=Status, coerce=Status)
    seen_revision = forms.IntegerField()
    text = forms.CharField(max_length=LONGEST_EDIT, required=False)

    def clean_text(self) -> str:
        if "text" in self.data and not self.cleaned_data["text"]:
            raise forms.ValidationError("It cannot be empty. Reject the sample instead.")
        return self.cleaned_data["text"]


class SelectionForm(forms.Form):
    status = forms.TypedChoiceField(choices=Status, coerce=Status)
    samples = forms.RegexField(
        r"^[0-9]{1,18}( [0-9]{1,18})*$",
        max_length=10 * MOST_SAMPLES,
        error_messages={"required": "Draw around some samples first."},
    )

    def clean_samples(self) -> list[int]:
        return [int(sample_id) for sample_id in self.cleaned_data["samples"].split()]


class ProvidersForm(forms.ModelForm):
    class Meta:
        model = Providers
        fields = (
            *("llm_enabled", "llm_url", "llm_model", "timeout"),
            *("deepl_enabled", "deepl_url", "concurrency", "token_cap"),
        )

    def clean_llm_url(self) -> str:
        return _address(self.cleaned_data["llm_url"])

    def clean_deepl_url(self) -> str:
        return self.cleaned_data["deepl_url"] and _address(self.cleaned_data["deepl_url"])


def _address(url: str) -> str:
    """Django's own validator would refuse a bare host name, as in http://llm:8000."""
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or " " in url or not url.isprintable():
        raise forms.ValidationError("Give a whole address that starts with http:// or https://.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise forms.ValidationError("Leave out any key, password or query: this address is shown.")
    return url.rstrip("/")
