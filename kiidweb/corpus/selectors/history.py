"""What has happened to a fund: its texts and its labels."""

from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.core.difference import Piece, word_difference
from kiidweb.corpus.models import UNSTATED, Document, Fund, LabelEvent, ShareClass
from kiidweb.taxonomy.models import Taxonomy

UNSTATED_NAME = "The text does not say"


class Version(NamedTuple):
    document: Document
    before: Document | None

    @property
    def difference(self) -> list[Piece]:
        return word_difference(self.before.text, self.document.text) if self.before else []


def published_funds() -> QuerySet[Fund]:
    """The live and the archived."""
    return Fund.every.exclude(state=Fund.State.STAGED)


def documents_of(fund: Fund) -> QuerySet[Document]:
    """The oldest first."""
    return fund.documents.select_related("created_by").order_by("version", "pk")


def versions(fund: Fund) -> list[Version]:
    """The newest first, each with the one of its kind that it replaced."""
    found, latest = [], dict[str, Document]()
    for document in documents_of(fund):
        found.append(Version(document, latest.get(document.kind)))
        latest[document.kind] = document
    return found[::-1]


def label_events(fund: Fund) -> QuerySet[LabelEvent]:
    """The newest first."""
    events = LabelEvent.objects.filter(fund=fund).exclude(taxonomy__state=Taxonomy.State.STAGED)
    events = events.select_related("changeset__by").prefetch_related("taxonomy")
    return events.order_by("-changeset__at", "taxonomy", "-revision")


def answer_name(taxonomy: Taxonomy, key: str) -> str:
    """A stored answer under its own name, whatever it has since been merged into."""
    return UNSTATED_NAME if key == UNSTATED else taxonomy.rules.name_of(key)


def first_codes() -> dict[int, str]:
    """The id that each fund came with, by its own."""
    return dict(ShareClass.objects.order_by("-pk").values_list("fund", "code"))
