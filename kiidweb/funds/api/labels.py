from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.approvals.api import ProposalSerializer
from kiidweb.core.errors import Refused
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.rest import validated
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.corpus.models import UNSTATED, Changeset, Fund, LabelEvent
from kiidweb.corpus.selectors.documents import sources_of
from kiidweb.corpus.selectors.history import published_funds
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.funds.api.identifiers import FINDERS, IdentifierFilter
from kiidweb.funds.api.serializers import LabelEventSerializer
from kiidweb.funds.forms import PLAUSIBLE_TIME
from kiidweb.funds.services import undo_edit
from kiidweb.readers.sheets.records import LONGEST_ID
from kiidweb.review.models import MAX_COMMENT_LENGTH
from kiidweb.review.services.sightings import note_seen
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import get_taxonomy

MAX_LABELS = 1000


class DecisionSerializer(serializers.Serializer[Any]):
    """One label to save. Identify the fund with exactly one of `fund`, `isin` and `fund_id`."""

    fund = serializers.IntegerField(min_value=1, max_value=LARGEST_ID, required=False)
    isin = serializers.CharField(max_length=LONGEST_ID, required=False)
    fund_id = serializers.CharField(
        max_length=LONGEST_ID, required=False, help_text="A share class's id, as in the export."
    )
    taxonomy = serializers.CharField(max_length=MAX_NAME_LENGTH)
    name = serializers.CharField(
        max_length=20 * MAX_NAME_LENGTH,
        allow_null=True,
        help_text="A class's name or code, several joined by ; or null for no label.",
    )
    not_stated = serializers.BooleanField(
        default=False, help_text="With a null name: the text does not say."
    )
    revision = serializers.IntegerField(
        min_value=0,
        max_value=LARGEST_ID,
        help_text="The label's revision that you saw. An outdated one gets status 409.",
    )
    reason = serializers.CharField(max_length=MAX_COMMENT_LENGTH, allow_blank=True, default="")
    evidence = serializers.CharField(
        max_length=MAX_COMMENT_LENGTH,
        allow_blank=True,
        default="",
        help_text="A passage of the fund's text, word for word.",
    )

    def to_internal_value(self, data: Any) -> Any:
        label = super().to_internal_value(data)
        if len(label.keys() & {"fund", *FINDERS}) != 1:
            raise serializers.ValidationError({"fund": "Give one of fund, isin and fund_id."})
        return label


class DecisionsSerializer(serializers.Serializer[Any]):
    labels = serializers.ListField(child=DecisionSerializer(), min_length=1, max_length=MAX_LABELS)
    reason = serializers.CharField(
        max_length=MAX_COMMENT_LENGTH,
        allow_blank=True,
        default="",
        help_text="The reason for each label that has none of its own.",
    )


class SavedLabelsSerializer(serializers.Serializer[Any]):
    changeset = serializers.IntegerField(source="pk")
    events = LabelEventSerializer(many=True)
    proposals = ProposalSerializer(many=True, help_text="The changes that wait for approval.")


class UndoLabelsSerializer(serializers.Serializer[Any]):
    changeset = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)


class UndoneLabelsSerializer(serializers.Serializer[Any]):
    restored = serializers.IntegerField()
    stayed = LabelEventSerializer(
        many=True, help_text="The first 1,000 labels that were kept, being decided since."
    )


class EventFilter(filters.FilterSet):
    fund = filters.NumberFilter(min_value=1, max_value=LARGEST_ID)
    isin = IdentifierFilter("fund", "isin")
    fund_id = IdentifierFilter("fund", "fund_id")
    since = filters.IsoDateTimeFilter("changeset__at", "gte", validators=PLAUSIBLE_TIME)


