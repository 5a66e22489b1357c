from datetime import UTC, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import QueryDict

from kiidweb.core.forms import LARGEST_ID, cleaned
from kiidweb.corpus.models import Fund, HouseChange
from kiidweb.corpus.services.labels import Decision
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.readers.sheets.limits import CELL_CHARACTERS, LONGEST_HEADING
from kiidweb.readers.sheets.records import LONGEST_ID, LONGEST_NAME
from kiidweb.review.models import MAX_COMMENT_LENGTH
from kiidweb.taxonomy.classes import MAX_LEVELS, joined
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

PLAUSIBLE_TIME = [
    MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC)),
    MaxValueValidator(datetime(3000, 1, 1, tzinfo=UTC)),
]


class PageForm(forms.Form):
    page = forms.IntegerField(min_value=1, max_value=1_000_000, required=False)
    level = forms.IntegerField(min_value=1, max_value=MAX_LEVELS, required=False)


class LabelForm(forms.Form):
    """One taxonomy's row on a fund's page. `shown` is the answer that the form opened with."""

    answer = forms.CharField(required=False)
    classes = forms.Field(widget=forms.MultipleHiddenInput, required=False)
    shown = forms.CharField(required=False)
    confirm = forms.BooleanField(required=False)
    revision = forms.IntegerField(min_value=0, max_value=LARGEST_ID, required=False)

    def decision(self, fund: Fund, taxonomy: Taxonomy, reason: str) -> Decision | None:
        """Return the decision to save, or None if the row was neither changed nor confirmed."""
        row = cleaned(self)
        answer = joined(row["classes"]) if row["classes"] else row["answer"]
        if row["revision"] is None or (answer == row["shown"] and not row["confirm"]):
            return None
        return Decision(fund.pk, taxonomy.pk, answer, row["revision"], reason=reason)


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=MAX_COMMENT_LENGTH, required=False)


class FundCorrectionForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    house = forms.CharField(max_length=LONGEST_NAME, required=False)
    text = forms.CharField(max_length=CELL_CHARACTERS, widget=forms.Textarea({"rows": 26}))
    seen_document = forms.IntegerField(widget=forms.HiddenInput, required=False)
    seen_name = forms.CharField(widget=forms.HiddenInput, required=False, empty_value=None)
    seen_house = forms.CharField(widget=forms.HiddenInput, required=False)

    def clean_seen_house(self) -> str | None:
        """Tell a house that was blank from a form that did not send `seen_house` at all."""
        return self.cleaned_data["seen_house"] if "seen_house" in self.data else None


class AttributeForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_HEADING)
    text = forms.CharField(max_length=CELL_CHARACTERS, required=False)
    code = forms.CharField(max_length=LONGEST_ID, required=False)


class HouseChangeForm(forms.Form):
    kind = forms.ChoiceField(choices=HouseChange.Kind.choices)
    house = forms.CharField(max_length=LONGEST_NAME)
    other = forms.CharField(max_length=LONGEST_NAME, required=False)


class BulkEditForm(forms.Form):
    """`answer` is like "3:equity", or "3+:water" or "3-:water" to add or remove one class.

    The number is the taxonomy's id, and the class is given by its key.
    """

    answer = forms.RegexField(
        r"^\d{1,9}[+-]?:", label="Label", error_messages={"required": "Choose the label to give."}
    )
    scope = forms.ChoiceField(choices=[("selection", "selection"), ("filter", "filter")])
    funds = forms.Field(widget=forms.MultipleHiddenInput, required=False)
    query = forms.CharField(required=False)

    def clean_answer(self) -> tuple[Taxonomy, str, str]:
        before, _, category = self.cleaned_data["answer"].partition(":")
        pk = before.rstrip("+-")
        taxonomy = live_taxonomies().filter(pk=pk).first()
        if taxonomy is None:
            raise forms.ValidationError("That taxonomy has been archived or removed.")
        return taxonomy, category, before.removeprefix(pk)

    def clean_funds(self) -> QuerySet[Fund]:
        pk = forms.IntegerField(min_value=1, max_value=LARGEST_ID)
        return Fund.objects.filter(pk__in=[pk.clean(given) for given in self.cleaned_data["funds"]])

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("scope") == "selection" and not self.cleaned_data.get("funds"):
            raise forms.ValidationError(
                "Tick the funds to label, or choose every fund that matches the filter."
            )
        return self.cleaned_data


class ConfirmedBulkEditForm(BulkEditForm):
    reason = forms.CharField(max_length=MAX_COMMENT_LENGTH, required=False)
    seen_count = forms.IntegerField()
    seen_at = forms.DateTimeField(validators=PLAUSIBLE_TIME)


class ClosureForm(forms.Form):
    codes = forms.MultipleChoiceField(label="Share classes", widget=forms.CheckboxSelectMultiple)
    on = forms.DateField(label="Closed on", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    into = forms.CharField(
        label="Merged into",
        max_length=LONGEST_ID,
        required=False,
        help_text="The successor's id or ISIN. Leave it blank if there is no successor.",
    )
    why = forms.CharField(label="Reason", max_length=MAX_REASON_LENGTH, required=False)

    def __init__(self, data: QueryDict | None, fund: Fund, initial: dict[str, object]) -> None:
        live = {s.code: f"{s.code} {s.name}" for s in fund.share_classes.all() if s.is_live}
        super().__init__(data, initial=initial | {"codes": list(live)})
        self.fields["codes"].choices = live  # type: ignore[attr-defined]
