"""The values that a person may give the facts of a key information document."""

from django import forms

from kiidweb.readers.pdf.equity import HIGHEST
from kiidweb.readers.sheets.identifiers import valid_isin
from kiidweb.readers.sheets.records import LONGEST_NAME


def _percent(label: str) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=-HIGHEST, max_value=HIGHEST, required=False)


def _yes_or_no() -> forms.ChoiceField:
    return forms.ChoiceField(
        choices=[(each, each) for each in ("", "yes", "no")],
        required=False,
        error_messages={"invalid_choice": "Give yes or no."},
    )


def _check_isin(text: str) -> None:
    if valid_isin(text) != text:
        raise forms.ValidationError("Give a valid ISIN, in capitals.")


class FactsForm(forms.Form):
    """Each field is named for its attribute."""

    date = forms.DateField(
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
        error_messages={"invalid": "Give a date such as 2026-12-31."},
    )
    risk = forms.IntegerField(
        min_value=1,
        max_value=7,
        required=False,
        error_messages=dict.fromkeys(
            ["invalid", "min_value", "max_value"], "Give a whole number from 1 to 7."
        ),
    )
    holding_years = forms.FloatField(
        label="Holding period (years)", min_value=0, max_value=100, required=False
    )
    ongoing_costs = forms.FloatField(
        label="Ongoing costs (% a year)", min_value=0, max_value=100, required=False
    )
    sfdr = forms.ChoiceField(
        label="SFDR article",
        choices=[(each, each) for each in ("", "6", "8", "9")],
        required=False,
        error_messages={"invalid_choice": "Give the article: 6, 8 or 9."},
    )
    currency = forms.RegexField(
        "^[A-Za-z]{3}$",
        required=False,
        strip=True,
        error_messages={"invalid": "Give a code such as EUR."},
    )
    equity_min = _percent("Minimum in equities (%)")
    equity_max = _percent("Maximum in equities (%)")
    share_class = forms.CharField(max_length=LONGEST_NAME, required=False)
    hedged = _yes_or_no()
    feeder = _yes_or_no()
    master_isin = forms.CharField(label="Master's ISIN", required=False, validators=[_check_isin])
    benchmark = forms.CharField(max_length=LONGEST_NAME, required=False)
    benchmark_index = forms.CharField(label="Index", max_length=LONGEST_NAME, required=False)
    stated_class = forms.CharField(
        label="Stated classification", max_length=LONGEST_NAME, required=False
    )


def fault_in(fact: str, value: str) -> str:
    """What is wrong with a value of a fact, as a sentence. Blank if nothing is."""
    try:
        FactsForm.base_fields[fact].clean(value)
    except forms.ValidationError as error:
        return error.messages[0]
    return ""


def fact_text(value: object) -> str:
    """A fact as its attribute holds it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
