from kiidweb.drafts.selectors import ready_drafts
from kiidweb.drafts.services import apply_due_drafts
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.jobs.services import enqueue

APPLY = "drafts.apply"


def queue_due_drafts() -> None:
    """Queue a job if any draft is due. The bulk worker calls this periodically."""
    if any(ready_drafts()):
        enqueue(APPLY, key=APPLY)


@job("Put a draft of the methodology into effect", queue=JobQueue.BULK)
def apply(progress: Progress) -> None:
    apply_due_drafts()
