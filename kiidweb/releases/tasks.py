from collections.abc import Sequence
from typing import Any

from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.releases import find_release
from kiidweb.jobs.files import store_table
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.releases.models import WebhookCall
from kiidweb.releases.selectors.findings import (
    FINDING_HEADER,
    FINDING_SHEET,
    finding_rows,
    findings,
)
from kiidweb.releases.services.feed import catch_up, find_backlog, forget_replaced_entries
from kiidweb.releases.services.releases import described, make_release
from kiidweb.releases.services.webhooks import attempt


@job("Make a release", queue=JobQueue.BULK)
def create(
    progress: Progress, *, name: str, note: str, supersedes: int | None, only: Sequence[str] = ()
) -> dict[str, Any]:
    made = find_release(name)
    if made and progress.job.crashes and made.at > progress.job.created_at:
        # This job signed the release, and its process died before recording that.
        return described(made)
    superseded = Release.objects.filter(pk=supersedes or 0).first()
    release = make_release(
        name=name,
        note=note,
        supersedes=superseded,
        only=only,
        by=progress.job.by,
        progress=progress,
    )
    return described(release)


@job("List the findings of a dry run", queue=JobQueue.BULK)
def dry_run(progress: Progress, *, form: str) -> dict[str, Any]:
    progress(0, "Looking for what is still open")
    rows = finding_rows(findings(), progress.between(0.1, 0.95))
    return store_table(progress.job, FINDING_HEADER, rows, FINDING_SHEET)


@job("Bring the change feed up to date", queue=JobQueue.BULK)
def feed(progress: Progress) -> None:
    catch_up(find_backlog(), progress)
    forget_replaced_entries()


@job("Call a webhook", queue=JobQueue.BULK)
def webhook(progress: Progress, *, call_id: int) -> None:
    if call := WebhookCall.objects.filter(pk=call_id, state=WebhookCall.State.WAITING).first():
        attempt(call=call)
