"""A draft as the API and the command's JSON show it."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from kiidweb.drafts.impact import Impact
from kiidweb.drafts.models import DraftEdit, MethodologyDraft
from kiidweb.drafts.selectors import obstacle


class DraftEditSerializer(serializers.ModelSerializer[DraftEdit]):
    changes = serializers.ListField(child=serializers.CharField())
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = DraftEdit
        fields = ("id", "taxonomy", "changes", "why", "by")


class MethodologyDraftSerializer(serializers.ModelSerializer[MethodologyDraft]):
    state = serializers.CharField(help_text="draft, in effect, partly undone or undone.")
    edits = DraftEditSerializer(many=True)
    obstacle = serializers.SerializerMethodField(help_text="Why it could not take effect today.")

    class Meta:
        model = MethodologyDraft
        fields = ("id", "name", "effective_on", "state", "applied_at", "obstacle", "edits")

    def get_obstacle(self, draft: MethodologyDraft) -> str:
        return "" if draft.applied_at else obstacle(draft)


class DraftImpactSerializer(serializers.Serializer[Impact]):
    share_classes_moving = serializers.IntegerField()
    for_analysts = serializers.IntegerField(help_text="Funds that would newly wait in a queue.")
    clients = serializers.SerializerMethodField(help_text="The share classes that move, by client.")
    warnings = serializers.ListField(child=serializers.CharField())

    @extend_schema_field(serializers.DictField(child=serializers.IntegerField()))
    def get_clients(self, impact: Impact) -> Any:
        return {client.name: count for client, count in impact.by_client()}
