from datetime import datetime

from django.db.models import QuerySet

from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.jobs.models import Job
from kiidweb.transfer.models import Import, Remark

EXPORT = "corpus.imports.export"


def imports() -> QuerySet[Import]:
    return Import.objects.select_related("by", "job").defer("extracts")


def applied_imports() -> QuerySet[Import]:
    """The applied imports that changed something, newest first. Only the first can be undone."""
    applied = imports().filter(state=Import.State.APPLIED, changeset__isnull=False)
    return applied.order_by("-applied_at")


def loaded_demo() -> Import | None:
    return applied_imports().filter(is_demo=True).first()


def open_conflicts(batch: Import) -> QuerySet[Remark]:
    """What it withheld and nobody has settled, be it a person's work or a later value."""
    return batch.remarks.exclude(field="").filter(settled="")


def exported_share_classes() -> QuerySet[ShareClass]:
    return ShareClass.objects.filter(fund__state__in=[Fund.State.LIVE, Fund.State.WAITING])


def written_time(at: datetime) -> str:
    """As the export has it: exact enough to tell one decision from the next."""
    return at.isoformat(timespec="milliseconds")


def exports() -> QuerySet[Job]:
    """An export is only its job, whose result names the file."""
    return Job.objects.filter(kind=EXPORT)
