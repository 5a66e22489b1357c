from django.db.models import Max

from kiidweb.accounts.models import User
from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.history import documents_of
from kiidweb.readers.language import language_of


def add_version(
    fund: Fund,
    kind: str,
    text: str,
    *,
    by: User | None,
    language: str = "",
    original: str = "",
    page: int | None = None,
) -> Document:
    """Make a text the fund's current one of its kind."""
    newest = fund.documents.filter(kind=kind).aggregate(newest=Max("version"))["newest"]
    document = fund.documents.create(
        kind=kind,
        version=(newest or 0) + 1,
        language=language or language_of(text),
        digest=Document.digest_of(text),
        original=original,
        page=page,
        created_by=by,
        text=text,
    )
    setattr(fund, kind, document)
    fund.save(update_fields=[kind])
    return document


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
