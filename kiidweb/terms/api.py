from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import CheckedMultiPartParser, validated
from kiidweb.jobs.api import JobSerializer, accepted, result_or_accepted
from kiidweb.terms.models import Term
from kiidweb.terms.selectors.glossary import all_concepts
from kiidweb.terms.serializers import (
    ConceptSerializer,
    DefinitionSerializer,
    RankedTermsSerializer,
    TermDecisionSerializer,
    TermEventSerializer,
    TermFileSerializer,
    TermImportSerializer,
    TermSerializer,
    TermsToRankSerializer,
    TermTrainingSerializer,
)
from kiidweb.terms.services.glossary import (
    add_concept,
    add_term,
    decide_term,
    define_concept,
    remove_concept,
    start_measuring,
    start_ranking,
    start_training,
    undo_decision,
)
from kiidweb.terms.services.imports import import_terms
from kiidweb.terms.sheets import read_sheet


@requires(Role.MANAGER, to_change=Role.ANALYST)
class TermViewSet(viewsets.ReadOnlyModelViewSet[Term]):
    """The glossary's terms."""

    queryset = Term.objects.defer("ranking")
    serializer_class = TermSerializer
    filterset_fields = ("concept",)
    lookup_value_regex = r"\d+"

    def create(self, request: Request) -> Response:
        """Add a term. It waits for review unless its concept is given."""
        term = add_term(**validated(TermSerializer, request), by=user_of(request))
        return Response(TermSerializer(term).data, status=201)

    @extend_schema(request=TermDecisionSerializer)
    @action(detail=True, methods=["post"])
    def decide(self, request: Request, pk: str) -> Response:
        """Confirm or correct a term's concept. A stale revision gets 409."""
        decision = validated(TermDecisionSerializer, request)
        term = decide_term(text=self.get_object().text, **decision, by=user_of(request))
        return Response(TermSerializer(term).data)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"])
    def undo(self, request: Request) -> Response:
        """Take back your newest decision."""
        return Response(TermSerializer(undo_decision(by=user_of(request))).data)

    @extend_schema(responses=TermEventSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def history(self, request: Request, pk: str) -> Response:
        """Every change of a term's concept, the newest first."""
        events = self.get_object().events.select_related("by")
        return Response(TermEventSerializer(events, many=True).data)

    @signed_in
    @extend_schema(
        request=TermsToRankSerializer, responses={200: RankedTermsSerializer, 202: JobSerializer}
    )
    @action(detail=False, methods=["post"])
    def rank(self, request: Request) -> Response:
        """Rank the concepts for any terms, without adding them."""
        texts = validated(TermsToRankSerializer, request)["terms"]
        return result_or_accepted(start_ranking(texts=texts, by=user_of(request)))

    @requires(Role.EXPERT)
    @extend_schema(request=TermFileSerializer, responses=TermImportSerializer)
    @action(
        detail=False, methods=["post"], url_path="import", parser_classes=[CheckedMultiPartParser]
    )
    def import_file(self, request: Request) -> Response:
        """Import a file with the columns `term` and `concept`."""
        file = validated(TermFileSerializer, request)["file"]
        report = import_terms(sheet=read_sheet(file, name=file.name), by=user_of(request))
        return Response(TermImportSerializer(report).data)

    @requires(Role.EXPERT)
    @extend_schema(request=TermTrainingSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def train(self, request: Request) -> Response:
        """Train a recipe on the glossary, and use it from then on."""
        given = validated(TermTrainingSerializer, request)
        return accepted(start_training(**given, by=user_of(request)))

    @requires(Role.EXPERT)
    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def evaluate(self, request: Request) -> Response:
        """Score the recipe in use over five folds. The job's result has the scores."""
        return accepted(start_measuring(by=user_of(request)))


@requires(Role.MANAGER, to_change=Role.EXPERT)
class Concepts(APIView):
    """The concepts, which are the kinds of instrument that a term can belong to."""

    @extend_schema(responses=ConceptSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(ConceptSerializer(all_concepts(), many=True).data)

    @extend_schema(request=ConceptSerializer, responses={201: ConceptSerializer})
    def post(self, request: Request) -> Response:
        concept = add_concept(**validated(ConceptSerializer, request))
        return Response(ConceptSerializer(concept).data, status=201)


@requires(Role.EXPERT)
class OneConcept(APIView):
    @extend_schema(request=DefinitionSerializer, responses=ConceptSerializer)
    def put(self, request: Request, name: str) -> Response:
        """Change a concept's definition."""
        given = validated(DefinitionSerializer, request)
        return Response(ConceptSerializer(define_concept(name=name, **given)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Remove a concept that has no terms."""
        remove_concept(name=name)
        return Response(status=204)


router = SimpleRouter()
router.register("terms", TermViewSet)
urlpatterns = [
    *router.urls,
    path("concepts/", Concepts.as_view(), name="concepts"),
    path("concepts/<path:name>/", OneConcept.as_view(), name="concept"),
]
