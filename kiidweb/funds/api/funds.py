from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, signed_in, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import validated
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.attributes import attributes_of
from kiidweb.corpus.selectors.history import documents_of, label_events
from kiidweb.corpus.services.closures import close_share_classes, reopen_share_classes
from kiidweb.corpus.services.corrections import correct_attribute
from kiidweb.corpus.services.funds import correct_fund, set_archived
from kiidweb.corpus.services.regroupings import split_off_share_classes
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.funds.api.identifiers import FINDERS, MOST_NAMED, IdentifierFilter
from kiidweb.funds.api.serializers import DocumentSerializer, FundSerializer, LabelEventSerializer
from kiidweb.funds.selectors import classifications_of
from kiidweb.funds.views.fund import fund_or_404
from kiidweb.readers.sheets.limits import CELL_CHARACTERS, LONGEST_HEADING
from kiidweb.readers.sheets.records import LONGEST_ID, LONGEST_NAME
from kiidweb.review.filters import FundFilter
from kiidweb.review.services.sightings import note_seen
from kiidweb.taxonomy.selectors import live_taxonomies


class CorrectionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=LONGEST_NAME, required=False)
    house = serializers.CharField(max_length=LONGEST_NAME, required=False, allow_blank=True)
    text = serializers.CharField(max_length=CELL_CHARACTERS, required=False)
    seen_document = serializers.IntegerField(
        allow_null=True, help_text="The id of the document being corrected; null if there is none."
    )
    seen_name = serializers.CharField(
        required=False,
        help_text="The name that you saw. If it has changed since, nothing is saved.",
    )
    seen_house = serializers.CharField(
        required=False, allow_blank=True, help_text="The house that you saw, like `seen_name`."
    )


class AttributeCorrectionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=LONGEST_HEADING)
    text = serializers.CharField(max_length=CELL_CHARACTERS, allow_blank=True)
    code = serializers.CharField(
        max_length=LONGEST_ID,
        required=False,
        help_text="The id of one share class. Omit it to correct all.",
    )


class SplitSerializer(serializers.Serializer[Any]):
    codes = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID), min_length=1, max_length=1000
    )


class ArchivedSerializer(serializers.Serializer[Any]):
    archived = serializers.BooleanField(default=True)


class ReopeningSerializer(serializers.Serializer[Any]):
    codes = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID),
        max_length=1000,
        default=list,
        help_text="The ids of some of its share classes. With none, the whole fund.",
    )
    why = serializers.CharField(max_length=MAX_REASON_LENGTH, allow_blank=True, default="")


class ClosureSerializer(ReopeningSerializer):
    on = serializers.DateField()
    into = serializers.CharField(
        max_length=LONGEST_ID, allow_blank=True, default="", help_text="A successor's id or ISIN."
    )


class LookupSerializer(serializers.Serializer[Any]):
    isin = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID), max_length=MOST_NAMED, default=list
    )
    fund_id = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_ID), max_length=MOST_NAMED, default=list
    )


class FoundFundsSerializer(serializers.Serializer[Any]):
    results = FundSerializer(many=True)
    unknown = serializers.ListField(
        child=serializers.CharField(), help_text="The ids and ISINs that were not found."
    )


class NamedFundFilter(FundFilter):
    isin = IdentifierFilter("pk", "isin")
    fund_id = IdentifierFilter("pk", "fund_id")

    @property
    def usual_states(self) -> list[str]:
        """A fund asked for by id or ISIN is found even if it is archived or waits for its text."""
        is_named = any(self.form.cleaned_data[kind] for kind in FINDERS)
        return Fund.State.values if is_named else super().usual_states


