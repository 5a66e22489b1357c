from dataclasses import asdict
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
from kiidweb.knowledge.services import correct_class, remove_phrase, set_catch_all, set_phrase
from kiidweb.knowledge.understood import understood
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy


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


class TaxonomyNameSerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField()


class ClassCorrectionSerializer(TaxonomyNameSerializer):
    category = serializers.CharField(help_text="The class's name or code.")
    means = serializers.CharField(
        max_length=MAX_PHRASE_LENGTH,
        allow_blank=True,
        help_text='Known words, such as "Asia ex Japan". Blank takes the correction back.',
    )


class CatchAllSerializer(TaxonomyNameSerializer):
    category = serializers.CharField(
        allow_blank=True, help_text="Leave blank to let the model choose."
    )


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
        """List every concept, with the phrases that name it."""
        return Response(phrases_by_concept())

    @extend_schema(parameters=[TriedTextSerializer], responses=MentionSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def read(self, request: Request) -> Response:
        """Show the concepts that the model recognises in a text."""
        mentions = mentions_in(asked(TriedTextSerializer, request)["text"])
        return Response([mention._asdict() for mention in mentions])

    @extend_schema(parameters=[TaxonomyNameSerializer], responses=OpenApiTypes.OBJECT)
    @action(detail=False)
    def classes(self, request: Request) -> Response:
        """Show how each class of a taxonomy was understood, with example funds."""
        return _classes_of(get_taxonomy(asked(TaxonomyNameSerializer, request)["taxonomy"]))

    @extend_schema(request=ClassCorrectionSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"])
    def correct(self, request: Request) -> Response:
        """Say what a class means. The response is the same as that of `classes`."""
        given = validated(ClassCorrectionSerializer, request)
        taxonomy, name = get_taxonomy(given["taxonomy"]), given["category"]
        correct_class(taxonomy=taxonomy, name=name, means=given["means"], by=user_of(request))
        return _classes_of(taxonomy)

    @extend_schema(request=CatchAllSerializer, responses=OpenApiTypes.OBJECT)
    @action(detail=False, methods=["post"], url_path="catch-all")
    def catch_all(self, request: Request) -> Response:
        """Choose the class for funds that fit no other. The response is that of `classes`."""
        given = validated(CatchAllSerializer, request)
        taxonomy = get_taxonomy(given["taxonomy"])
        set_catch_all(taxonomy=taxonomy, name=given["category"], by=user_of(request))
        return _classes_of(taxonomy)


def _classes_of(taxonomy: Taxonomy) -> Response:
    return Response(asdict(understood(taxonomy)))


router = SimpleRouter()
router.register("knowledge", PhraseViewSet)
urlpatterns = router.urls
