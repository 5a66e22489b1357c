from typing import Any

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import asked, validated
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.core.tables import FORMATS
from kiidweb.corpus.models import ClientProfile, Release
from kiidweb.corpus.selectors.clients import get_client
from kiidweb.corpus.selectors.releases import get_release
from kiidweb.jobs.api import JobSerializer, accepted
from kiidweb.jobs.files import stored_table
from kiidweb.jobs.models import Job
from kiidweb.readers.sheets.records import LONGEST_ID
from kiidweb.releases import downloads
from kiidweb.releases.forms import LONGEST_NOTE
from kiidweb.releases.selectors.corrections import MOST_NAMED
from kiidweb.releases.selectors.findings import findings, totals
from kiidweb.releases.services.releases import (
    DRY_RUN,
    correction_of,
    request_findings_file,
    request_release,
)

FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


def named_funds(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID),
        min_length=1,
        max_length=MOST_NAMED,
        help_text="Ids or ISINs. Only these funds are taken as they are today.",
        **options,
    )


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    supersedes = serializers.CharField(allow_null=True)
    superseded_by = serializers.CharField(allow_null=True)
    methodology = serializers.DictField(
        child=serializers.IntegerField(), help_text="The version of each taxonomy."
    )

    class Meta:
        model = Release
        fields = (
            "id",
            "name",
            "at",
            "signed_by",
            "note",
            "supersedes",
            "superseded_by",
            "counts",
            "corrected",
            "methodology",
        )


class NewReleaseSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    note = serializers.CharField(max_length=LONGEST_NOTE, allow_blank=True, default="")
    supersedes = serializers.CharField(
        max_length=MAX_NAME_LENGTH, allow_null=True, default=None, help_text="A release's name."
    )
    only = named_funds(default=list)


class CorrectedFundsSerializer(serializers.Serializer[Any]):
    only = named_funds()


class CorrectionPreviewSerializer(serializers.Serializer[Any]):
    changes = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    clients = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many of each client's cells change."
    )


class FileTypeSerializer(serializers.Serializer[Any]):
    type = serializers.ChoiceField(FORMATS, default="csv")


class ReleaseFileSerializer(FileTypeSerializer):
    client = serializers.CharField(
        max_length=MAX_NAME_LENGTH, required=False, help_text="A client profile's name."
    )


class DifferenceFileSerializer(ReleaseFileSerializer):
    since = serializers.CharField(
        max_length=MAX_NAME_LENGTH, help_text="The name of the release to compare with."
    )


class WhySerializer(serializers.Serializer[Any]):
    fund_id = serializers.CharField(
        max_length=LONGEST_ID, help_text="The share class's id or ISIN."
    )


@requires(Role.MANAGER, to_change=Role.EXPERT)
class ReleaseViewSet(viewsets.ReadOnlyModelViewSet[Release]):
    """Frozen deliveries, the newest first."""

    queryset = Release.objects.select_related("supersedes", "superseded_by")
    serializer_class = ReleaseSerializer
    filterset_fields = ("name",)
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(request=NewReleaseSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Sign a release of what is approved. The job's result is the release."""
        given = validated(NewReleaseSerializer, request)
        given["supersedes"] = given["supersedes"] and get_release(given["supersedes"])
        return accepted(request_release(by=user_of(request), **given))

    @extend_schema(responses={200: {"type": "object", "additionalProperties": {"type": "integer"}}})
    @action(detail=False, url_path="dry-run")
    def dry_run(self, request: Request) -> Response:
        """Count what a release would find: blank, unapproved or contradictory cells, and more."""
        return Response(totals(findings()))

    @extend_schema(parameters=[FileTypeSerializer], responses=FILE)
    @action(detail=False, url_path="dry-run/file")
    def dry_run_file(self, request: Request) -> FileResponse:
        """Download the dry run's findings in this request. For many funds, use `dry-runs/`."""
        return downloads.findings_file(form=asked(FileTypeSerializer, request)["type"])

    @extend_schema(request=CorrectedFundsSerializer, responses=CorrectionPreviewSerializer)
    @action(detail=True, methods=["post"], url_path="preview-correction")
    def preview_correction(self, request: Request, pk: str) -> Response:
        """Show what correcting these funds would change, and for which clients. Nothing changes."""
        only = validated(CorrectedFundsSerializer, request)["only"]
        return Response(correction_of(self.get_object(), only).preview())

    @extend_schema(parameters=[ReleaseFileSerializer], responses=FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """Download the release's file, whole or as one client gets it."""
        given = asked(ReleaseFileSerializer, request)
        return downloads.release_file(
            self.get_object(), client=_client(given), form=given["type"], user=user_of(request)
        )

    @extend_schema(parameters=[DifferenceFileSerializer], responses=FILE)
    @action(detail=True)
    def difference(self, request: Request, pk: str) -> FileResponse:
        """Download a row for each cell that differs from another release, with its cause."""
        given = asked(DifferenceFileSerializer, request)
        old, new = get_release(given["since"]), self.get_object()
        return downloads.difference_file(
            old, new, client=_client(given), form=given["type"], user=user_of(request)
        )

    @extend_schema(responses=FILE)
    @action(detail=True)
    def methodology(self, request: Request, pk: str) -> FileResponse:
        """Download the release's classes, rules and categories as a PDF."""
        return downloads.methodology_file(self.get_object())

    @extend_schema(parameters=[WhySerializer], responses=FILE)
    @action(detail=True)
    def why(self, request: Request, pk: str) -> FileResponse:
        """Download a PDF that says why one share class has its classes in this release."""
        named = asked(WhySerializer, request)["fund_id"]
        return downloads.why_file(self.get_object(), share_class=named, user=user_of(request))


@signed_in
class DryRunViewSet(viewsets.GenericViewSet[Job]):
    """Ask for the dry run's findings, poll the job, and fetch the file by its id within a day."""

    queryset = Job.objects.filter(kind=DRY_RUN)
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(request=FileTypeSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        form = validated(FileTypeSerializer, request)["type"]
        return accepted(request_findings_file(form=form, by=user_of(request)))

    @extend_schema(responses=FILE)
    def retrieve(self, request: Request, pk: str) -> FileResponse:
        """Download the findings, with a row per share class."""
        return stored_table(self.get_object(), "dry-run")


def _client(given: dict[str, Any]) -> ClientProfile | None:
    return get_client(given["client"], removed_too=True) if "client" in given else None
