from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.providers.models import Providers
from kiidweb.providers.services import try_providers


class ProviderTestSerializer(serializers.Serializer[Any]):
    destination = serializers.CharField()
    works = serializers.BooleanField()
    message = serializers.CharField()


@requires(Role.ADMIN)
class ProviderTestView(APIView):
    @extend_schema(request=None, responses=ProviderTestSerializer(many=True))
    def post(self, request: Request) -> Response:
        """Send a made-up sentence to each provider that is on."""
        return Response(ProviderTestSerializer(try_providers(Providers.load()), many=True).data)


urlpatterns = [path("providers/test/", ProviderTestView.as_view(), name="providers-test")]
