"""The API of decision tables and category tables.

To change a single row, edit its taxonomy through the taxonomies API.
"""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field, TypeAdapter
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import BoundedJSONParser, CheckedMultiPartParser, validated
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.core.tables import FORMATS
from kiidweb.corpus.selectors.attributes import get_attribute
from kiidweb.corpus.services.attributes import set_notation
from kiidweb.readers.sheets.values import Notation
from kiidweb.review.selectors.blind_checks import blind_funds
from kiidweb.rulebook.selectors.categories import (
    Categories,
    CategoryDetail,
    categories_of,
    category_detail,
)
from kiidweb.rulebook.selectors.figures import RuleFigures, rules_of
from kiidweb.rulebook.selectors.proposed import ProposedRule, proposed_rules
from kiidweb.rulebook.selectors.trial import RulePreview, try_rule
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies
from kiidweb.taxonomy.table_edits import SetRule
from kiidweb.workshop import files
from kiidweb.workshop.api import LoadedSheet, SheetSerializer, as_response, load_sheet
from kiidweb.workshop.services import parse

TAXONOMY = OpenApiParameter("taxonomy", required=True, description="Its name.")
FORM = OpenApiParameter("as", enum=list(FORMATS), default="csv")
A_SHEET = {(200, "text/csv"): str}


class RuleList(BaseModel):
    rules: list[RuleFigures]


class ProposedRules(BaseModel):
    rules: list[ProposedRule]


class RuleToTry(BaseModel):
    taxonomy: str = Field(max_length=MAX_NAME_LENGTH)
    rule: SetRule


class ColumnNotation(BaseModel):
    attribute: str
    notation: Notation


class DecisionSheetSerializer(SheetSerializer):
    file = serializers.FileField(help_text="A decision table: a row per rule.")


class CategorySheetSerializer(SheetSerializer):
    file = serializers.FileField(help_text="A category table: a row per category.")
    taxonomy = serializers.CharField(max_length=MAX_NAME_LENGTH, help_text="It is added if new.")


TO_TRY, NOTATION = TypeAdapter(RuleToTry), TypeAdapter(ColumnNotation)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class RuleViewSet(viewsets.ViewSet):
    """The rules that give share classes their classes."""

    parser_classes = (BoundedJSONParser,)

    @extend_schema(responses=RuleList, operation_id="rules_list")
    def list(self, request: Request) -> Response:
        """List every rule in order, with what it decides and its record in the blind audit."""
        return as_response(RuleList(rules=[r for t in live_taxonomies() for r in rules_of(t)]))

    @extend_schema(request=DecisionSheetSerializer, responses=LoadedSheet)
    @action(detail=False, methods=["post"], parser_classes=[CheckedMultiPartParser])
    def load(self, request: Request) -> Response:
        """Replace the rules of each taxonomy that a sheet names, and say what that changes."""
        given = validated(DecisionSheetSerializer, request)
        content = files.decision_table_file(given["file"], given["file"].name)
        return load_sheet(request, content, given)

    @extend_schema(parameters=[FORM], responses=A_SHEET)
    @action(detail=False)
    def dump(self, request: Request) -> HttpResponse:
        """Download every rule as a sheet that can be loaded again."""
        return files.download_sheet(files.decision_table(), "rules", _form(request))

    @extend_schema(request=RuleToTry, responses=RulePreview)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request) -> Response:
        """Show what a rule would decide, its agreement with labels, and which rules come first."""
        given = parse(TO_TRY, request.data)
        trial = try_rule(get_taxonomy(given.taxonomy), given.rule)
        hidden = blind_funds(user_of(request))
        trial.disagreements = [fund for fund in trial.disagreements if fund.id not in hidden]
        return as_response(trial)

    @extend_schema(parameters=[TAXONOMY], responses=ProposedRules)
    @action(detail=False)
    def proposed(self, request: Request) -> Response:
        """Propose rules that people's labels already follow."""
        return as_response(ProposedRules(rules=proposed_rules(_taxonomy(request))))

    @extend_schema(request=ColumnNotation, responses=ColumnNotation)
    @action(detail=False, methods=["post"])
    def notation(self, request: Request) -> Response:
        """Say how a column of numbers or dates is written, so that rules may compare it."""
        given = parse(NOTATION, request.data)
        attribute = get_attribute(given.attribute)
        set_notation(attribute=attribute, notation=given.notation.value, by=user_of(request))
        return as_response(given)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class CategoryViewSet(viewsets.ViewSet):
    """The categories that follow from the classes."""

    parser_classes = (BoundedJSONParser,)

    @extend_schema(parameters=[TAXONOMY], responses=Categories, operation_id="categories_list")
    def list(self, request: Request) -> Response:
        """List each category with its classes and size, and the classes that have no category."""
        return as_response(categories_of(_taxonomy(request)))

    @extend_schema(
        parameters=[TAXONOMY, OpenApiParameter("name", required=True)], responses=CategoryDetail
    )
    @action(detail=False)
    def category(self, request: Request) -> Response:
        """Show one category's definition, rules, members and recent changes of membership."""
        name, hidden = request.query_params.get("name", ""), blind_funds(user_of(request))
        return as_response(category_detail(_taxonomy(request), name, hidden))

    @extend_schema(request=CategorySheetSerializer, responses=LoadedSheet)
    @action(detail=False, methods=["post"], parser_classes=[CheckedMultiPartParser])
    def load(self, request: Request) -> Response:
        """Replace a taxonomy's category table, and say what that changes."""
        given: dict[str, Any] = validated(CategorySheetSerializer, request)
        content = files.category_table_file(given["file"], given["file"].name, given["taxonomy"])
        return load_sheet(request, content, given)

    @extend_schema(parameters=[TAXONOMY, FORM], responses=A_SHEET)
    @action(detail=False)
    def dump(self, request: Request) -> HttpResponse:
        """Download a taxonomy's category table as a sheet that can be loaded again."""
        sheet = files.category_table(_taxonomy(request).name)
        return files.download_sheet(sheet, "categories", _form(request))


def _taxonomy(request: Request) -> Taxonomy:
    return get_taxonomy(request.query_params.get("taxonomy", ""))


def _form(request: Request) -> str:
    return request.query_params.get("as", "csv")


router = SimpleRouter()
router.register("rules", RuleViewSet, basename="rule")
router.register("categories", CategoryViewSet, basename="category")
urlpatterns = router.urls
