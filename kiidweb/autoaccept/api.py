from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires
from kiidweb.accounts.models import Role
from kiidweb.autoaccept.forms import precision_of
from kiidweb.autoaccept.selectors.policies import policy_of
from kiidweb.autoaccept.selectors.status import AutoAcceptStatus
from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.autoaccept.services.readiness import queue_funds_to_label
from kiidweb.core.rest import validated
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies


class AutoAcceptStatusSerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField()
    enabled = serializers.BooleanField()
    paused = serializers.BooleanField(help_text="The audit found too many errors.")
    promise = serializers.FloatField(help_text="The target precision, in percent.")
    accepted = serializers.IntegerField(help_text="How many labels were auto-accepted.")
    waiting = serializers.IntegerField(help_text="The funds that no person or file has labelled.")
    would_accept = serializers.FloatField(
        allow_null=True, help_text="The share of the waiting funds that it would accept."
    )
    why_not = serializers.CharField(
        allow_blank=True, help_text="Why nothing is accepted. Blank if anything is."
    )
    labels_used = serializers.IntegerField(
        help_text="How many labels were used to set the threshold."
    )
    labels_not_used = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many labels were not used, by the reason."
    )
    more_labels = serializers.IntegerField(help_text="About how many more funds to label.")
    undecidable = serializers.BooleanField(
        help_text="True if the funds' texts do not seem to decide this taxonomy."
    )
    advice = serializers.CharField(allow_blank=True)


class AutoAcceptTaxonomySerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField()


class AutoAcceptSwitchSerializer(AutoAcceptTaxonomySerializer):
    enabled = serializers.BooleanField()
    promise = serializers.FloatField(
        required=False,
        help_text="The target precision, as 98 or 0.98. If omitted, it is unchanged.",
    )


class QueuedFundsSerializer(serializers.Serializer[Any]):
    batch = serializers.IntegerField()
    funds = serializers.IntegerField()


@requires(Role.MANAGER, to_change=Role.EXPERT)
class AutoAcceptViewSet(viewsets.ViewSet):
    @extend_schema(responses=AutoAcceptStatusSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Show auto-accept's state in each taxonomy, and how many more labels it needs."""
        found = [AutoAcceptStatus.of(taxonomy) for taxonomy in live_taxonomies()]
        return Response(AutoAcceptStatusSerializer(found, many=True).data)

    @extend_schema(request=AutoAcceptSwitchSerializer, responses=AutoAcceptStatusSerializer)
    def create(self, request: Request) -> Response:
        """Switch auto-accept on or off for a taxonomy. A job then accepts the labels."""
        given = validated(AutoAcceptSwitchSerializer, request)
        taxonomy = get_taxonomy(given["taxonomy"])
        precision = precision_of(given.get("promise"), policy_of(taxonomy).precision)
        set_target_precision(taxonomy=taxonomy, precision=precision, enabled=given["enabled"])
        return Response(AutoAcceptStatusSerializer(AutoAcceptStatus.of(taxonomy)).data)

    @extend_schema(request=AutoAcceptTaxonomySerializer, responses=QueuedFundsSerializer)
    @action(detail=False, methods=["post"])
    def queue(self, request: Request) -> Response:
        """Put the funds to label next in a batch."""
        taxonomy = get_taxonomy(validated(AutoAcceptTaxonomySerializer, request)["taxonomy"])
        batch = queue_funds_to_label(taxonomy=taxonomy, precision=policy_of(taxonomy).precision)
        return Response({"batch": batch.pk, "funds": batch.items.count()})


router = SimpleRouter()
router.register("auto-accept", AutoAcceptViewSet, basename="auto-accept")
urlpatterns = router.urls
