from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import validated
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.runs.sources.selectors import live_sources
from kiidweb.sources import serializers as shapes
from kiidweb.sources.selectors.asking import AskingPlan
from kiidweb.sources.selectors.comparison import SourceComparison
from kiidweb.sources.services.external import load_external, map_values
from kiidweb.sources.services.language_model import switch_off, switch_on
from kiidweb.sources.services.sources import allow_acceptance, remove_source
from kiidweb.sources.sheets import ExternalRow
from kiidweb.taxonomy.selectors import get_taxonomy


def _plan(given: dict[str, Any]) -> AskingPlan:
    return AskingPlan(get_taxonomy(given["taxonomy"]), given["scope"], given["trial_funds"])


@requires(Role.MANAGER, to_change=Role.EXPERT)
class SourceViewSet(viewsets.ReadOnlyModelViewSet[SuggestionSource]):
    """Sources of suggestions beside the local model."""

    queryset = live_sources()
    serializer_class = shapes.SourceSerializer

    def destroy(self, request: Request, pk: str) -> Response:
        """Remove a source and its suggestions."""
        remove_source(source=self.get_object())
        return Response(status=204)

    @extend_schema(
        parameters=[shapes.SourceTaxonomySerializer], responses=shapes.SourceComparisonSerializer
    )
    @action(detail=False)
    def comparison(self, request: Request) -> Response:
        """Compare all sources of a taxonomy on the same test funds."""
        taxonomy = get_taxonomy(request.query_params.get("taxonomy", ""))
        return Response(shapes.SourceComparisonSerializer(SourceComparison.of(taxonomy)).data)

    @extend_schema(request=shapes.ExternalLoadSerializer, responses=shapes.ExternalLoadedSerializer)
    @action(detail=False, methods=["post"])
    def external(self, request: Request) -> Response:
        """Load another system's classes as suggestions. The source is created if it is new."""
        given = validated(shapes.ExternalLoadSerializer, request)
        rows = [
            ExternalRow(number, row["fund_id"], row["isin"], row["value"])
            for number, row in enumerate(given["suggestions"], start=1)
        ]
        taxonomy, by = get_taxonomy(given["taxonomy"]), user_of(request)
        loaded = load_external(taxonomy=taxonomy, name=given["name"], rows=rows, by=by)
        return Response(shapes.ExternalLoadedSerializer(loaded).data)

    @extend_schema(request=shapes.SourceMappingSerializer)
    @action(detail=True, methods=["post"])
    def mapping(self, request: Request, pk: str) -> Response:
        """Say which class each of an external source's values stands for."""
        source = self.get_object()
        map_values(source=source, **validated(shapes.SourceMappingSerializer, request))
        return Response(self.get_serializer(source).data)

    @extend_schema(request=shapes.AskingSerializer, responses=shapes.AskingPlanSerializer)
    @action(detail=False, methods=["post"])
    def plan(self, request: Request) -> Response:
        """Preview what the language model would be sent, and the cost. Nothing is sent."""
        plan = _plan(validated(shapes.AskingSerializer, request))
        return Response(shapes.AskingPlanSerializer(plan).data)

    @extend_schema(request=shapes.AskingConsentSerializer, responses={202: serializer_class})
    @action(detail=False, methods=["post"], url_path="switch-on")
    def switch_on(self, request: Request) -> Response:
        """Switch the language model on for a taxonomy, with this many more tokens to spend."""
        given = validated(shapes.AskingConsentSerializer, request)
        consent = {field: given[field] for field in ("seen_destination", "token_cap")}
        source = switch_on(plan=_plan(given), **consent, by=user_of(request))
        return Response(self.get_serializer(source).data, status=202)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="switch-off")
    def switch_off(self, request: Request, pk: str) -> Response:
        """Stop sending funds to the language model. Its suggestions so far are kept."""
        switch_off(source=(source := self.get_object()))
        return Response(self.get_serializer(source).data)

    @extend_schema(request=shapes.SourceAcceptanceSerializer)
    @action(detail=True, methods=["post"])
    def acceptance(self, request: Request, pk: str) -> Response:
        """Allow or forbid auto-accept in the classes where this source is accurate enough."""
        source = self.get_object()
        allow_acceptance(source=source, **validated(shapes.SourceAcceptanceSerializer, request))
        return Response(self.get_serializer(source).data)


router = SimpleRouter()
router.register("sources", SourceViewSet, basename="source")
urlpatterns = router.urls
