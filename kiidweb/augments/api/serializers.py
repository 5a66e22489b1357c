from typing import Any

from rest_framework import serializers

from augment.plan import PARAPHRASES_PER_FUND
from kiidweb.augments.models import METHODS, AugmentBatch, SampleStatus, StoredSample
from kiidweb.augments.selectors.plans import MOST_BUDGET, MOST_SAMPLES, MOST_SEED
from kiidweb.augments.services.decisions import LONGEST_EDIT
from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.providers.models import MOST_TOKENS


class AugmentBatchSerializer(serializers.ModelSerializer[AugmentBatch]):
    taxonomy = serializers.CharField(source="taxonomy.name")

    class Meta:
        model = AugmentBatch
        fields = (
            *("id", "taxonomy", "method", "seed", "budget", "created_at", "job", "ready"),
            *("switched_on", "planned", "destination", "token_cap", "tokens", "calls", "faults"),
            *("diagnostics", "trial"),
        )


class AugmentSampleSerializer(serializers.ModelSerializer[StoredSample]):
    label = serializers.SerializerMethodField()  # type: ignore[assignment]
    funds = serializers.ListField(source="fund_ids", child=serializers.IntegerField())
    flags = serializers.DictField(child=serializers.CharField())

    class Meta:
        model = StoredSample
        fields = (
            *("id", "batch", "label", "funds", "method", "operation", "text", "similarity"),
            *("flags", "status", "revision", "name"),
        )

    def get_label(self, sample: StoredSample) -> str:
        return str(sample.batch.taxonomy.rules.follow(sample.category) or sample.category)


class AugmentCapSerializer(serializers.Serializer[Any]):
    token_cap = serializers.IntegerField(
        min_value=1, max_value=MOST_TOKENS, allow_null=True, default=None
    )


class AugmentProposalSerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField(max_length=MAX_NAME_LENGTH)
    method = serializers.ChoiceField(METHODS)
    budget = serializers.IntegerField(
        min_value=1, max_value=MOST_BUDGET, default=PARAPHRASES_PER_FUND
    )
    seed = serializers.IntegerField(min_value=0, max_value=MOST_SEED, default=0)


class AugmentOrderSerializer(AugmentProposalSerializer, AugmentCapSerializer):
    seen_destination = serializers.CharField(
        default=None,
        allow_blank=True,
        help_text=(
            "The `destination` of the plan that you saw. If the provider has changed since, the "
            "answer is 409."
        ),
    )


class AugmentClassPlanSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    real = serializers.IntegerField()
    paraphrased = serializers.IntegerField()
    noised = serializers.IntegerField()
    invented = serializers.IntegerField()


class AugmentPlanSerializer(serializers.Serializer[Any]):
    target = serializers.IntegerField(source="plan.target")
    classes = AugmentClassPlanSerializer(source="plan.classes", many=True)
    calls = serializers.IntegerField(source="cost.calls")
    tokens = serializers.IntegerField(source="cost.tokens")
    policies_sent = serializers.IntegerField(source="cost.policies")
    destination = serializers.CharField(allow_blank=True)
    obstacle = serializers.CharField(
        allow_blank=True, help_text="Why the batch cannot be made. Blank if it can."
    )


class AugmentSwitchSerializer(serializers.Serializer[Any]):
    on = serializers.BooleanField()


class AugmentUnflaggedSerializer(serializers.Serializer[Any]):
    noised_only = serializers.BooleanField(default=False)


class AugmentSelectionSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(SampleStatus.choices)
    samples = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), max_length=MOST_SAMPLES
    )


class AugmentDecisionSerializer(serializers.Serializer[Any]):
    status = serializers.ChoiceField(SampleStatus.choices)
    seen_revision = serializers.IntegerField(min_value=0, max_value=LARGEST_ID)
    text = serializers.CharField(max_length=LONGEST_EDIT, required=False)


class AugmentChangedSerializer(serializers.Serializer[Any]):
    changed = serializers.IntegerField()
