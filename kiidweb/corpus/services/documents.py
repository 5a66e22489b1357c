from typing import Any

from django.db.models import Max
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.corpus.document_order import compared_with, replaces
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.selectors.history import documents_of
from kiidweb.readers.language import language_of
from kiidweb.readers.substance import differs_in_substance


def add_version(
    fund: Fund, kind: str, text: str, *, by: User | None, language: str = "", **provenance: Any
) -> Document:
    """Make a text the fund's current one of its kind."""
    document = Document(kind=kind, text=text, language=language, created_by=by, **provenance)
    _store(fund, document)
    setattr(fund, kind, document)
    fund.save(update_fields=[kind])
    return document


def add_document(fund: Fund, document: Document) -> bool:
    """Store a policy, as an import would. Returns whether it is the one that counts."""
    document.language = document.language or language_of(document.text)
    current = fund.policy
    counts = current is None or (
        replaces(document, current, language_order())
        and (not current.created_by_id or bool(document.created_by_id))
    )
    if not counts:
        # Only the text that counts can be a correction.
        document.created_by = None
    earlier = fund.documents.filter(kind=document.kind, created_by=None).order_by("version")
    old = compared_with(document, current, earlier) if counts and current else None
    _store(fund, document)
    if counts:
        fund.policy = document
    if old and differs_in_substance(old.text, document.text, old.language):
        fund.changed_at = fund.changed_at or timezone.now()
    fund.save(update_fields=["policy", "changed_at"])
    return counts


def _store(fund: Fund, document: Document) -> None:
    newest = fund.documents.filter(kind=document.kind).aggregate(newest=Max("version"))["newest"]
    document.fund, document.version = fund, (newest or 0) + 1
    document.language = document.language or language_of(document.text)
    document.digest = Document.digest_of(document.text)
    document.save()


def copy_documents(source: Fund, target: Fund) -> None:
    """Give a fund that is split off every version of its parent's texts, with author and date."""
    for document in documents_of(source):
        is_current = document.pk in (source.policy_id, source.excerpt_id)
        created_at = document.created_at
        document.pk, document.fund = None, target
        document.save()
        target.documents.filter(pk=document.pk).update(created_at=created_at)
        if is_current:
            setattr(target, document.kind, document)
    target.save(update_fields=Document.Kind.values)
