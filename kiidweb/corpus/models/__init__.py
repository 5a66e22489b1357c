from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.imports import Edit, Import, Remark
from kiidweb.corpus.models.labels import UNSTATED, Changeset, Label, LabelEvent, Source

__all__ = [
    "UNSTATED",
    "Changeset",
    "Document",
    "Edit",
    "Fund",
    "Import",
    "Label",
    "LabelEvent",
    "Remark",
    "ShareClass",
    "Source",
]
