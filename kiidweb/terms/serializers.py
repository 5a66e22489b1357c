from typing import Any

from rest_framework import serializers

from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.terms.forms import RECIPE_CHOICES
from kiidweb.terms.models import NOT_A_TERM, Term, TermEvent
from kiidweb.terms.services.glossary import MAX_DEFINITION_LENGTH

MAX_RANKED = 200


class TermSerializer(serializers.ModelSerializer[Term]):
    concept = serializers.CharField(
        max_length=MAX_NAME_LENGTH,
        allow_blank=True,
        default="",
        help_text=f"Blank while it waits, and `{NOT_A_TERM}` for a phrase that is not a term.",
    )

    class Meta:
        model = Term
        fields = ("id", "text", "concept", "revision")
        read_only_fields = ("revision",)


class TermEventSerializer(serializers.ModelSerializer[TermEvent]):
    by = serializers.CharField(allow_null=True)

    class Meta:
        model = TermEvent
        fields = ("at", "by", "kind", "previous", "concept")


class TermDecisionSerializer(serializers.Serializer[Any]):
    concept = serializers.CharField(max_length=MAX_NAME_LENGTH)
    seen_revision = serializers.IntegerField(min_value=0, max_value=LARGEST_ID)


class DefinitionSerializer(serializers.Serializer[Any]):
    definition = serializers.CharField(max_length=MAX_DEFINITION_LENGTH, allow_blank=True)


class ConceptSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=MAX_NAME_LENGTH)
    definition = serializers.CharField(
        max_length=MAX_DEFINITION_LENGTH, allow_blank=True, default=""
    )


class TermsToRankSerializer(serializers.Serializer[Any]):
    terms = serializers.ListField(
        child=serializers.CharField(max_length=MAX_NAME_LENGTH), min_length=1, max_length=MAX_RANKED
    )


class RankedConceptSerializer(serializers.Serializer[Any]):
    concept = serializers.CharField()
    confidence = serializers.FloatField()


class RankedTermSerializer(serializers.Serializer[Any]):
    term = serializers.CharField()
    ranking = RankedConceptSerializer(many=True)


class RankedTermsSerializer(serializers.Serializer[Any]):
    terms = RankedTermSerializer(many=True)


class TermFileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class TermRemarkSerializer(serializers.Serializer[Any]):
    row = serializers.IntegerField()
    text = serializers.CharField()


class TermImportSerializer(serializers.Serializer[Any]):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    rejected = serializers.IntegerField()
    new_concepts = serializers.ListField(child=serializers.CharField())
    conflicts = TermRemarkSerializer(many=True)
    repeats = TermRemarkSerializer(many=True)
    rejections = TermRemarkSerializer(many=True)


class TermTrainingSerializer(serializers.Serializer[Any]):
    recipe = serializers.ChoiceField(RECIPE_CHOICES, default=RECIPE_CHOICES[0][0])
