"""Serializer fields that several apps share: a taxonomy by its name, and an id."""

from typing import Any

from rest_framework import serializers

from kiidweb.core.forms import LARGEST_ID
from kiidweb.core.spelling import MAX_NAME_LENGTH
from kiidweb.taxonomy.selectors import get_taxonomy


class TaxonomyField(serializers.CharField):
    def to_internal_value(self, data: Any) -> Any:
        return get_taxonomy(serializers.CharField(max_length=MAX_NAME_LENGTH).run_validation(data))

    def run_validators(self, value: Any) -> None:
        """Do nothing, because the text validators have already run on the name."""


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)
