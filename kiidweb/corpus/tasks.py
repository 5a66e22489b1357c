from kiidweb.corpus.services.folds import reassign_folds
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.jobs.services import enqueue

CENSUS_JOB = "corpus.census"


@job("Reassign funds to training and testing", queue=JobQueue.BULK)
def assign_folds_again(progress: Progress) -> None:
    reassign_folds(progress.confirm)


@job("Count the funds for the dashboards", queue=JobQueue.BULK)
def census(progress: Progress) -> None:
    from kiidweb.corpus.services.census import is_census_due, save_census  # Loads NumPy.

    if is_census_due():
        save_census()


def queue_census() -> None:
    from kiidweb.corpus.services.census import is_census_due  # Loads NumPy.

    if is_census_due():
        enqueue(CENSUS_JOB, key=CENSUS_JOB)
