from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.jobs import services
from kiidweb.jobs.models import Job


class JobSerializer(serializers.ModelSerializer[Job]):
    seconds_left = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Job
        fields = (
            "id",
            "kind",
            "title",
            "queue",
            "state",
            "progress",
            "step",
            "seconds_left",
            "attempt",
            "result",
            "error",
            "parent",
            "created_at",
            "started_at",
            "finished_at",
        )


def accepted(job: Job) -> Response:
    """Return a 202 response with the job that the client should poll."""
    location = reverse("api:job-detail", args=[job.pk])
    return Response(JobSerializer(job).data, status=202, headers={"Location": location})


def result_or_accepted(job: Job) -> Response:
    """Return the job's result if it comes within a few seconds, or else a 202 with the job."""
    if not services.wait_for(job).is_finished:
        return accepted(job)
    if job.state != Job.State.DONE:
        raise Refused(job.error or "The job was cancelled.")
    return Response(job.result)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class JobViewSet(viewsets.ReadOnlyModelViewSet[Job]):
    """Background work, with its progress and, when it is done, its result."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_fields = ("state", "queue", "kind")

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        services.cancel(job=(job := self.get_object()))
        return Response(JobSerializer(job).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        services.retry(job=(job := self.get_object()))
        return accepted(job)


router = SimpleRouter()
router.register("jobs", JobViewSet)
urlpatterns = router.urls
