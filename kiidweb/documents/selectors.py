from django.db.models import Exists, OuterRef, Q, QuerySet

from kiidweb.corpus.models import Document, Fund, ShareClass
from kiidweb.corpus.selectors.documents import stored_documents
from kiidweb.jobs.models import Job
from kiidweb.readers.pdf.results import DocumentType
from kiidweb.transfer.models import QueuedDocument

REREAD, CHOOSE = "documents.reread", "documents.choose"


def stored_pdfs() -> QuerySet[Document]:
    """Return the documents that were read from a PDF, and not typed by a person."""
    documents = stored_documents().exclude(fund__state=Fund.State.MERGED)
    return documents.exclude(original="").filter(created_by=None)


def recently_saved() -> QuerySet[QueuedDocument]:
    """Return the queued documents that people saved and that can be undone, the newest first."""
    saved = QueuedDocument.objects.imported().filter(completion__isnull=False)
    return saved.select_related("fund", "settled_by").order_by("-completion")


def imported_fund(queued: QueuedDocument) -> Fund | None:
    """Return the fund into which a doubtful document was already imported, if any."""
    if queued.kind != QueuedDocument.Kind.DOUBTFUL:
        return None
    digest = Document.digest_of(queued.found["policy"])
    document = stored_pdfs().filter(original=queued.original, digest=digest).first()
    return document.fund if document else None


def candidates(queued: QueuedDocument) -> list[Fund]:
    """Return the funds that a queued document may belong to, the likeliest first."""
    classes = ShareClass.objects.exclude(fund__state=Fund.State.STAGED).select_related("fund")
    found = classes.in_bulk(queued.candidates, field_name="code")
    return list(dict.fromkeys(found[code].fund for code in queued.candidates if code in found))


def funds_out_of_order() -> QuerySet[Fund]:
    """Return the funds that use a sheet's text despite having a KID, as older versions did."""
    own = stored_pdfs().filter(fund=OuterRef("pk"), kind=Document.Kind.POLICY)
    has_kid = Exists(own.exclude(type=DocumentType.PROSPECTUS))
    return Fund.objects.filter(Q(policy__original="", policy__created_by=None), has_kid)


def rereadings() -> QuerySet[Job]:
    return Job.objects.filter(kind=REREAD).order_by("-pk")