@requires(Role.MANAGER, to_change=Role.ANALYST)
class LabelViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[LabelEvent]):
    """Changes of labels, the newest first. A fund's current labels come with the fund."""

    serializer_class = LabelEventSerializer
    filterset_class = EventFilter

    def get_queryset(self) -> QuerySet[LabelEvent]:
        related = ("taxonomy", "changeset__by", "changeset__approved_by", "fund__share_classes")
        return LabelEvent.objects.prefetch_related(*related).order_by("-pk")

    def paginate_queryset(self, queryset: Any) -> Any:
        events = super().paginate_queryset(queryset)
        note_seen(user=user_of(self.request), fund_ids={event.fund_id for event in events or ()})
        return events

    @extend_schema(request=DecisionsSerializer, responses={201: SavedLabelsSerializer})
    def create(self, request: Request) -> Response:
        """Save labels as your own decisions: all of them or, if one is stale, none."""
        decisions = _decisions(**validated(DecisionsSerializer, request))
        changeset = record_labels(decisions=decisions, by=user_of(request))
        events = self.get_queryset().filter(changeset=changeset)
        saved = {"pk": changeset.pk, "events": events, "proposals": changeset.proposals.all()}
        return Response(SavedLabelsSerializer(saved).data, 201)

    @extend_schema(
        request=UndoLabelsSerializer,
        responses=UndoneLabelsSerializer,
    )
    @action(detail=False, methods=["post"])
    def undo(self, request: Request) -> Response:
        """Undo a save or a bulk edit, except for labels that someone has decided since."""
        edits = Changeset.objects.filter(kind__in=[Changeset.Kind.REVIEW, Changeset.Kind.BULK])
        changeset = get_object_or_404(
            edits, pk=validated(UndoLabelsSerializer, request)["changeset"]
        )
        _, restored, stayed = undo_edit(changeset=changeset, by=user_of(request))
        events = self.get_queryset().filter(pk__in=stayed)[:MAX_LABELS]
        return Response(UndoneLabelsSerializer({"restored": restored, "stayed": events}).data)


def _decisions(labels: list[dict[str, Any]], reason: str) -> list[Decision]:
    """Turn posted labels into decisions. Equal answers for one fund's share classes count once."""
    taxonomies = {name: get_taxonomy(name) for name in {label["taxonomy"] for label in labels}}
    decisions = []
    for label, fund in zip(labels, _funds(labels), strict=True):
        taxonomy = taxonomies[label["taxonomy"]]
        category = _stored(taxonomy, label["name"], label["not_stated"])
        decision = Decision(
            fund.pk, taxonomy.pk, category, label["revision"], reason=label["reason"] or reason
        )
        decisions.append(_with_evidence(decision, fund, label["evidence"]))
    return list(dict.fromkeys(decisions))


def _funds(labels: list[dict[str, Any]]) -> list[Fund]:
    ids = [label.get("fund", 0) for label in labels]
    for kind, find in FINDERS.items():
        named = {index: label[kind] for index, label in enumerate(labels) if kind in label}
        found = find(set(named.values()))
        for index, name in named.items():
            if len(found[name]) != 1:
                how_many = "Several funds have" if found[name] else "No fund has"
                raise Refused(f"{how_many} the {kind} “{name}”.")
            (ids[index],) = found[name]
    funds = published_funds().in_bulk(ids)
    if unknown := set(ids) - funds.keys():
        raise Refused(f"There is no fund {min(unknown)}.")
    return [funds[pk] for pk in ids]


def _with_evidence(decision: Decision, fund: Fund, passage: str) -> Decision:
    if not passage:
        return decision
    source = sources_of({passage: None}, fund_id=fund.pk)[passage]
    return decision._replace(evidence=passage, evidence_document=source)


def _stored(taxonomy: Taxonomy, name: str | None, not_stated: bool) -> str:
    if name is None:
        return UNSTATED if not_stated else ""
    if not_stated:
        raise Refused("Give either a class or not_stated, not both.")
    key = taxonomy.rules.find(name)
    if key is None or not taxonomy.rules.resolve(key):
        raise Refused(f"{taxonomy} has no class “{name}”.")
    return key
