from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import validated
from kiidweb.corpus.facts import fact_text
from kiidweb.corpus.selectors.documents import language_order
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.documents.choices import choices_for
from kiidweb.documents.forms import completion_of
from kiidweb.documents.selectors import rereadings
from kiidweb.documents.services import order, queue, rereading
from kiidweb.jobs.api import JobSerializer, accepted
from kiidweb.transfer.models import QueuedDocument

LARGEST_ID = 2**63 - 1


def _id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


class OfferedValueSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(help_text="`name` or `house`.")
    value = serializers.CharField()
    reasons = serializers.ListField(child=serializers.CharField())


class QueuedDocumentSerializer(serializers.ModelSerializer[QueuedDocument]):
    choices = serializers.SerializerMethodField()

    class Meta:
        model = QueuedDocument
        fields = (
            "id",
            "kind",
            "file",
            "page",
            "reason",
            "found",
            "candidates",
            "settled",
            "fund",
            "choices",
        )

    @extend_schema_field(OfferedValueSerializer(many=True))
    def get_choices(self, queued: QueuedDocument) -> Any:
        return OfferedValueSerializer(choices_for(queued), many=True).data


class CompletionSerializer(serializers.Serializer[Any]):
    """The values that a person gives a document. An omitted field keeps the value that was read."""

    name = serializers.CharField(required=False)
    house = serializers.CharField(required=False, allow_blank=True)
    isins = serializers.ListField(child=serializers.CharField(), required=False)
    policy = serializers.CharField(required=False)
    document_type = serializers.CharField(required=False)
    date = serializers.DateField(required=False, allow_null=True)
    risk = serializers.IntegerField(required=False, allow_null=True)
    holding_years = serializers.FloatField(required=False, allow_null=True)
    ongoing_costs = serializers.FloatField(required=False, allow_null=True)
    sfdr = serializers.IntegerField(required=False, allow_null=True)
    currency = serializers.CharField(required=False, allow_null=True)
    benchmark = serializers.CharField(required=False, allow_null=True)
    benchmark_index = serializers.CharField(required=False, allow_null=True)
    stated_class = serializers.CharField(required=False, allow_null=True)
    feeder = serializers.BooleanField(required=False, allow_null=True)
    master_isin = serializers.CharField(required=False, allow_null=True)
    equity_min = serializers.FloatField(required=False, allow_null=True)
    equity_max = serializers.FloatField(required=False, allow_null=True)
    share_class = serializers.CharField(required=False, allow_null=True)
    hedged = serializers.BooleanField(required=False, allow_null=True)
    confirmed = serializers.BooleanField(
        default=False,
        help_text="The document is about the stored fund that has the given ISINs. Without this, "
        "ISINs that the PDF does not print and that a fund has are answered with 409.",
    )


class MatchSerializer(serializers.Serializer[Any]):
    fund = _id()


@requires(Role.ANALYST)
class QueuedDocumentViewSet(viewsets.ReadOnlyModelViewSet[QueuedDocument]):
    """The PDFs that an import could not read, or was unsure of."""

    queryset = QueuedDocument.objects.waiting()
    serializer_class = QueuedDocumentSerializer

    @extend_schema(request=CompletionSerializer)
    @action(detail=True, methods=["post"])
    def complete(self, request: Request, pk: str) -> Response:
        """Complete a document. It is added to the fund that has its ISINs, or to a new fund."""
        queued, given = self.get_object(), validated(CompletionSerializer, request)
        if "isins" in given:
            given["isins"] = " ".join(given["isins"])
        given |= {name: fact_text(given[name]) for name in ("feeder", "hedged") if name in given}
        confirmed, completion = given.pop("confirmed"), completion_of(queued, given)
        queue.complete(queued=queued, given=completion, by=user_of(request), confirmed=confirmed)
        return Response(QueuedDocumentSerializer(queued).data)

    @extend_schema(request=MatchSerializer)
    @action(detail=True, methods=["post"])
    def match(self, request: Request, pk: str) -> Response:
        """Say which fund a sub-fund of a prospectus is."""
        queued = self.get_object()
        fund = get_object_or_404(published_funds(), pk=validated(MatchSerializer, request)["fund"])
        queue.match(queued=queued, fund=fund, by=user_of(request))
        return Response(QueuedDocumentSerializer(queued).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def dismiss(self, request: Request, pk: str) -> Response:
        queue.dismiss(queued=(queued := self.get_object()), by=user_of(request))
        return Response(QueuedDocumentSerializer(queued).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Undo the completion or match of a document, and put it back in the queue."""
        queued = generics.get_object_or_404(QueuedDocument.objects.imported(), pk=pk)
        return accepted(queue.undo(queued=queued, by=user_of(request)))


class RereadSerializer(serializers.Serializer[Any]):
    fund = _id(required=False, help_text="Only this fund's PDFs.")


class ApplyCorrectionsSerializer(serializers.Serializer[Any]):
    job = _id(help_text="The id of the finished job that previewed the corrections.")
    funds = serializers.ListField(
        child=_id(), required=False, help_text="Correct only these funds."
    )


class AppliedCorrectionsSerializer(serializers.Serializer[Any]):
    mended = serializers.IntegerField(help_text="The number of funds that were corrected.")
    import_id = serializers.IntegerField(allow_null=True, help_text="Undo this import to go back.")


class LanguagesSerializer(serializers.Serializer[Any]):
    languages = serializers.ListField(child=serializers.CharField(max_length=8), max_length=50)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class DocumentViewSet(viewsets.ViewSet):
    @extend_schema(request=RereadSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def reread(self, request: Request) -> Response:
        """Read the stored PDFs again.

        The job's result previews the corrections; nothing changes.
        """
        pk = validated(RereadSerializer, request).get("fund")
        fund = get_object_or_404(published_funds(), pk=pk) if pk else None
        return accepted(rereading.preview_rereading(by=user_of(request), fund=fund))

    @extend_schema(request=ApplyCorrectionsSerializer, responses=AppliedCorrectionsSerializer)
    @action(detail=False, methods=["post"])
    def mend(self, request: Request) -> Response:
        """Apply the corrections that a rereading previewed."""
        given = validated(ApplyCorrectionsSerializer, request)
        job = get_object_or_404(rereadings(), pk=given["job"])
        batch = rereading.apply_rereading(job=job, by=user_of(request), fund_ids=given.get("funds"))
        count = rereading.corrected_funds(batch)
        return Response({"mended": count, "import_id": batch.pk if batch else None})

    @extend_schema(responses=LanguagesSerializer)
    @action(detail=False)
    def languages(self, request: Request) -> Response:
        """Show the order of preferred languages, which decides the text that a fund uses."""
        return Response({"languages": language_order()})

    @extend_schema(request=LanguagesSerializer, responses={202: JobSerializer})
    @languages.mapping.put
    def set_languages(self, request: Request) -> Response:
        given = validated(LanguagesSerializer, request)
        return accepted(order.set_language_order(by=user_of(request), **given))

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def choose(self, request: Request) -> Response:
        """Choose each fund's text again, by document type, language and date."""
        return accepted(order.follow_order(by=user_of(request)))


router = SimpleRouter()
router.register("documents/queue", QueuedDocumentViewSet, basename="queued-document")
router.register("documents", DocumentViewSet, basename="document")
urlpatterns = router.urls
