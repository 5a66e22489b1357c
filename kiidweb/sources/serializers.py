from typing import Any

from rest_framework import serializers

from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.providers.models import MOST_TOKENS
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.sources.selectors.asking import MOST_TRIAL_FUNDS, TRIAL_FUNDS, Scope

MOST_ROWS = 100_000


class SourceSerializer(serializers.ModelSerializer[SuggestionSource]):
    taxonomy = serializers.CharField(source="taxonomy.name")
    kind = serializers.CharField()
    scope = serializers.CharField()

    class Meta:
        model = SuggestionSource
        fields = (
            "id",
            "taxonomy",
            "kind",
            "name",
            "changed_at",
            "may_be_accepted",
            "is_on",
            "scope",
            "destination",
            "token_cap",
            "tokens",
            "calls",
            "halted",
            "job",
        )


class SourceTaxonomySerializer(serializers.Serializer[Any]):
    taxonomy = serializers.CharField(max_length=MAX_NAME_LENGTH)


class ExternalSuggestionSerializer(serializers.Serializer[Any]):
    fund_id = serializers.CharField(default="", allow_blank=True)
    isin = serializers.CharField(default="", allow_blank=True)
    value = serializers.CharField(
        allow_blank=True, help_text="A blank value removes the fund's suggestion."
    )


class ExternalLoadSerializer(SourceTaxonomySerializer):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    suggestions = ExternalSuggestionSerializer(many=True, max_length=MOST_ROWS)  # type: ignore[call-arg]


class ExternalLoadedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(source="source.pk")
    funds = serializers.IntegerField()
    changed = serializers.IntegerField()
    unmatched = serializers.ListField(child=serializers.CharField())
    rejections = serializers.ListField(child=serializers.CharField())


class SourceMappingSerializer(serializers.Serializer[Any]):
    classes = serializers.DictField(
        child=serializers.CharField(allow_blank=True),
        help_text="For each of the source's values, the name of our class.",
    )


class SourceAcceptanceSerializer(serializers.Serializer[Any]):
    allowed = serializers.BooleanField()


class AskingSerializer(SourceTaxonomySerializer):
    scope = serializers.ChoiceField(Scope.choices, default=Scope.UNSURE.value)
    trial_funds = serializers.IntegerField(
        min_value=0, max_value=MOST_TRIAL_FUNDS, default=TRIAL_FUNDS
    )


class AskingConsentSerializer(AskingSerializer):
    seen_destination = serializers.CharField(help_text="The plan's `destination`.")
    token_cap = serializers.IntegerField(min_value=1, max_value=MOST_TOKENS)


class AskingPlanSerializer(serializers.Serializer[Any]):
    destination = serializers.CharField(allow_blank=True)
    obstacle = serializers.CharField(allow_blank=True)
    funds = serializers.SerializerMethodField()
    tokens = serializers.IntegerField()
    example = serializers.SerializerMethodField(help_text="The messages of one request.")

    def get_funds(self, plan: Any) -> int:
        return len(plan.fund_ids)

    def get_example(self, plan: Any) -> list[dict[str, str]]:
        return plan.samples[-1].prompt.messages if plan.samples else []


class SourceScoreSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="source.name")
    kind = serializers.CharField(source="source.kind")
    answered = serializers.IntegerField()
    right = serializers.IntegerField(source="overall.right")
    right_where_unsure = serializers.IntegerField(source="where_unsure.right")
    tokens_per_fund = serializers.FloatField(source="source.tokens_per_fund", allow_null=True)


class SourceScoresSerializer(serializers.Serializer[Any]):
    funds = serializers.IntegerField()
    unsure = serializers.IntegerField()
    sources = SourceScoreSerializer(source="scores", many=True)


class SourceComparisonSerializer(SourceScoresSerializer):
    separate = SourceScoresSerializer(
        many=True, help_text="One for each source that shares too few test funds with the others."
    )
