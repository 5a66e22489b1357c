"""Whether a taxonomy is about to get its first model."""

from classifier.constants import FEWEST_TO_LEARN
from kiidweb.corpus.selectors.labels import class_sizes
from kiidweb.jobs.models import Job
from kiidweb.taxonomy.models import Taxonomy

TRAINING_JOBS = ("runs.train", "runs.refresh", "runs.score")


def first_model_is_coming(taxonomy: Taxonomy) -> bool:
    """Whether it has enough labels and no model yet, while a training is queued or running."""
    return (
        not taxonomy.fits.filter(is_active=True, trained=True).exists()
        and Job.objects.filter(kind__in=TRAINING_JOBS, state__in=Job.UNFINISHED).exists()
        and sum(funds >= FEWEST_TO_LEARN for funds in class_sizes(taxonomy).values()) >= 2
    )
