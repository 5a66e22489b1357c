from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.rest import Pagination, asked
from kiidweb.releases.models import FeedEntry
from kiidweb.releases.services.feed import read_feed
from kiidweb.review.services.sightings import note_seen


def by_taxonomy(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.CharField(allow_blank=True), help_text=help_text)


class FeedEntrySerializer(serializers.ModelSerializer[FeedEntry]):
    cursor = serializers.IntegerField()
    change = serializers.ChoiceField(FeedEntry.Kind.choices, source="kind")
    fund_id = serializers.CharField(source="code")
    classes = by_taxonomy("Every taxonomy's cell, as the export has it.")
    sources = by_taxonomy("The export's T_source.")
    before = by_taxonomy("The cells that this entry changed, as they were.")
    status = serializers.CharField(source="lifecycle_cells.status")
    closed_on = serializers.CharField(source="lifecycle_cells.closed_on", allow_blank=True)
    successor = serializers.CharField(source="lifecycle_cells.successor", allow_blank=True)

    class Meta:
        model = FeedEntry
        fields = (
            "cursor",
            "at",
            "change",
            "fund_id",
            "isin",
            "name",
            "company",
            "fund",
            "classes",
            "sources",
            "before",
            "status",
            "closed_on",
            "successor",
        )


class FeedPageSerializer(serializers.Serializer[Any]):
    cursor = serializers.IntegerField(help_text="Send it with the next request.")
    more = serializers.BooleanField(help_text="Ask again: this is not yet everything.")
    results = FeedEntrySerializer(many=True)


class FeedQuerySerializer(serializers.Serializer[Any]):
    cursor = serializers.IntegerField(min_value=0, max_value=2**63 - 1, default=0)
    page_size = serializers.IntegerField(
        min_value=1, max_value=Pagination.max_page_size, default=Pagination.page_size
    )


@requires(Role.MANAGER)
class ChangeFeed(APIView):
    @extend_schema(parameters=[FeedQuerySerializer], responses=FeedPageSerializer)
    def get(self, request: Request) -> Response:
        """List every change to the export, the oldest first. Each entry has the whole row."""
        given = asked(FeedQuerySerializer, request)
        page = read_feed(cursor=given["cursor"], size=given["page_size"])
        note_seen(user=user_of(request), fund_ids={entry.fund for entry in page.results})
        return Response(FeedPageSerializer(page).data)
