from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.batches.api import NewWorkBatchSerializer, WorkBatchProgressSerializer, batch_created
from kiidweb.core.rest import Pagination, validated
from kiidweb.corpus.models import Document
from kiidweb.jobs.api import JobSerializer
from kiidweb.readers.sheets import limits
from kiidweb.readers.sheets.limits import LONGEST_HEADING
from kiidweb.readers.sheets.mapping import Mapping
from kiidweb.transfer import services
from kiidweb.transfer.conflicts import CHOICES, settle
from kiidweb.transfer.models import Change, Import, Remark, WatchedFile
from kiidweb.transfer.selectors import funds_in, imports


def _column(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        max_length=LONGEST_HEADING, required=False, allow_blank=True, help_text=help_text
    )


def _columns(help_text: str) -> serializers.ListField:
    child = serializers.CharField(max_length=LONGEST_HEADING)
    return serializers.ListField(
        child=child, max_length=limits.COLUMNS, required=False, help_text=help_text
    )


class ColumnsSerializer(serializers.Serializer[Any]):
    """Which column holds what. An omitted field is guessed, and a blank one means no column."""

    ids = _columns("The columns that together make up the id.")
    name = _column("The fund's name.")
    company = _column("The fund house.")
    text = _column("The policy or, by `text_kind`, the excerpt.")
    text_kind = serializers.ChoiceField(Document.Kind.values, required=False)
    excerpt = _column("The excerpt, in a file that has both texts.")
    isin = _column("An ISIN beside the id.")
    language = _column("A two-letter code.")
    split = _column("train or test.")
    status = _column("live, closed or merged.")
    closed_on = _column("The date of closing, beside a status.")
    successor = _column("The id or ISIN that a share class was merged into.")
    labels = _columns("The taxonomies.")
    keep = _columns("Columns to keep as attributes. Columns with no other use are kept too.")
    ignore = _columns("Columns to leave out.")
    sheet = serializers.CharField(max_length=100, required=False, allow_blank=True)
    encoding = serializers.CharField(
        max_length=40,
        required=False,
        allow_blank=True,
        help_text="The encoding of a file that is not Unicode.",
    )
    source = serializers.CharField(  # type: ignore[assignment]
        required=False,
        allow_blank=True,
        help_text="Who sent the file. By default, this is taken from the file's name.",
    )


class UploadSerializer(ColumnsSerializer):
    files = serializers.ListField(child=serializers.FileField(), allow_empty=False)
    apply = serializers.BooleanField(default=False, help_text="Import at once, with no preview.")


class ImportSerializer(serializers.ModelSerializer[Import]):
    by = serializers.CharField(read_only=True, allow_null=True)
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = Import
        fields = (
            *("id", "name", "kind", "state", "is_demo", "by", "created_at", "applied_at"),
            *("job", "files", "layout", "counts", "notes"),
        )


class RemarkSerializer(serializers.ModelSerializer[Remark]):
    class Meta:
        model = Remark
        fields = ("id", "kind", "file", "row", "fund", "reason", "is_open", "settled")


class ChangeSerializer(serializers.ModelSerializer[Change]):
    class Meta:
        model = Change
        fields = ("file", "row", "code", "fund", "field", "before", "after")


class SettleSerializer(serializers.Serializer[Any]):
    choice = serializers.ChoiceField(list(CHOICES), help_text="Keep ours, or take the file's.")
    ids = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="The ids of the remarks to settle.",
    )
    all = serializers.BooleanField(
        default=False, help_text="Settle every open conflict, instead of `ids`."
    )


class SettlementSerializer(serializers.Serializer[Any]):
    settled = serializers.IntegerField()
    overtaken = serializers.IntegerField(
        help_text=(
            "Conflicts that were left open, because their funds have changed since the import."
        )
    )


