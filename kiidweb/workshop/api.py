from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field, TypeAdapter
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.rest import BoundedJSONParser, CheckedMultiPartParser, validated
from kiidweb.corpus.services import taxonomies as services
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.taxonomy import rulesfile, selectors
from kiidweb.taxonomy.models import Taxonomy, TaxonomyVersion
from kiidweb.workshop import forms
from kiidweb.workshop.files import MEDIA_TYPES, RulesFile, as_rules_file, download
from kiidweb.workshop.selectors.advice import TaxonomyAdvice, advice_on
from kiidweb.workshop.selectors.description import TaxonomyDescription, describe
from kiidweb.workshop.selectors.figures import held_out
from kiidweb.workshop.selectors.hits import KeywordHits, keyword_hits
from kiidweb.workshop.services import (
    Action,
    EditPreview,
    load_rules,
    parse,
    preview_action,
    preview_rules,
    take_action,
)


class TaxonomySerializer(serializers.ModelSerializer[Taxonomy]):
    archived = serializers.BooleanField(source="is_archived", read_only=True)

    class Meta:
        model = Taxonomy
        fields = ("id", "name", "version", "archived")
        read_only_fields = ("version",)


class TaxonomyVersionSerializer(serializers.ModelSerializer[TaxonomyVersion]):
    by = serializers.CharField(source="author")

    class Meta:
        model = TaxonomyVersion
        fields = ("taxonomy", "number", "summary", "why", "by", "at", "undone")


class ProposedEdit(BaseModel):
    edit: Action


class SignedEdit(ProposedEdit):
    version: int = Field(description="The version that you saw. An outdated one gets status 409.")
    why: str = Field("", max_length=MAX_REASON_LENGTH)


class RulesToLoad(BaseModel):
    content: str = Field("", description="The text of a rules file.")
    published: bool = Field(False, description="Load the published taxonomies instead.")
    versions: dict[str, int] = Field({}, description="The versions that you saw, by name.")
    why: str = Field("", max_length=MAX_REASON_LENGTH)
    dry_run: bool = False


class LoadedRules(BaseModel):
    taxonomies: list[EditPreview]


class LoadedSheet(LoadedRules):
    notes: list[str]


class SheetSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(help_text="A methodology sheet: a row per class.")
    why = serializers.CharField(max_length=MAX_REASON_LENGTH, default="")
    dry_run = serializers.BooleanField(default=False)


class VersionChanges(BaseModel):
    changes: list[str]


