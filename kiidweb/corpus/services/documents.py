from kiidweb.corpus.models import Document, Fund
from kiidweb.corpus.selectors.history import documents_of


def copy_documents(source: Fund, target: Fund) -> None:
    """Give a fund that is split off every version of its parent's texts, with author and date."""
    for document in documents_of(source):
        created_at = document.created_at
        document.pk, document.fund = None, target
        document.save()
        target.documents.filter(pk=document.pk).update(created_at=created_at)
        setattr(target, document.kind, document)
    target.save(update_fields=Document.Kind.values)
