from collections import defaultdict
from typing import Any

from django import forms
from django.http import QueryDict

from kiidweb.readers.sheets.decoding import CODE_PAGES
from kiidweb.readers.sheets.mapping import Mapping
from kiidweb.transfer.exports import MAX_VIEW_LENGTH
from kiidweb.transfer.models import Import

PARTS = {
    "": "Left out",
    "labels": "Taxonomy",
    "keep": "Attribute",
    "ids": "Id",
    "name": "Name",
    "ids name": "Id and name",
    "ids isin": "Id and ISIN",
    "company": "House",
    "text": "Policy",
    "excerpt": "Excerpt",
    "isin": "ISIN",
    "language": "Language",
    "split": "Split",
    "status": "Live or closed",
    "closed_on": "Closing date",
    "successor": "Successor",
}
SEVERAL = ("ids", "labels", "keep", "ignore")
SINGLE = (
    "name",
    "company",
    "text",
    "excerpt",
    "isin",
    "language",
    "split",
    "status",
    "closed_on",
    "successor",
)


class MappingForm(forms.Form):
    """Lets the user choose what each column holds, for all sheets with one set of headings."""

    def __init__(self, table: dict[str, Any], data: QueryDict | None, prefix: str) -> None:
        super().__init__(data, prefix=prefix)
        self.signature, self.file_names = table["signature"], table["files"]
        self.samples: dict[str, list[str]] = dict(table["columns"])
        self.shown = Mapping(**table["mapping"])
        for index, heading in enumerate(self.samples):
            self.fields[f"column{index}"] = forms.ChoiceField(
                label=heading, choices=PARTS, initial=_part_of(heading, self.shown), required=False
            )

    def columns(self) -> list[tuple[forms.BoundField, str, list[str]]]:
        """Return each column's field, the reason for its mapping, and its first values."""
        return [
            (field, self.shown.reasons.get(heading, ""), samples)
            for field, (heading, samples) in zip(self, self.samples.items(), strict=True)
        ]

    def clean(self) -> dict[str, Any]:
        headings = defaultdict(list)
        for name, heading in zip(self.fields, self.samples, strict=True):
            for part in self.cleaned_data.get(name, "").split() or ["ignore"]:
                headings[part].append(heading)
        for part in SINGLE:
            if len(headings[part]) > 1:
                chosen = " and ".join(f"“{heading}”" for heading in headings[part])
                raise forms.ValidationError(f"{chosen} are each set to {PARTS[part]}. Choose one.")
        parts: dict[str, Any] = {part: headings[part] for part in SEVERAL}
        parts |= {part: "".join(headings[part]) for part in SINGLE}
        return {"mapping": Mapping(**parts)}


def mapping_forms(batch: Import, data: QueryDict | None = None) -> list[MappingForm]:
    tables = enumerate(batch.layout.get("tables", ()))
    return [MappingForm(table, data, f"table{index}" if index else "") for index, table in tables]


class EncodingForm(forms.Form):
    """Lets the user choose an encoding. The form is empty if all the files are Unicode."""

    def __init__(self, batch: Import, data: QueryDict | None = None) -> None:
        super().__init__(data)
        if used := batch.layout.get("encoding") or batch.encoding:
            names = {name: f"{region} ({name})" for name, region in CODE_PAGES.items()}
            self.fields["encoding"] = forms.ChoiceField(
                choices={used: used} | names, initial=used, required=False
            )


def _part_of(heading: str, mapping: Mapping) -> str:
    if heading in (mapping.ids or ()):
        also = next((part for part in ("name", "isin") if getattr(mapping, part) == heading), "")
        return f"ids {also}".strip()
    if heading == mapping.text and mapping.text_kind == "excerpt":
        return "excerpt"
    listed = (part for part in ("labels", "keep") if heading in (getattr(mapping, part) or ()))
    return next(listed, "") or next((p for p in SINGLE if getattr(mapping, p) == heading), "")


class ExportForm(forms.Form):
    format = forms.CharField(required=False)
    comments = forms.BooleanField(required=False)
    level = forms.IntegerField(required=False)
    names = forms.CharField(required=False)
    view = forms.CharField(required=False, empty_value=None, max_length=MAX_VIEW_LENGTH)
