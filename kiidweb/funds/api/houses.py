from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import validated
from kiidweb.corpus.models import HouseChange
from kiidweb.corpus.selectors.houses import houses
from kiidweb.corpus.selectors.likely_merges import proposed_houses
from kiidweb.corpus.services.houses import change_house, undo_house_change
from kiidweb.readers.sheets.records import LONGEST_NAME


class HouseSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    aliases = serializers.ListField(child=serializers.CharField())
    group = serializers.CharField(allow_blank=True)
    funds = serializers.IntegerField()
    folds = serializers.DictField(child=serializers.IntegerField())


class HouseProposalSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="merge or group.")
    house = serializers.CharField(source="house.name")
    other = serializers.CharField(source="other.name")
    why = serializers.CharField()


class NewHouseChangeSerializer(serializers.Serializer[Any]):
    kind = serializers.ChoiceField(HouseChange.Kind.values)
    house = serializers.CharField(max_length=LONGEST_NAME)
    other = serializers.CharField(
        max_length=LONGEST_NAME, allow_blank=True, help_text="The house that stays, or the group."
    )


class HouseChangeSerializer(serializers.ModelSerializer[HouseChange]):
    kind = serializers.CharField()
    house = serializers.CharField()
    other = serializers.CharField(allow_null=True)
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = HouseChange
        fields = ("id", "kind", "house", "other", "by", "at", "undone")


@requires(Role.MANAGER)
class HouseViewSet(viewsets.ViewSet):
    @extend_schema(responses=HouseSerializer(many=True))
    def list(self, request: Request) -> Response:
        """List the houses and their groups, the largest first."""
        return Response(HouseSerializer(houses(), many=True).data)

    @extend_schema(responses=HouseProposalSerializer(many=True))
    @action(detail=False)
    def proposals(self, request: Request) -> Response:
        """List houses that may be the same or related.

        To confirm one, post it as a house change.
        """
        return Response(HouseProposalSerializer(proposed_houses(), many=True).data)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class HouseChangeViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[HouseChange]):
    """Merges of houses, their groups, and dismissed proposals."""

    queryset = HouseChange.objects.select_related("house", "other", "by")
    serializer_class = HouseChangeSerializer
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(request=NewHouseChangeSerializer, responses={201: HouseChangeSerializer})
    def create(self, request: Request) -> Response:
        change = change_house(by=user_of(request), **validated(NewHouseChangeSerializer, request))
        return Response(HouseChangeSerializer(change).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        undo_house_change(change=self.get_object())
        return Response(HouseChangeSerializer(self.get_object()).data)