@requires(Role.MANAGER, to_change=Role.ANALYST)
class FundViewSet(viewsets.GenericViewSet[Fund]):
    """Funds with their labels and suggestions. The filters are those of the funds table."""

    serializer_class = FundSerializer
    filterset_class = NamedFundFilter
    lookup_value_regex = r"[0-9]{1,9}"

    def get_queryset(self) -> QuerySet[Fund]:
        related = ("share_classes", "policy__created_by", "excerpt__created_by")
        return Fund.every.prefetch_related(*related)

    def list(self, request: Request) -> Response:
        funds = self.paginate_queryset(self.filter_queryset(self.get_queryset()))
        return self.get_paginated_response(_described(request, funds or []))

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(_described(request, [fund_or_404(pk)])[0])

    @signed_in
    @extend_schema(request=LookupSerializer, responses=FoundFundsSerializer)
    @action(detail=False, methods=["post"])
    def lookup(self, request: Request) -> Response:
        """Look up many funds by ISIN or id, and list those that were not found. Nothing changes."""
        given = validated(LookupSerializer, request)
        found = [pair for kind, find in FINDERS.items() for pair in find(given[kind]).items()]
        funds = self.get_queryset().filter(pk__in={pk for _, ids in found for pk in ids})
        results = _described(request, [*funds.order_by("pk")])
        return Response({"results": results, "unknown": [name for name, ids in found if not ids]})

    @extend_schema(responses=LabelEventSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def history(self, request: Request, pk: str) -> Response:
        """List every change of the fund's labels, the newest first."""
        fund = fund_or_404(pk)
        note_seen(user=user_of(request), fund_ids=[fund.pk])
        return Response(LabelEventSerializer(label_events(fund), many=True).data)

    @extend_schema(responses=DocumentSerializer(many=True), filters=False)
    @action(detail=True, pagination_class=None)
    def documents(self, request: Request, pk: str) -> Response:
        """List every version of the fund's texts, the oldest first."""
        documents = documents_of(fund_or_404(pk))
        return Response(DocumentSerializer(documents, many=True).data)

    @extend_schema(request=CorrectionSerializer)
    @action(detail=True, methods=["post"])
    def correct(self, request: Request, pk: str) -> Response:
        """Correct the name, the house or, as a new version, the text."""
        fund, given = fund_or_404(pk), validated(CorrectionSerializer, request)
        fund = correct_fund(fund=fund, by=user_of(request), **given)
        return Response(_described(request, [fund])[0])

    @extend_schema(request=AttributeCorrectionSerializer)
    @action(detail=True, methods=["post"])
    def attribute(self, request: Request, pk: str) -> Response:
        """Correct the value of an attribute. No import replaces it."""
        fund, given = fund_or_404(pk), validated(AttributeCorrectionSerializer, request)
        correct_attribute(fund=fund, by=user_of(request), **given)
        return Response(_described(request, [fund])[0])

    @extend_schema(request=SplitSerializer, responses={201: FundSerializer})
    @action(detail=True, methods=["post"])
    def split(self, request: Request, pk: str) -> Response:
        """Make some of its share classes a fund of their own, and return that fund."""
        codes = validated(SplitSerializer, request)["codes"]
        apart = split_off_share_classes(fund=fund_or_404(pk), codes=codes, by=user_of(request))
        return Response(_described(request, [apart])[0], status=201)

    @requires(Role.EXPERT)
    @extend_schema(request=ArchivedSerializer)
    @action(detail=True, methods=["post"])
    def archive(self, request: Request, pk: str) -> Response:
        """Archive the fund, or bring it back."""
        fund = fund_or_404(pk)
        set_archived(fund=fund, by=user_of(request), **validated(ArchivedSerializer, request))
        return Response(_described(request, [fund])[0])

    @requires(Role.EXPERT)
    @extend_schema(request=ClosureSerializer)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        """Close share classes on a date, or merge them into a successor."""
        given = validated(ClosureSerializer, request)
        close_share_classes(fund=fund_or_404(pk), by=user_of(request), **given)
        return Response(_described(request, [fund_or_404(pk)])[0])

    @requires(Role.EXPERT)
    @extend_schema(request=ReopeningSerializer)
    @action(detail=True, methods=["post"])
    def reopen(self, request: Request, pk: str) -> Response:
        """Make closed or merged share classes live again."""
        given = validated(ReopeningSerializer, request)
        reopen_share_classes(fund=fund_or_404(pk), by=user_of(request), **given)
        return Response(_described(request, [fund_or_404(pk)])[0])


def _described(request: Request, funds: Sequence[Fund]) -> Any:
    note_seen(user=user_of(request), fund_ids=[fund.pk for fund in funds])
    context = {
        "classifications": classifications_of(funds, list(live_taxonomies())),
        "attributes": attributes_of(fund.pk for fund in funds),
    }
    return FundSerializer(funds, many=True, context=context).data