EDIT, PROPOSAL, LOAD = TypeAdapter(SignedEdit), TypeAdapter(ProposedEdit), TypeAdapter(RulesToLoad)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class TaxonomyViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Taxonomy]):
    """Taxonomies, with their classes, links, keywords and versions."""

    serializer_class = TaxonomySerializer
    parser_classes = (BoundedJSONParser,)

    def get_queryset(self) -> QuerySet[Taxonomy]:
        return selectors.visible_taxonomies()

    def create(self, request: Request) -> Response:
        name = validated(TaxonomySerializer, request)["name"]
        taxonomy = services.create_taxonomy(name=name, by=user_of(request))
        return Response(TaxonomySerializer(taxonomy).data, status=201)

    @extend_schema(responses=TaxonomyDescription)
    def retrieve(self, request: Request, pk: str) -> Response:
        return as_response(describe(self.get_object()))

    @extend_schema(request=ProposedEdit, responses=EditPreview)
    @action(detail=True, methods=["post"])
    def preview(self, request: Request, pk: str) -> Response:
        """Preview an edit: the funds that would move, and estimated scores before and after."""
        edit = parse(PROPOSAL, request.data).edit
        return as_response(preview_action(self.get_object(), edit))

    @extend_schema(request=SignedEdit, responses={201: TaxonomyVersionSerializer})
    @action(detail=True, methods=["post"])
    def edits(self, request: Request, pk: str) -> Response:
        """Make an edit, undo one, restore a version or archive the taxonomy."""
        given = parse(EDIT, request.data)
        version = take_action(
            self.get_object(),
            given.edit,
            seen_version=given.version,
            by=user_of(request),
            why=given.why,
        )
        return Response(TaxonomyVersionSerializer(version).data, status=201)

    @extend_schema(responses=TaxonomyVersionSerializer(many=True))
    @action(detail=True)
    def versions(self, request: Request, pk: str) -> Response:
        """List who changed what and why, the newest first."""
        history: QuerySet[Any] = self.get_object().versions.select_related("by")
        page = self.paginate_queryset(history)
        return self.get_paginated_response(TaxonomyVersionSerializer(page, many=True).data)

    @extend_schema(
        parameters=[OpenApiParameter("from", int), OpenApiParameter("to", int)],
        responses=VersionChanges,
    )
    @action(detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        """List the changes between two versions: by default, the first and the newest."""
        taxonomy = self.get_object()
        first, second = forms.versions_in(request.query_params, taxonomy)
        return as_response(
            VersionChanges(changes=selectors.changes_between(taxonomy, first, second))
        )

    @extend_schema(responses=TaxonomyAdvice)
    @action(detail=True)
    def advice(self, request: Request, pk: str) -> Response:
        """Suggest a condition that the labels follow, and confused classes to link or merge."""
        taxonomy = self.get_object()
        return as_response(advice_on(taxonomy, held_out(taxonomy)))

    @extend_schema(
        parameters=[OpenApiParameter("phrase", required=True), OpenApiParameter("points_to")],
        responses=KeywordHits,
    )
    @action(detail=True)
    def hits(self, request: Request, pk: str) -> Response:
        """Count the funds whose name or policy has a keyword, with examples."""
        query = request.query_params
        return as_response(
            keyword_hits(self.get_object(), query.get("phrase", ""), query.get("points_to"))
        )

    @extend_schema(
        parameters=[OpenApiParameter("as", enum=list(MEDIA_TYPES), default="yaml")],
        responses={(200, "application/yaml"): str},
    )
    @action(detail=False)
    def dump(self, request: Request) -> HttpResponse:
        """Download every taxonomy, as a rules file or as a methodology sheet."""
        return download(request.query_params.get("as", "yaml"))

    @extend_schema(request=SheetSerializer, responses=LoadedSheet)
    @action(detail=False, methods=["post"], parser_classes=[CheckedMultiPartParser])
    def sheet(self, request: Request) -> Response:
        """Add and update the classes of a methodology sheet, and say what that changes."""
        given = validated(SheetSerializer, request)
        return load_sheet(request, as_rules_file(given["file"], given["file"].name), given)

    @extend_schema(request=RulesToLoad, responses=LoadedRules)
    @action(detail=False, methods=["post"])
    def load(self, request: Request) -> Response:
        """Make the taxonomies that a rules file names match it, and say what that changes."""
        given = parse(LOAD, request.data)
        if given.published == bool(given.content):
            raise Refused("Send either `content` or `published`.")
        content = given.content.encode(errors="surrogatepass") or rulesfile.PUBLISHED.read_bytes()
        previews = preview_rules(content)
        if not given.dry_run:
            load_rules(content, seen_versions=given.versions, by=user_of(request), why=given.why)
        return as_response(LoadedRules(taxonomies=previews))


def load_sheet(request: Request, file: RulesFile, given: dict[str, Any]) -> Response:
    """Preview a sheet and, unless it is a dry run, load it. `given` is the validated request."""
    previews = preview_rules(file.content, with_tables=given["dry_run"])
    if not given["dry_run"]:
        seen = {effect.taxonomy: effect.version for effect in previews}
        load_rules(file.content, seen_versions=seen, by=user_of(request), why=given["why"])
    return as_response(LoadedSheet(taxonomies=previews, notes=file.notes))


def as_response(value: BaseModel) -> Response:
    return Response(value.model_dump(mode="json"))


router = SimpleRouter()
router.register("taxonomies", TaxonomyViewSet, basename="taxonomy")
urlpatterns = router.urls
