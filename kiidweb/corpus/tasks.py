from kiidweb.corpus.services.folds import reassign_folds
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress


@job("Reassign funds to training and testing", queue=JobQueue.BULK)
def assign_folds_again(progress: Progress) -> None:
    reassign_folds(progress.confirm)
