from collections import defaultdict
from typing import Any

from django import forms
from django.http import QueryDict

from kiidweb.readers.sheets.mapping import Mapping
from kiidweb.transfer.models import Import

PARTS = {
    "": "Left out",
    "labels": "Taxonomy",
    "ids": "Id",
    "name": "Name",
    "ids name": "Id and name",
    "company": "House",
    "text": "Policy",
    "excerpt": "Excerpt",
    "isin": "ISIN",
    "language": "Language",
    "split": "Split",
}
SEVERAL = ("ids", "labels")
SINGLE = ("name", "company", "text", "excerpt", "isin", "language", "split")


class MappingForm(forms.Form):
    """A choice of part for each column of an import's sheet."""

    def __init__(self, batch: Import, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.samples: dict[str, list[str]] = dict(batch.layout.get("columns", ()))
        shown = Mapping(**batch.layout.get("mapping", {}))
        for index, heading in enumerate(self.samples):
            self.fields[f"column{index}"] = forms.ChoiceField(
                label=heading, choices=PARTS, initial=_part_of(heading, shown), required=False
            )

    def columns(self) -> list[tuple[forms.BoundField, list[str]]]:
        return list(zip(self, self.samples.values(), strict=True))

    def clean(self) -> dict[str, Any]:
        headings = defaultdict(list)
        for name, heading in zip(self.fields, self.samples, strict=True):
            for part in self.cleaned_data.get(name, "").split():
                headings[part].append(heading)
        for part in SINGLE:
            if len(headings[part]) > 1:
                chosen = " and ".join(f"“{heading}”" for heading in headings[part])
                raise forms.ValidationError(f"{chosen} are each set to {PARTS[part]}. Choose one.")
        parts: dict[str, Any] = {part: headings[part] for part in SEVERAL}
        parts |= {part: "".join(headings[part]) for part in SINGLE}
        return {"mapping": Mapping(**parts)}


def _part_of(heading: str, mapping: Mapping) -> str:
    if heading in (mapping.ids or ()):
        return "ids name" if heading == mapping.name else "ids"
    if heading == mapping.text and mapping.text_kind == "excerpt":
        return "excerpt"
    if heading in (mapping.labels or ()):
        return "labels"
    return next((part for part in SINGLE if getattr(mapping, part) == heading), "")
