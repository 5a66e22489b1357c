from typing import Any

from rest_framework import serializers, viewsets

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.models import ClientProfile
from kiidweb.releases.services.clients import change_client, remove_client


class ClientSerializer(serializers.ModelSerializer[ClientProfile]):
    isins = serializers.ListField(child=serializers.CharField(max_length=20), required=False)
    all_funds = serializers.BooleanField(required=False, help_text="In place of `isins`.")
    taxonomies = serializers.ListField(
        child=serializers.CharField(max_length=MAX_NAME_LENGTH),
        max_length=1000,
        required=False,
        help_text="The taxonomies' names. An empty list means all.",
    )

    class Meta:
        model = ClientProfile
        fields = ("id", "name", "isins", "all_funds", "taxonomies", "style", "language")

    def create(self, validated_data: dict[str, Any]) -> ClientProfile:
        return change_client(client=ClientProfile(), **validated_data)

    def update(self, instance: ClientProfile, validated_data: dict[str, Any]) -> ClientProfile:
        return change_client(client=instance, **validated_data)


@requires(Role.MANAGER, to_change=Role.EXPERT)
class ClientViewSet(viewsets.ModelViewSet[ClientProfile]):
    """Client profiles: which funds and taxonomies each client gets of a release."""

    queryset = ClientProfile.objects.all()
    serializer_class = ClientSerializer
    lookup_value_regex = r"[0-9]{1,9}"

    def perform_destroy(self, instance: ClientProfile) -> None:
        remove_client(client=instance)
