from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.jobs.models import Job, JobQueue, Worker

WORKER_SILENCE = timedelta(minutes=1)


def jobs_under_way() -> QuerySet[Job]:
    """What is running or about to, the running first."""
    due = Job.objects.filter(state__in=Job.UNFINISHED, due_at__lte=timezone.now())
    return due.exclude(queue=JobQueue.INTERACTIVE).order_by("-state", "pk")


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=timezone.now() - WORKER_SILENCE)


def unserved_queues() -> list[str]:
    served = set(live_workers().values_list("queue", flat=True))
    return [queue for queue in JobQueue.values if queue not in served]
