"""A sample as the API and the command's JSON show it."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from kiidweb.accuracy import selectors
from kiidweb.accuracy.models import AccuracySample, SampledClass


class ShareRightSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    judged = serializers.IntegerField()
    right = serializers.IntegerField()
    share = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(
        allow_null=True, help_text="The lower end of the 95% confidence interval."
    )
    high = serializers.FloatField(allow_null=True)


class DeliveredAccuracySerializer(serializers.Serializer[Any]):
    overall = ShareRightSerializer()
    by_taxonomy = ShareRightSerializer(many=True)
    by_source = ShareRightSerializer(many=True)
    unverifiable = serializers.IntegerField()
    unchecked = serializers.IntegerField()


class AccuracySampleSerializer(serializers.ModelSerializer[AccuracySample]):
    release = serializers.CharField()
    size = serializers.IntegerField(source="items.count")
    to_check = serializers.SerializerMethodField()
    to_settle = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField()

    class Meta:
        model = AccuracySample
        fields = (
            "id",
            "release",
            "population",
            "size",
            "drawn_at",
            "finished_at",
            "to_check",
            "to_settle",
            "result",
        )

    def get_to_check(self, sample: AccuracySample) -> int:
        return selectors.unchecked(sample).count()

    def get_to_settle(self, sample: AccuracySample) -> int:
        return selectors.disputed(sample).count()

    @extend_schema_field(DeliveredAccuracySerializer(allow_null=True))
    def get_result(self, sample: AccuracySample) -> Any:
        accuracy = selectors.accuracy_of(sample)
        return accuracy and DeliveredAccuracySerializer(accuracy).data


class BlindQuestionSerializer(serializers.ModelSerializer[SampledClass]):
    """A class to check. It reveals neither the delivered class nor what decided it."""

    taxonomy = serializers.CharField(source="taxonomy.name")
    classes = serializers.ListField(child=serializers.CharField(), source="taxonomy.rules.classes")
    text = serializers.CharField(source="document.text", allow_null=True)

    class Meta:
        model = SampledClass
        fields: tuple[str, ...] = ("id", "name", "company", "taxonomy", "classes", "text")


class DisputedClassSerializer(BlindQuestionSerializer):
    fund_id = serializers.CharField(source="code")
    delivered = serializers.CharField(source="delivered_name")
    answer = serializers.CharField(source="answer_name")

    class Meta(BlindQuestionSerializer.Meta):
        fields = (*BlindQuestionSerializer.Meta.fields, "fund_id", "delivered", "answer")
