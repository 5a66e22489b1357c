from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.rest import validated
from kiidweb.corpus.models import Regrouping
from kiidweb.corpus.selectors.likely_merges import proposed_funds
from kiidweb.corpus.services.regroupings import keep_apart, merge_funds, undo_regrouping
from kiidweb.funds.views.fund import fund_or_404
from kiidweb.taxonomy.selectors import get_taxonomy


class RegroupingSerializer(serializers.ModelSerializer[Regrouping]):
    kind = serializers.CharField(help_text="split or merge.")
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = Regrouping
        fields = ("id", "kind", "source", "target", "by", "at", "undone")


class FundPairSerializer(serializers.Serializer[Any]):
    fund = serializers.IntegerField(
        min_value=1, max_value=LARGEST_ID, help_text="The fund that stays."
    )
    other = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)


class FundMergeSerializer(FundPairSerializer):
    choices = serializers.DictField(
        child=serializers.IntegerField(),
        default=dict,
        help_text="For each taxonomy in which the labels differ, the fund whose label is kept.",
    )


class FundProposalSerializer(serializers.Serializer[Any]):
    fund = serializers.IntegerField(source="fund.pk")
    other = serializers.IntegerField(source="other.pk")
    why = serializers.CharField()


class UndoneRegroupingSerializer(serializers.Serializer[Any]):
    outcome = serializers.CharField()


@requires(Role.MANAGER, to_change=Role.EXPERT)
class RegroupingViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Regrouping]):
    """Splits and merges of funds. Share classes went from `source` to `target`."""

    queryset = Regrouping.objects.select_related("by").order_by("-pk")
    serializer_class = RegroupingSerializer
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(responses=FundProposalSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def proposals(self, request: Request) -> Response:
        """List the pairs of funds that may be duplicates."""
        return Response(FundProposalSerializer(proposed_funds(), many=True).data)

    @extend_schema(request=FundMergeSerializer, responses={201: RegroupingSerializer})
    @action(detail=False, methods=["post"])
    def merge(self, request: Request) -> Response:
        given = validated(FundMergeSerializer, request)
        merged = merge_funds(
            fund=fund_or_404(given["fund"]),
            other=fund_or_404(given["other"]),
            choices={
                get_taxonomy(name, archived_too=True).pk: pk
                for name, pk in given["choices"].items()
            },
            by=user_of(request),
        )
        return Response(RegroupingSerializer(merged).data, status=201)

    @extend_schema(request=FundPairSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def dismiss(self, request: Request) -> Response:
        """Stop proposing this pair as duplicates."""
        given = validated(FundPairSerializer, request)
        keep_apart(fund=fund_or_404(given["fund"]), other=fund_or_404(given["other"]))
        return Response(status=204)

    @requires(Role.ANALYST)
    @extend_schema(request=None, responses=UndoneRegroupingSerializer)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Undo a split or a merge. Undoing a merge needs the expert role."""
        outcome = undo_regrouping(regrouping=self.get_object(), by=user_of(request))
        return Response({"outcome": outcome})
