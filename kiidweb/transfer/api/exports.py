from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import signed_in, user_of
from kiidweb.core.rest import validated
from kiidweb.core.tables import FORMATS, MEDIA_TYPES
from kiidweb.jobs.api import JobSerializer, accepted
from kiidweb.jobs.models import Job
from kiidweb.transfer import services
from kiidweb.transfer.downloads import export_file
from kiidweb.transfer.exports import MAX_VIEW_LENGTH
from kiidweb.transfer.selectors import exports


class ExportSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(FORMATS, default="csv")
    comments = serializers.BooleanField(default=False, help_text="Add the desk's comments.")
    level = serializers.IntegerField(
        required=False, help_text="Export each class's ancestor at this level; 1 is the top."
    )
    names = serializers.CharField(
        required=False, help_text="Write classes by `code`, or in a language."
    )
    view = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_VIEW_LENGTH,
        help_text="A query string of the funds table, to export that view in your columns.",
    )


@signed_in
class ExportViewSet(viewsets.GenericViewSet[Job]):
    """Start an export, poll its job, and then download the file by the job's id within a day."""

    queryset = exports()

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Accept any Accept header: a client may ask for text/csv, which no renderer offers.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(request=ExportSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        given = validated(ExportSerializer, request)
        form = given.pop("format")
        return accepted(services.export(form=form, by=user_of(request), **given))

    @extend_schema(
        responses={
            (200, kind.partition(";")[0]): OpenApiTypes.BINARY for kind in MEDIA_TYPES.values()
        }
    )
    def retrieve(self, request: Request, pk: str) -> FileResponse:
        return export_file(self.get_object(), user_of(request))
