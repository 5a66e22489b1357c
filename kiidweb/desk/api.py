from collections import defaultdict
from secrets import token_hex
from typing import Any

from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.rest import Pagination, validated
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.desk.messages import Save
from kiidweb.desk.selectors.queues import get_queue, offered_queues
from kiidweb.desk.services.desk_actions import save_action
from kiidweb.desk.services.questions import answer_questions
from kiidweb.review.api_fields import TaxonomyField, id_field
from kiidweb.review.models import MAX_COMMENT_LENGTH, Comment
from kiidweb.review.services.sightings import note_seen
from kiidweb.taxonomy.selectors import get_taxonomy, live_taxonomies


class QueueSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.CharField()
    purpose = serializers.CharField()
    funds = serializers.IntegerField()


class DoubtSerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField(allow_null=True)
    reason = serializers.CharField()


class QueuedFundSerializer(serializers.Serializer[Any]):
    fund = serializers.IntegerField()
    name = serializers.CharField()
    doubts = DoubtSerializer(many=True)


@requires(Role.ANALYST)
class QueueViewSet(viewsets.ViewSet):
    """The desk's queues. Reading one claims no fund."""

    lookup_field = "key"
    lookup_value_regex = r"[\w-]{1,30}"
    pagination_class = Pagination

    @extend_schema(responses=QueueSerializer(many=True))
    def list(self, request: Request) -> Response:
        user = user_of(request)
        queues = [
            {"key": q.key, "title": q.title, "purpose": q.purpose, "funds": q.count(user)}
            for q in offered_queues(user)
            if user.can(q.role)
        ]
        return _page(request, queues, QueueSerializer)

    @extend_schema(
        responses=QueuedFundSerializer(many=True),
        parameters=[OpenApiParameter("key", str, "path"), OpenApiParameter("taxonomy", str)],
    )
    @action(detail=True)
    def funds(self, request: Request, key: str) -> Response:
        """The queue's funds in the order that the desk shows them, each with its reasons."""
        user, name = user_of(request), request.query_params.get("taxonomy")
        queue, names = get_queue(key, user), dict(live_taxonomies().values_list("pk", "name"))
        doubts: dict[int, Any] = {}
        for items in queue.items(user, get_taxonomy(name) if name else None):
            found = defaultdict(list)
            for pk, taxonomy, reason in items.values_list("fund_id", "taxonomy_id", "reason"):
                found[pk].append({"taxonomy": names.get(taxonomy), "reason": reason})
            doubts |= {pk: own for pk, own in found.items() if pk not in doubts}
        pages = Pagination()
        ids: Any = pages.paginate_queryset([*doubts], request)  # type: ignore[arg-type]
        if not queue.blind:
            note_seen(user=user, fund_ids=ids)
        funds = Fund.every.only("name").in_bulk(ids)
        shown = [{"fund": pk, "name": funds[pk].name, "doubts": doubts[pk]} for pk in ids]
        return pages.get_paginated_response(QueuedFundSerializer(shown, many=True).data)


def _page(request: Request, rows: Any, serializer: type[serializers.Serializer[Any]]) -> Response:
    pages = Pagination()
    return pages.get_paginated_response(
        serializer(pages.paginate_queryset(rows, request), many=True).data
    )


class CommentSerializer(serializers.ModelSerializer[Comment]):
    taxonomy = serializers.CharField(allow_null=True)
    by = serializers.CharField(source="desk_action.user")
    at = serializers.DateTimeField(source="desk_action.at")
    settled_by = serializers.CharField(source="settled_in.user", allow_null=True)
    answer = serializers.SerializerMethodField()

    class Meta:
        model = Comment
        fields = (
            "id",
            "fund",
            "taxonomy",
            "text",
            "by",
            "at",
            "for_expert",
            "settled_by",
            "answer",
        )

    def get_answer(self, comment: Comment) -> str:
        return answer_name(comment.taxonomy, comment.answer) if comment.taxonomy else ""


class NewCommentSerializer(serializers.Serializer[Any]):
    fund = id_field()
    text = serializers.CharField(max_length=MAX_COMMENT_LENGTH)
    taxonomy = TaxonomyField(required=False)
    for_expert = serializers.BooleanField(default=False, help_text="Makes it a question.")


class CommentFilter(filters.FilterSet):
    fund = filters.NumberFilter(min_value=1, max_value=LARGEST_ID)
    by = filters.CharFilter("desk_action__user__username", max_length=150)
    for_expert = filters.BooleanFilter()
    settled = filters.BooleanFilter("settled_in", "isnull", exclude=True)


@requires(Role.MANAGER, to_change=Role.ANALYST)
class CommentViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Comment]):
    """Comments on funds and questions for experts, the newest first."""

    serializer_class = CommentSerializer
    filterset_class = CommentFilter
    lookup_value_regex = r"[0-9]{1,9}"

    def get_queryset(self) -> QuerySet[Comment]:
        related = ("taxonomy", "desk_action__user", "settled_in__user")
        return Comment.objects.select_related(*related).order_by("-pk")

    def paginate_queryset(self, queryset: Any) -> Any:
        comments = super().paginate_queryset(queryset)
        note_seen(user=user_of(self.request), fund_ids={each.fund_id for each in comments or ()})
        return comments

    @extend_schema(request=NewCommentSerializer, responses={201: CommentSerializer})
    def create(self, request: Request) -> Response:
        given = validated(NewCommentSerializer, request)
        sent = Save(
            token=token_hex(12),
            action="refer" if given["for_expert"] else "comment",
            queue="api",
            fund=given["fund"],
            document=0,
            comment=given["text"],
            taxonomy=given["taxonomy"].pk if "taxonomy" in given else None,
        )
        save_action(sent=sent, by=user_of(request))
        comment = self.get_queryset().get(desk_action__token=sent.token)
        return Response(CommentSerializer(comment).data, 201)

    @requires(Role.EXPERT)
    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def settle(self, request: Request, pk: str) -> Response:
        """Close the fund's questions, with its current labels as the answers."""
        answer_questions(question=self.get_object(), by=user_of(request))
        return Response(CommentSerializer(self.get_object()).data)


router = SimpleRouter()
router.register("queues", QueueViewSet, basename="queue")
router.register("comments", CommentViewSet, basename="comment")
urlpatterns = router.urls
