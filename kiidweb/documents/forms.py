import re
from collections.abc import Mapping
from typing import Any

from django import forms

from kiidweb.core.errors import Refused
from kiidweb.corpus.facts import FactsForm, fact_text
from kiidweb.documents.services.queue import Completion, as_found
from kiidweb.readers.pdf.results import FACTS, DocumentType
from kiidweb.readers.sheets.identifiers import valid_isin
from kiidweb.readers.sheets.limits import CELL_CHARACTERS
from kiidweb.readers.sheets.records import LONGEST_NAME
from kiidweb.transfer.models import QueuedDocument


class CompletionForm(FactsForm):
    """The values of a queued document. The page, the API and the command all validate with it."""

    name = forms.CharField(max_length=LONGEST_NAME)
    house = forms.CharField(max_length=LONGEST_NAME, required=False)
    isins = forms.CharField(
        label="ISINs", required=False, help_text="Separate several ISINs with spaces."
    )
    policy = forms.CharField(max_length=CELL_CHARACTERS, widget=forms.Textarea({"rows": 12}))
    document_type = forms.ChoiceField(
        label="Type", choices=[(t.value, t.value) for t in DocumentType]
    )

    field_order = ("name", "house", "isins", "policy", "document_type")

    def clean_isins(self) -> list[str]:
        given = re.findall(r"[^\s,;]+", self.cleaned_data["isins"])
        if wrong := [each for each in given if not valid_isin(each)]:
            raise forms.ValidationError(
                "“%(code)s” is not a valid ISIN.", params={"code": wrong[0]}
            )
        return list(dict.fromkeys(map(valid_isin, given)))

    @property
    def completion(self) -> Completion:
        given = self.cleaned_data | {"currency": self.cleaned_data["currency"].upper()}
        facts = {name: fact_text(given[name]) for name in ("document_type", *FACTS)}
        return Completion(given["name"], given["house"], given["isins"], given["policy"], facts)


def initial_of(queued: QueuedDocument) -> dict[str, Any]:
    found = as_found(queued)
    about = {"name": found.name, "house": found.house, "isins": " ".join(found.isins)}
    return about | {"policy": found.policy} | found.facts


def completion_of(queued: QueuedDocument, given: Mapping[str, Any]) -> Completion:
    """Return what was read from the PDF, overridden by the given values."""
    form = CompletionForm(initial_of(queued) | dict(given))
    if not form.is_valid():
        raise Refused(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.completion
