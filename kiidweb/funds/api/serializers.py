"""Funds and labels as the API shows them. Classes are given by name."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from kiidweb.corpus.models import Document, Fund, LabelEvent, ShareClass
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.funds.selectors import Classification


class FundSuggestionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="category.name")
    confidence = serializers.FloatField()
    from_definition = serializers.BooleanField(
        help_text="From a class's wording and any invented samples, not from labels."
    )
    source = serializers.CharField(help_text="model or definition.")  # type: ignore[assignment]


class OpinionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="category.name")
    source_name = serializers.CharField(source="source")
    evidence = serializers.CharField(source="quote", allow_blank=True)
    source = serializers.CharField(source="kind", help_text="language model or external.")  # type: ignore[assignment]


class LabelClassSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    code = serializers.CharField(allow_blank=True)
    path = serializers.ListField(child=serializers.CharField(), help_text="From the top level.")


class TraceSerializer(serializers.Serializer[Any]):
    share_classes = serializers.ListField(
        source="codes", child=serializers.CharField(), help_text="Their ids. Empty for all."
    )
    name = serializers.CharField(source="category", allow_null=True)
    labelled_by = serializers.CharField(source="source", allow_blank=True)
    rule = serializers.CharField(allow_blank=True, help_text="The first rule that matches.")
    why = serializers.CharField(allow_blank=True)
    evidence = serializers.CharField(allow_blank=True)
    conflict = serializers.CharField(
        allow_blank=True, help_text="exception, held, contradiction or no category."
    )


class ClassificationSerializer(serializers.Serializer[Classification]):
    taxonomy = serializers.CharField()
    name = serializers.CharField(
        source="reading.category", allow_null=True, help_text="The label. Several are joined by ;"
    )
    classes = LabelClassSerializer(many=True, help_text="Each class of the label.")
    not_stated = serializers.BooleanField(source="reading.unstated")
    labelled_by = serializers.CharField(
        source="reading.source", allow_blank=True, help_text="person, import, model or rule."
    )
    applies = serializers.BooleanField(
        source="reading.applies",
        allow_null=True,
        help_text="Null until the taxonomies in its condition are answered.",
    )
    contradiction = serializers.CharField(
        source="reading.contradiction", allow_null=True, help_text="A label that cannot apply."
    )
    is_split = serializers.BooleanField(
        source="reading.is_split", help_text="Its class was split, and it waits for a new one."
    )
    revision = serializers.IntegerField(
        source="reading.revision", help_text="To send back with a change of this label."
    )
    suggestion = FundSuggestionSerializer(source="suggested", allow_null=True)
    other_suggestions = OpinionSerializer(source="opinions", many=True)
    by_share_class = TraceSerializer(
        source="traces", many=True, help_text="What rules and category tables say, if any apply."
    )


class ShareClassSerializer(serializers.ModelSerializer[ShareClass]):
    status = serializers.CharField(
        source="lifecycle_cells.status", help_text="live, closed or merged."
    )
    closed_on = serializers.CharField(source="lifecycle_cells.closed_on", allow_blank=True)
    successor = serializers.CharField(source="lifecycle_cells.successor", allow_blank=True)

    class Meta:
        model = ShareClass
        fields = ("code", "name", "isin", "status", "closed_on", "successor")


class AttributeValueSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="attribute.name")
    value = serializers.CharField(source="text", allow_blank=True, help_text="As it was written.")
    code = serializers.CharField(source="share_class.code", help_text="Its share class.")
    page = serializers.IntegerField(allow_null=True, help_text="Where a document states it.")
    sentence = serializers.CharField(allow_blank=True, help_text="The words that state it.")
    corrected_by = serializers.CharField(source="by", allow_null=True)


class DocumentSerializer(serializers.ModelSerializer[Document]):
    corrected_by = serializers.CharField(source="created_by", allow_null=True)

    class Meta:
        model = Document
        fields = (
            "id",
            "kind",
            "version",
            "language",
            "page",
            "created_at",
            "corrected_by",
            "text",
            "type",
            "date",
            "recognised",
        )


# These are made once, because making a serializer copies all its fields, which is slower than
# serializing a fund.
ATTRIBUTE_VALUES = AttributeValueSerializer(many=True)
CLASSIFICATIONS = ClassificationSerializer(many=True)


class FundSerializer(serializers.ModelSerializer[Fund]):
    """Needs `classifications` and `attributes`, by fund id, in its context."""

    archived = serializers.SerializerMethodField()
    state = serializers.CharField(
        help_text="live, waiting (for its text), closed, archived or merged."
    )
    share_classes = ShareClassSerializer(many=True)
    policy = DocumentSerializer(allow_null=True)
    excerpt = DocumentSerializer(allow_null=True)
    labels = serializers.SerializerMethodField()
    attributes = serializers.SerializerMethodField()

    class Meta:
        model = Fund
        fields = (
            "id",
            "name",
            "house",
            "archived",
            "changed_at",
            "share_classes",
            "policy",
            "excerpt",
            "labels",
            "attributes",
            "state",
        )

    def get_archived(self, fund: Fund) -> bool:
        return fund.state == Fund.State.ARCHIVED

    @extend_schema_field(AttributeValueSerializer(many=True))
    def get_attributes(self, fund: Fund) -> Any:
        values = [v for own in self.context["attributes"][fund.pk].values() for v in own.values]
        return ATTRIBUTE_VALUES.to_representation(values)

    @extend_schema_field(ClassificationSerializer(many=True))
    def get_labels(self, fund: Fund) -> Any:
        return CLASSIFICATIONS.to_representation(self.context["classifications"][fund.pk])


class LabelEventSerializer(serializers.ModelSerializer[LabelEvent]):
    taxonomy = serializers.CharField()
    before = serializers.SerializerMethodField()
    after = serializers.SerializerMethodField()
    labelled_by = serializers.CharField(source="source", allow_blank=True)
    action = serializers.CharField(source="changeset.kind")
    by = serializers.CharField(source="changeset.by", allow_null=True)
    at = serializers.DateTimeField(source="changeset.at")
    approved_by = serializers.CharField(source="changeset.approved_by", allow_null=True)
    share_classes = ShareClassSerializer(source="fund.share_classes", many=True)

    class Meta:
        model = LabelEvent
        fields = (
            "fund",
            "taxonomy",
            "revision",
            "before",
            "after",
            "labelled_by",
            "changeset",
            "action",
            "by",
            "at",
            "approved_by",
            "reason",
            "evidence",
            "share_classes",
        )

    def get_before(self, event: LabelEvent) -> str:
        return answer_name(event.taxonomy, event.previous)

    def get_after(self, event: LabelEvent) -> str:
        return answer_name(event.taxonomy, event.category)