@requires(Role.EXPERT)
class ImportViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Import]):
    """Upload, preview, apply and undo. After a 202, poll the import until its job has finished.

    `counts` has the rows `created`, `updated`, `unchanged` and `rejected`, and the `conflicts`.
    """

    queryset = imports()
    serializer_class = ImportSerializer

    @extend_schema(
        request={"multipart/form-data": UploadSerializer}, responses={202: ImportSerializer}
    )
    def create(self, request: Request) -> Response:
        given = validated(UploadSerializer, request)
        files, at_once, sheet = given.pop("files"), given.pop("apply"), given.pop("sheet", "")
        batch = services.upload(
            encoding=given.pop("encoding", ""),
            source=given.pop("source", ""),
            files=[(file.name, file) for file in files],
            mapping=Mapping(**given),
            sheet=sheet,
            by=user_of(request),
        )
        if at_once:
            services.apply(batch=batch, by=user_of(request))
        else:
            services.preview(batch=batch)
        return _under_way(batch)

    def perform_destroy(self, instance: Import) -> None:
        services.discard(batch=instance)

    @extend_schema(request=ColumnsSerializer, responses={202: ImportSerializer})
    @action(detail=True, methods=["post"])
    def preview(self, request: Request, pk: str) -> Response:
        """Preview again, with another mapping, sheet or encoding."""
        batch, given = self.get_object(), validated(ColumnsSerializer, request)
        sheet, encoding = given.pop("sheet", None), given.pop("encoding", None)
        source = given.pop("source", None)
        services.preview(
            batch=batch, sheet=sheet, encoding=encoding, source=source, mapping=Mapping(**given)
        )
        return _under_way(batch)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, pk: str) -> Response:
        """Apply the accepted rows, all or none."""
        services.apply(batch=(batch := self.get_object()), by=user_of(request))
        return _under_way(batch)

    @extend_schema(request=None, responses={202: ImportSerializer})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Undo the newest import. People's later work is kept, and listed in `remarks`."""
        services.undo(batch=(batch := self.get_object()), by=user_of(request))
        return _under_way(batch)

    @extend_schema(request=NewWorkBatchSerializer, responses={201: WorkBatchProgressSerializer})
    @action(detail=True, methods=["post"])
    def batch(self, request: Request, pk: str) -> Response:
        """Make a work batch of the import's funds. The import must have been applied."""
        given = validated(NewWorkBatchSerializer, request)
        return batch_created(request, funds_in(self.get_object()), given)

    @extend_schema(responses=RemarkSerializer(many=True))
    @action(detail=True)
    def remarks(self, request: Request, pk: str) -> Response:
        """List each rejected row and each conflict, with its reason."""
        pages = Pagination()
        page = pages.paginate_queryset(self.get_object().remarks.all(), request)
        return pages.get_paginated_response(RemarkSerializer(page, many=True).data)

    @extend_schema(responses=ChangeSerializer(many=True))
    @action(detail=True)
    def changes(self, request: Request, pk: str) -> Response:
        """List what the import changes in stored funds, field by field."""
        pages = Pagination()
        page = pages.paginate_queryset(self.get_object().changes.all(), request)
        return pages.get_paginated_response(ChangeSerializer(page, many=True).data)

    @extend_schema(request=SettleSerializer, responses=SettlementSerializer)
    @action(detail=True, methods=["post"])
    def settle(self, request: Request, pk: str) -> Response:
        """Settle open remarks of an applied import."""
        batch, given = self.get_object(), validated(SettleSerializer, request)
        ids = None if given["all"] else set(given.get("ids", ()))
        done = settle(batch=batch, choice=given["choice"], ids=ids, by=user_of(request))
        return Response(done._asdict())


def _under_way(batch: Import) -> Response:
    location = reverse("api:import-detail", args=[batch.pk])
    return Response(ImportSerializer(batch).data, status=202, headers={"Location": location})


class WatchedFileSerializer(serializers.ModelSerializer[WatchedFile]):
    class Meta:
        model = WatchedFile
        fields = ("name", "outcome", "reason", "batch", "at")


@requires(Role.EXPERT)
class WatchedFileViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[WatchedFile]):
    """The files seen in the watched folder, each with its outcome. `batch` is its import."""

    queryset = WatchedFile.objects.all()
    serializer_class = WatchedFileSerializer
    filterset_fields = ("outcome",)
