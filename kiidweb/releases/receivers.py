"""Calls webhooks after imports and batches, and makes and deletes the demo's release."""

from typing import Any

from django.dispatch import receiver

from kiidweb.batches.models import Batch
from kiidweb.batches.signals import batch_finished
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.releases import find_release
from kiidweb.jobs.progress import Progress
from kiidweb.releases.models import Webhook
from kiidweb.releases.services.webhooks import announce
from kiidweb.transfer.models import Import
from kiidweb.transfer.signals import import_applied, import_undone

DEMO_RELEASE = "Demo"
DEMO_NOTE = "Change a label, make another release, and compare the two."


@receiver(import_applied)
def after_an_import(batch: Import, progress: Progress, **_: Any) -> None:
    by = str(batch.by) if batch.by else None
    data = {"id": batch.pk, "name": batch.name, "by": by, "counts": batch.counts}
    announce(Webhook.Event.IMPORT, data)
    if batch.is_demo and not find_release(DEMO_RELEASE):
        # Imported here, or it would slow the start of every command.
        from kiidweb.releases.services.releases import make_release

        make_release(name=DEMO_RELEASE, note=DEMO_NOTE, by=batch.by, progress=progress)


@receiver(batch_finished)
def after_a_batch(batch: Batch, **_: Any) -> None:
    data = {"id": batch.pk, "name": batch.name, "due": batch.due.isoformat()}
    announce(Webhook.Event.BATCH, data | {"funds": batch.items.count()})


@receiver(import_undone)
def after_the_demo(batch: Import, **_: Any) -> None:
    """Delete the demo's releases with it. They hold no real funds, as the two are never mixed."""
    if batch.is_demo and batch.applied_at:
        from kiidweb.releases.services.releases import delete_releases

        delete_releases(Release.every.filter(at__gte=batch.applied_at))
