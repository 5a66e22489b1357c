from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.labels import UNSTATED, Changeset, Label, LabelEvent, Source

__all__ = [
    "UNSTATED",
    "Changeset",
    "Document",
    "Fund",
    "Label",
    "LabelEvent",
    "ShareClass",
    "Source",
]
