"""A fund's documents: the current one of each type and language, and its labels' passages."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from kiidweb.core.bulk import batches
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Refused
from kiidweb.corpus.document_order import counting, rank_of, series_of
from kiidweb.corpus.models import Document, Fund, Label, LabelEvent, LanguageOrder
from kiidweb.readers.substance import has_passage

LONGEST_PASSAGE = 2000


def language_order() -> list[str]:
    newest = LanguageOrder.objects.order_by("pk").last()
    return newest.languages if newest else []


def stored_documents() -> QuerySet[Document]:
    return Document.objects.exclude(fund__state=Fund.State.STAGED)


def current_documents(fund: Fund, documents: Iterable[Document] | None = None) -> list[Document]:
    """The text that counts, and after it the current version of each other type and language."""
    own = fund.documents.defer("text").order_by("version", "pk") if documents is None else documents
    by_type: defaultdict[tuple[str, ...], list[Document]] = defaultdict(list)
    counted = []
    for document in own:
        if document.pk in (fund.policy_id, fund.excerpt_id):
            counted.append(document)
        if not document.created_by_id:
            by_type[_type_of(document)].append(document)
    taken = {_type_of(document) for document in counted if not document.created_by_id}
    others = [counting(versions) for key, versions in by_type.items() if key not in taken]
    counted.sort(key=lambda document: document.kind != Document.Kind.POLICY)
    return [*counted, *sorted(filter(None, others), key=rank_of)]


def sources_of(passages: Mapping[str, int | None], *, fund_id: int) -> dict[str, int]:
    """For each passage, the id of the fund's document that has its lines word for word.

    That is the one named beside it, or else the one that counts, or else the newest.
    """
    if not passages:
        return {}
    rows = _texts_of(fund_id)
    if not {pk for pk, _, _ in rows}.issuperset(passages.values()):
        # A label that came with a merge or a split cites the other fund's document.
        cited = LabelEvent.objects.filter(fund=fund_id).values("evidence_document")
        rows += Document.objects.filter(pk__in=cited).values_list("pk", "fund__policy", "text")
    sources = {}
    for passage, named in passages.items():
        having = [
            (pk == named, pk == counted, pk)
            for pk, counted, text in rows
            if all(line.strip() in text for line in passage.splitlines())
        ]
        if not having:
            raise Refused(
                "That passage is in none of the fund's documents, word for word. Select it again "
                "in the text."
            )
        sources[passage] = max(having)[-1]
    return sources


def lost_passages(fund_ids: Collection[int]) -> dict[tuple[int, int], str]:
    """By fund and taxonomy: each label's passage that the newest version of its document lacks."""
    lost = {}
    for ids in batches(fund_ids, 900):
        labels = Label.objects.filter(fund__in=ids, event__evidence_document__isnull=False)
        cited = list(
            labels.exclude(category="").values_list(
                "fund", "taxonomy", "event__evidence", "event__evidence_document"
            )
        )
        documents = Document.objects.filter(fund__in={fund_id for fund_id, *_ in cited}).order_by(
            "version"
        )
        by_fund: defaultdict[int | None, list[Document]] = defaultdict(list)
        for document in documents:
            by_fund[document.fund_id].append(document)
        sources = Document.objects.defer("text").in_bulk({source_id for *_, source_id in cited})
        for fund_id, taxonomy_id, passage, source_id in cited:
            source = sources[source_id]
            newest = _newest_version(source, by_fund[fund_id])
            if (
                newest
                and newest != source
                and not has_passage(newest.text, passage, newest.language)
            ):
                lost[fund_id, taxonomy_id] = passage
    return lost


def _type_of(document: Document) -> tuple[str, ...]:
    return document.kind, document.title, series_of(document)[1]


def _newest_version(source: Document, documents: list[Document]) -> Document | None:
    return counting(
        each
        for each in documents
        if (each.kind, series_of(each)) == (source.kind, series_of(source))
        and each.created_at >= source.created_at
    )


@compiled_once
def _texts_of(fund_id: Parameter) -> QuerySet[Any]:
    return Document.objects.filter(fund=fund_id).values_list("pk", "fund__policy", "text")
