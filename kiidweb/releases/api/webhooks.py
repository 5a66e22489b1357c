from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.releases.models import Webhook, WebhookCall
from kiidweb.releases.services.webhooks import add_webhook, send_test


class WebhookSerializer(serializers.ModelSerializer[Webhook]):
    events = serializers.ListField(child=serializers.ChoiceField(Webhook.Event.choices))

    class Meta:
        model = Webhook
        fields: tuple[str, ...] = ("id", "url", "events", "is_gone")
        read_only_fields: tuple[str, ...] = ("is_gone",)

    def to_representation(self, instance: Webhook) -> dict[str, Any]:
        return super().to_representation(instance) | {"url": str(instance)}


class NewWebhookSerializer(WebhookSerializer):
    """A new webhook. Its secret is shown only now, so that a read-only token cannot read it."""

    class Meta(WebhookSerializer.Meta):
        fields = (*WebhookSerializer.Meta.fields, "secret")
        read_only_fields = ("is_gone", "secret")

    def create(self, validated_data: dict[str, Any]) -> Webhook:
        return add_webhook(**validated_data)


class WebhookCallSerializer(serializers.ModelSerializer[WebhookCall]):
    class Meta:
        model = WebhookCall
        fields = ("message_id", "event", "body", "state", "attempts", "created_at", "next_at")


@requires(Role.ADMIN)
class WebhookViewSet(
    mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Webhook]
):
    """Addresses that are called when a release is signed, or an import or a batch has finished."""

    queryset = Webhook.objects.all()
    lookup_value_regex = r"[0-9]{1,9}"

    def get_serializer_class(self) -> type[WebhookSerializer]:
        return NewWebhookSerializer if self.action == "create" else WebhookSerializer

    @extend_schema(responses=WebhookCallSerializer(many=True))
    @action(detail=True)
    def calls(self, request: Request, pk: str) -> Response:
        """List the webhook's calls, the newest first."""
        page = self.paginate_queryset(self.get_object().calls.all())  # type: ignore[arg-type]
        return self.get_paginated_response(WebhookCallSerializer(page, many=True).data)

    @extend_schema(request=None, responses={202: WebhookCallSerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Send the webhook an event of the type `test`."""
        return Response(WebhookCallSerializer(send_test(webhook=self.get_object())).data, 202)
