from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.runs.sources.selectors import live_sources
from kiidweb.sources.services import language_model


@job("Ask the language model", queue=JobQueue.TRAINING)
def ask(progress: Progress, *, source_id: int) -> dict[str, int]:
    source = live_sources().filter(pk=source_id, is_on=True).first()
    funds = (
        language_model.ask(source=source, report=progress.checking_between(0, 1)) if source else 0
    )
    if funds:
        request_rebuild()
    return {"funds": funds}
