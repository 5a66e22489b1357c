from django.db.models import QuerySet

from kiidweb.jobs.models import Job
from kiidweb.transfer.models import Import

EXPORT = "corpus.imports.export"


def imports() -> QuerySet[Import]:
    return Import.objects.select_related("by", "job").defer("extracts")


def applied_imports() -> QuerySet[Import]:
    """The applied imports that changed something, newest first. Only the first can be undone."""
    applied = imports().filter(state=Import.State.APPLIED, changeset__isnull=False)
    return applied.order_by("-applied_at")


def loaded_demo() -> Import | None:
    return applied_imports().filter(is_demo=True).first()


def exports() -> QuerySet[Job]:
    """An export is only its job, whose result names the file."""
    return Job.objects.filter(kind=EXPORT)
