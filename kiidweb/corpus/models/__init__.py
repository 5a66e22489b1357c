from kiidweb.corpus.models.approvals import Proposal, ReviewPolicy
from kiidweb.corpus.models.attributes import Attribute, AttributeValue
from kiidweb.corpus.models.census import GENERATION, ChangedFund
from kiidweb.corpus.models.clients import ClientProfile, FrozenProfile, Profile
from kiidweb.corpus.models.corrections import Correction
from kiidweb.corpus.models.documents import LanguageOrder, RecognisedPage
from kiidweb.corpus.models.funds import Document, Fund, ShareClass
from kiidweb.corpus.models.houses import House, HouseChange
from kiidweb.corpus.models.labels import RULE, UNSTATED, Changeset, Label, LabelEvent, Source
from kiidweb.corpus.models.outcomes import (
    ANSWERED,
    LIFECYCLE,
    NOT_APPLICABLE,
    WHOLE_ROW,
    CauseRecord,
    CellChange,
    Conflict,
    Outcome,
    OutcomeValue,
    Status,
)
from kiidweb.corpus.models.regroupings import DistinctFunds, Regrouping
from kiidweb.corpus.models.releases import Cause, Grounds, Release, ReleasedRow, ReleasedTaxonomy

__all__ = [
    "ANSWERED",
    "GENERATION",
    "LIFECYCLE",
    "NOT_APPLICABLE",
    "RULE",
    "UNSTATED",
    "WHOLE_ROW",
    "Attribute",
    "AttributeValue",
    "Cause",
    "CauseRecord",
    "CellChange",
    "ChangedFund",
    "Changeset",
    "ClientProfile",
    "Conflict",
    "Correction",
    "DistinctFunds",
    "Document",
    "FrozenProfile",
    "Fund",
    "Grounds",
    "House",
    "HouseChange",
    "Label",
    "LabelEvent",
    "LanguageOrder",
    "Outcome",
    "OutcomeValue",
    "Profile",
    "Proposal",
    "RecognisedPage",
    "Regrouping",
    "Release",
    "ReleasedRow",
    "ReleasedTaxonomy",
    "ReviewPolicy",
    "ShareClass",
    "Source",
    "Status",
]
