from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import asked, validated
from kiidweb.knowledge.forms import MAX_TRIED_LENGTH
from kiidweb.knowledge.models import MAX_PHRASE_LENGTH, Phrase
from kiidweb.knowledge.selectors import mentions_in, phrases_by_concept
from kiidweb.knowledge.services import remove_phrase, set_phrase


class PhraseSerializer(serializers.ModelSerializer[Phrase]):
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = Phrase
        fields = ("id", "text", "concepts", "by", "at")


class NewPhraseSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=MAX_PHRASE_LENGTH)
    means = serializers.ListField(
        child=serializers.CharField(),
        help_text='Concepts ("region:europe") or known words ("Japan"). Empty: it means nothing.',
    )


class TriedTextSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=MAX_TRIED_LENGTH)


class MentionSerializer(serializers.Serializer[Any]):
    words = serializers.CharField()
    concepts = serializers.ListField(child=serializers.CharField())
    role = serializers.CharField()


@requires(Role.MANAGER, to_change=Role.EXPERT)
class PhraseViewSet(
    mixins.ListModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet[Phrase]
):
    """The phrases that experts have added to the model's knowledge."""

    queryset = Phrase.objects.select_related("by")
    serializer_class = PhraseSerializer

    @extend_schema(request=NewPhraseSerializer, responses={201: PhraseSerializer})
    def create(self, request: Request) -> Response:
        """Add a phrase, or change what it means."""
        given = validated(NewPhraseSerializer, request)
        phrase = set_phrase(text=given["text"], meanings=given["means"], by=user_of(request))
        return Response(PhraseSerializer(phrase).data, status=201)

    def perform_destroy(self, instance: Phrase) -> None:
        remove_phrase(phrase=instance)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def concepts(self, request: Request) -> Response:
        """Every concept, with the phrases that name it."""
        return Response(phrases_by_concept())

    @extend_schema(parameters=[TriedTextSerializer], responses=MentionSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def read(self, request: Request) -> Response:
        """What the model recognises in a text."""
        mentions = mentions_in(asked(TriedTextSerializer, request)["text"])
        return Response([mention._asdict() for mention in mentions])


router = SimpleRouter()
router.register("knowledge", PhraseViewSet)
urlpatterns = router.urls
