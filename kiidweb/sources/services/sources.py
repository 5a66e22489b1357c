"""What can be done to any source."""

from django.db import transaction

from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.runs.sources.models import SuggestionSource
from kiidweb.sources.services.language_model import switch_off


@transaction.atomic
def allow_acceptance(*, source: SuggestionSource, allowed: bool) -> None:
    """Auto-accept still takes only what the source's own record clears."""
    source.may_be_accepted = allowed
    source.save(update_fields=["may_be_accepted"])
    request_rebuild()


@transaction.atomic
def remove_source(*, source: SuggestionSource) -> None:
    """Its suggestions go, and what auto-accept took from it. People's labels stay."""
    switch_off(source=source)
    source.delete()
    request_rebuild()
