from typing import Any

from kiidweb.documents.services import order, rereading
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress


@job("Read the stored PDFs again", queue=JobQueue.BULK)
def reread(progress: Progress, *, fund_id: int | None) -> dict[str, Any]:
    return rereading.reread(fund_id=fund_id, progress=progress)


@job("Choose each fund's text", queue=JobQueue.BULK)
def choose(progress: Progress, *, across_types: bool) -> dict[str, int]:
    return {"funds": order.choose_texts(across_types=across_types, progress=progress)}
