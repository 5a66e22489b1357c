from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import Queue
from kiidweb.jobs.progress import Progress
from kiidweb.review.accepting import reconsider
from kiidweb.review.checks import drop_lapsed_checks
from kiidweb.review.models import Promise
from kiidweb.review.ranking import rank_queues
from kiidweb.review.similar import refresh_index
from kiidweb.taxonomy.selectors import live_taxonomies


@job("Update the review queues", queue=Queue.SCORING)
def rebuild(progress: Progress) -> None:
    promises = Promise.objects.filter(taxonomy__in=live_taxonomies()).exclude(since=None)
    for done, promise in enumerate(promises):
        progress(0.4 * done / len(promises), "Accepting what is safe")
        reconsider(promise=promise, progress=progress)
    drop_lapsed_checks()
    progress(0.4, "Finding similar funds")
    if index := refresh_index():
        rank_queues(index=index, progress=progress)
