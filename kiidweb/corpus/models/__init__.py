from kiidweb.corpus.models.attributes import Attribute, AttributeValue
from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.labels import UNSTATED, Changeset, Label, LabelEvent, Source
from kiidweb.corpus.models.regroupings import Regrouping
from kiidweb.corpus.models.releases import Cause, Grounds, Release, ReleasedRow, ReleasedTaxonomy

__all__ = [
    "UNSTATED",
    "Attribute",
    "AttributeValue",
    "Cause",
    "Changeset",
    "Document",
    "Fund",
    "Grounds",
    "Label",
    "LabelEvent",
    "Regrouping",
    "Release",
    "ReleasedRow",
    "ReleasedTaxonomy",
    "ShareClass",
    "Source",
]
