from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.accuracy import selectors, services
from kiidweb.accuracy.models import AccuracySample
from kiidweb.accuracy.serializers import (
    AccuracySampleSerializer,
    BlindQuestionSerializer,
    DisputedClassSerializer,
)
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.rest import validated
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.selectors.releases import get_release
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.taxonomy.classes import MAX_CLASSES


class NewAccuracySampleSerializer(serializers.Serializer[Any]):
    release = serializers.CharField(max_length=MAX_NAME_LENGTH, help_text="The release's name.")
    size = serializers.IntegerField(
        min_value=1, max_value=services.LARGEST_SIZE, default=services.USUAL_SIZE
    )


class SampleAnswerSerializer(serializers.Serializer[Any]):
    item = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    classes = serializers.ListField(
        child=serializers.CharField(max_length=MAX_NAME_LENGTH),
        max_length=MAX_CLASSES,
        help_text="The classes' names. An empty list means that the text does not say.",
    )


class SampleSettlementSerializer(SampleAnswerSerializer):
    comment = serializers.CharField(max_length=MAX_REASON_LENGTH, allow_blank=True, default="")


@requires(Role.MANAGER, to_change=Role.EXPERT)
class AccuracySampleViewSet(viewsets.ReadOnlyModelViewSet[AccuracySample]):
    """Blind random checks of releases. `result` is null until a sample is finished."""

    queryset = AccuracySample.objects.select_related("release")
    serializer_class = AccuracySampleSerializer
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(request=NewAccuracySampleSerializer, responses={201: AccuracySampleSerializer})
    def create(self, request: Request) -> Response:
        given = validated(NewAccuracySampleSerializer, request)
        sample = services.draw_sample(
            release=get_release(given["release"]), size=given["size"], by=user_of(request)
        )
        return Response(AccuracySampleSerializer(sample).data, status=201)

    @requires(Role.ANALYST)
    @extend_schema(request=None, responses={200: BlindQuestionSerializer, 204: None})
    @action(detail=True, methods=["post"])
    def next(self, request: Request, pk: str) -> Response:
        """Return the next class for you to check, or status 204 if none is left for you."""
        item = services.next_to_check(sample=self.get_object(), user=user_of(request))
        return Response(BlindQuestionSerializer(item).data) if item else Response(status=204)

    @requires(Role.ANALYST)
    @extend_schema(request=SampleAnswerSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def answer(self, request: Request, pk: str) -> Response:
        services.record_answer(**self._given(SampleAnswerSerializer), by=user_of(request))
        return Response(status=204)

    @extend_schema(responses=DisputedClassSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def disagreements(self, request: Request, pk: str) -> Response:
        """List the disagreements that you may settle."""
        items = selectors.to_settle(self.get_object(), user_of(request))
        return Response(DisputedClassSerializer(items, many=True).data)

    @extend_schema(request=SampleSettlementSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def settle(self, request: Request, pk: str) -> Response:
        """Say which class was right. If the release was wrong, a correction is proposed."""
        services.settle(**self._given(SampleSettlementSerializer), by=user_of(request))
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def finish(self, request: Request, pk: str) -> Response:
        """Finish the sample with what has been checked. If nothing has, it is deleted."""
        services.finish_early(sample=self.get_object())
        return Response(status=204)

    def _given(self, serializer: type[SampleAnswerSerializer]) -> dict[str, Any]:
        given = validated(serializer, self.request)
        return given | {"item": get_object_or_404(self.get_object().items, pk=given["item"])}


router = SimpleRouter()
router.register("accuracy-samples", AccuracySampleViewSet, basename="accuracy-sample")
urlpatterns = router.urls
