from kiidweb.corpus.models.attributes import Attribute, AttributeValue
from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.labels import UNSTATED, Changeset, Label, LabelEvent, Source
from kiidweb.corpus.models.regroupings import Regrouping

__all__ = [
    "UNSTATED",
    "Attribute",
    "AttributeValue",
    "Changeset",
    "Document",
    "Fund",
    "Label",
    "LabelEvent",
    "Regrouping",
    "ShareClass",
    "Source",
]
