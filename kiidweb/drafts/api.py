from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.errors import Refused
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.rest import asked, validated
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.selectors.clients import get_client
from kiidweb.corpus.services.taxonomy_versions import MAX_REASON_LENGTH
from kiidweb.drafts import downloads, services
from kiidweb.drafts.impact import Impact
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.drafts.serializers import DraftImpactSerializer, MethodologyDraftSerializer
from kiidweb.releases.api.releases import FILE, ReleaseFileSerializer
from kiidweb.workshop.services import ACTION, parse


class DraftDateSerializer(serializers.Serializer[Any]):
    effective_on = serializers.DateField(allow_null=True, default=None)


class NewDraftSerializer(DraftDateSerializer):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)


class NewDraftEditSerializer(serializers.Serializer[Any]):
    """Either `taxonomy` and `edit`, or `rules_file`."""

    taxonomy = serializers.CharField(max_length=MAX_NAME_LENGTH, default="")
    edit = serializers.JSONField(default=None, help_text="An action, as a taxonomy takes it.")
    rules_file = serializers.CharField(default="", help_text="The YAML of a rules file.")
    why = serializers.CharField(max_length=MAX_REASON_LENGTH, allow_blank=True, default="")


class DraftEditNumberSerializer(serializers.Serializer[Any]):
    edit = serializers.IntegerField(min_value=1, max_value=LARGEST_ID, help_text="Its id.")


@requires(Role.MANAGER, to_change=Role.EXPERT)
class DraftViewSet(viewsets.ReadOnlyModelViewSet[MethodologyDraft]):
    """Edits of the methodology that take effect together, on a date or when an expert chooses."""

    queryset = MethodologyDraft.objects.all()
    serializer_class = MethodologyDraftSerializer
    lookup_value_regex = r"[0-9]{1,9}"

    @extend_schema(request=NewDraftSerializer, responses={201: MethodologyDraftSerializer})
    def create(self, request: Request) -> Response:
        draft = services.create_draft(by=user_of(request), **validated(NewDraftSerializer, request))
        return Response(MethodologyDraftSerializer(draft).data, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        services.delete_draft(draft=self.get_object())
        return Response(status=204)

    @extend_schema(request=DraftDateSerializer)
    @action(detail=True, methods=["post"])
    def date(self, request: Request, pk: str) -> Response:
        """Set the day on which the draft takes effect. With null, an expert must apply it."""
        services.set_date(draft=self.get_object(), **validated(DraftDateSerializer, request))
        return self.retrieve(request)

    @extend_schema(request=NewDraftEditSerializer)
    @action(detail=True, methods=["post"], url_path="add-edit")
    def add_edit(self, request: Request, pk: str) -> Response:
        given = validated(NewDraftEditSerializer, request)
        common = {"draft": self.get_object(), "by": user_of(request), "why": given["why"]}
        if bool(given["rules_file"]) == bool(given["edit"]):
            raise Refused("Send either `taxonomy` and `edit`, or `rules_file`.")
        if given["rules_file"]:
            services.add_file(content=given["rules_file"].encode(), **common)
        else:
            edit = parse(ACTION, given["edit"])
            services.add_action(taxonomy=given["taxonomy"], action=edit, **common)
        return self.retrieve(request)

    @extend_schema(request=DraftEditNumberSerializer)
    @action(detail=True, methods=["post"], url_path="remove-edit")
    def remove_edit(self, request: Request, pk: str) -> Response:
        number = validated(DraftEditNumberSerializer, request)["edit"]
        services.remove_edit(draft=self.get_object(), number=number)
        return self.retrieve(request)

    @extend_schema(responses=DraftImpactSerializer)
    @action(detail=True)
    def impact(self, request: Request, pk: str) -> Response:
        """Show what the draft would change in today's delivery."""
        return Response(DraftImpactSerializer(Impact(self.get_object())).data)

    @extend_schema(parameters=[ReleaseFileSerializer], responses=FILE)
    @action(detail=True)
    def notice(self, request: Request, pk: str) -> FileResponse:
        """Download a row for each cell that would change, for all clients or for one."""
        given = asked(ReleaseFileSerializer, request)
        client = get_client(given["client"]) if "client" in given else None
        return downloads.notice_file(
            self.get_object(), client=client, form=given["type"], user=user_of(request)
        )

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, pk: str) -> Response:
        """Put the draft into effect now."""
        services.apply_draft(draft=self.get_object(), by=user_of(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Undo all of the draft's edits. It becomes an open draft again, with no date."""
        services.undo_draft(draft=self.get_object(), by=user_of(request))
        return self.retrieve(request)


router = SimpleRouter()
router.register("drafts", DraftViewSet, basename="draft")
urlpatterns = router.urls
