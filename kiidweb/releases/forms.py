from django import forms
from django.http import QueryDict

from kiidweb.core.errors import Refused
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.core.tables import FORMATS
from kiidweb.corpus.models import Cause, ClientProfile, Release
from kiidweb.releases.isin_lists import isins_in_text
from kiidweb.releases.models import Webhook
from kiidweb.releases.services.clients import class_languages
from kiidweb.taxonomy.selectors import live_taxonomies, visible_taxonomies

LONGEST_NOTE = 2000


class SigningForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    note = forms.CharField(max_length=LONGEST_NOTE, required=False)


class ReleaseForm(SigningForm):
    supersedes = forms.ModelChoiceField(
        Release.objects.filter(superseded_by=None),
        label="It replaces",
        required=False,
        empty_label="No earlier release",
        help_text=(
            "The new release will have every fund as it is today. To correct only some funds, "
            "open that release."
        ),
    )


def named_funds(query: QueryDict) -> list[str]:
    """Return the ids that were ticked or pasted, without repeats."""
    named = [*query.getlist("only"), *query.get("pasted", "").splitlines()]
    return list(dict.fromkeys(filter(None, map(str.strip, named))))


class FileForm(forms.Form):
    format = forms.ChoiceField(choices=[(form, form) for form in FORMATS])
    client = forms.ModelChoiceField(ClientProfile.every.all(), required=False)


class DifferenceForm(forms.Form):
    old = forms.ModelChoiceField(Release.objects.all(), label="From", empty_label=None)
    new = forms.ModelChoiceField(Release.objects.all(), label="To", empty_label=None)
    client = forms.ModelChoiceField(
        ClientProfile.every.defer("isins"), label="For", required=False, empty_label="Everything"
    )
    q = forms.CharField(label="ISIN, id or name", max_length=MAX_NAME_LENGTH, required=False)
    cause = forms.ChoiceField(choices=Cause.choices, required=False)


class ClientForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    isins = forms.CharField(
        label="ISINs",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="Paste a list, or rows from a sheet. A title and other columns are ignored.",
    )
    all_funds = forms.BooleanField(
        label="Send all funds instead, including those added later", required=False
    )
    taxonomies = forms.ModelMultipleChoiceField(
        live_taxonomies(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, the client gets every taxonomy, including those added later.",
    )
    style = forms.ChoiceField(label="Write classes as", choices=ClientProfile.Style.choices)
    language = forms.ChoiceField(
        label="Language of the names",
        required=False,
        choices=lambda: [
            ("", "Our own class names"),
            *((code, code) for code in class_languages()),
        ],
        help_text="A class with no code, or no name in that language, keeps our own name.",
    )

    def __init__(self, data: QueryDict | None, client: ClientProfile | None = None) -> None:
        initial = {}
        if client:
            funds = {"isins": "\n".join(client.isins), "all_funds": client.all_funds}
            initial = vars(client) | funds
        super().__init__(data, initial=initial | {"taxonomies": initial.get("taxonomy_ids")})
        # Keep offering a chosen taxonomy that was archived. Dropping it could empty the list, which
        # would mean "all taxonomies".
        chosen = visible_taxonomies().filter(pk__in=initial.get("taxonomy_ids", []))
        self.fields["taxonomies"].queryset |= chosen  # type: ignore[attr-defined]

    def clean_taxonomies(self) -> list[str]:
        return [taxonomy.name for taxonomy in self.cleaned_data["taxonomies"]]

    def clean_isins(self) -> list[str]:
        try:
            return isins_in_text(self.cleaned_data["isins"])
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None


class WebhookForm(forms.Form):
    url = forms.CharField(label="Address", max_length=500, widget=forms.URLInput({"size": 50}))
    events = forms.MultipleChoiceField(
        label="Call it when",
        choices=Webhook.Event.choices,
        initial=Webhook.Event.values,
        widget=forms.CheckboxSelectMultiple,
    )
