"""What has happened to a fund: its texts and its labels."""

from typing import NamedTuple

from django.db.models import QuerySet

from kiidweb.core.difference import DiffPart, word_difference
from kiidweb.corpus.document_order import predecessor, rank_of, series_of
from kiidweb.corpus.models import UNSTATED, Document, Fund, LabelEvent, ShareClass
from kiidweb.readers.substance import differs_in_substance
from kiidweb.taxonomy.models import Taxonomy

UNSTATED_NAME = "The text does not say"


class Version(NamedTuple):
    document: Document
    before: Document | None

    @property
    def difference(self) -> list[DiffPart]:
        return word_difference(self.before.text, self.document.text) if self.before else []


def published_funds() -> QuerySet[Fund]:
    """Return the funds that users can see, including archived ones."""
    return Fund.every.exclude(state=Fund.State.STAGED)


def documents_of(fund: Fund) -> QuerySet[Document]:
    """Return a fund's documents, the oldest first."""
    return fund.documents.select_related("created_by").order_by("version", "pk")


def versions(fund: Fund) -> list[Version]:
    """Return a fund's texts, the newest first, each with its previous version to compare with."""
    documents = list(documents_of(fund))
    found = []
    for index, document in enumerate(documents):
        earlier = [each for each in documents[:index] if each.kind == document.kind]
        before = earlier[-1] if earlier else None
        if document.original and before:
            alike = [each for each in earlier if each.language == document.language]
            is_first = all(series_of(each) != series_of(document) for each in earlier)
            outranked = [each for each in alike if is_first and rank_of(each) > rank_of(document)]
            before = predecessor(document, earlier) or (outranked[-1] if outranked else None)
        found.append(Version(document, before))
    return found[::-1]


def last_change(fund: Fund) -> Version | None:
    """The text that counts, beside the last one that said something else."""
    before = {version.document: version.before for version in versions(fund)}
    for current in (each for each in before if each.pk in (fund.policy_id, fund.excerpt_id)):
        old = before[current]
        while old and not differs_in_substance(old.text, current.text, old.language):
            old = before[old]
        if old:
            return Version(current, old)
    return None


def label_events(fund: Fund) -> QuerySet[LabelEvent]:
    """Return a fund's label events, the newest first."""
    events = LabelEvent.objects.filter(fund=fund).exclude(taxonomy__state=Taxonomy.State.STAGED)
    events = events.select_related(
        "changeset__by", "changeset__approved_by", "copied_from__by"
    ).prefetch_related("taxonomy", "fund__share_classes")
    return events.order_by("-changeset__at", "-changeset", "taxonomy", "-revision")


def answer_name(taxonomy: Taxonomy, key: str) -> str:
    """A stored answer under its own name, whatever it has since been merged into."""
    return UNSTATED_NAME if key == UNSTATED else taxonomy.rules.name_of(key)


def name_with_merge(taxonomy: Taxonomy, key: str) -> str:
    """A stored answer's name, followed by the class that it has since been merged into, if any."""
    name, today = answer_name(taxonomy, key), taxonomy.rules.follow(key)
    return f"{name} (now {today.name})" if today and today.name != name else name


def first_codes() -> dict[int, str]:
    """Return the id that each fund was imported with, by the fund's primary key."""
    return dict(ShareClass.objects.order_by("-pk").values_list("fund", "code"))
