from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import validated
from kiidweb.readers.sheets.limits import LONGEST_HEADING
from kiidweb.transfer.column_kinds import KINDS, columns, turn_column


class ColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=LONGEST_HEADING + 50)
    kind = serializers.ChoiceField(KINDS)
    type = serializers.CharField(
        read_only=True, help_text="For an attribute: text, number or date."
    )


class TurnedSerializer(serializers.Serializer[Any]):
    outcome = serializers.CharField()


@requires(Role.MANAGER, to_change=Role.EXPERT)
class ColumnViewSet(viewsets.ViewSet):
    @extend_schema(responses=ColumnSerializer(many=True))
    def list(self, request: Request) -> Response:
        """List the taxonomies and the attributes."""
        return Response([column._asdict() for column in columns()])

    @extend_schema(request=ColumnSerializer, responses=TurnedSerializer)
    @action(detail=False, methods=["post"])
    def turn(self, request: Request) -> Response:
        """Convert the column of this name into a taxonomy or an attribute."""
        given = validated(ColumnSerializer, request)
        outcome = turn_column(name=given["name"], into=given["kind"], by=user_of(request))
        return Response({"outcome": outcome})
