from datetime import datetime

from django.db.models import QuerySet

from kiidweb.core.errors import Refused
from kiidweb.corpus.models import Fund, ShareClass
from kiidweb.corpus.services.outcomes import DELIVERED
from kiidweb.jobs.models import Job
from kiidweb.transfer.models import Import, Remark

EXPORT = "corpus.imports.export"


def imports() -> QuerySet[Import]:
    return Import.objects.select_related("by", "job").defer("extracts", "fund_ids")


def applied_imports() -> QuerySet[Import]:
    """The applied imports that changed something, newest first."""
    applied = imports().filter(state=Import.State.APPLIED, changeset__isnull=False)
    return applied.order_by("-applied_at")


def must_be_undone_first(batch: Import) -> Import | None:
    """Return the newest later import that may build on this one, if any.

    Uploads are undone newest first. Work on single documents never blocks undoing an upload, and is
    itself blocked only by a later import of the same fund.
    """
    later = applied_imports().filter(applied_at__gt=batch.applied_at)
    if batch.kind == Import.Kind.FILES:
        return later.filter(kind=Import.Kind.FILES).first()
    funds = set(batch.fund_ids)
    return next((each for each in later if not funds.isdisjoint(each.fund_ids)), None)


def funds_in(batch: Import) -> list[int]:
    """Return the ids of the funds that had a row or a document in an applied import."""
    if batch.state != Import.State.APPLIED:
        raise Refused("A batch can be made only of files that are imported.")
    return sorted(set(batch.fund_ids).intersection(Fund.every.values_list("pk", flat=True)))


def loaded_demo() -> Import | None:
    return applied_imports().filter(is_demo=True).first()


def open_conflicts(batch: Import) -> QuerySet[Remark]:
    """Return the conflicts and outdated values that an import withheld and nobody has settled."""
    return batch.remarks.exclude(field="").filter(settled="")


def exported_share_classes() -> QuerySet[ShareClass]:
    return ShareClass.objects.filter(fund__state__in=DELIVERED)


def written_time(at: datetime) -> str:
    """Format a time for the export, exactly enough to tell one decision from the next."""
    return at.isoformat(timespec="milliseconds")


def exports() -> QuerySet[Job]:
    """Return the export jobs.

    An export has no model of its own: its job's result names the file.
    """
    return Job.objects.filter(kind=EXPORT)
