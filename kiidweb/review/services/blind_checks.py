"""Drawing funds for a second opinion, and dropping the checks that have lapsed."""

import random
from typing import Any

from django.db.models import QuerySet

from kiidweb.core.compiled import compiled_once
from kiidweb.corpus.models import LabelEvent
from kiidweb.review.models import BlindCheck, DeskAction, ReviewSettings
from kiidweb.review.selectors.blind_checks import open_checks, with_unchanged_label


def set_second_opinion_share(*, share: float) -> None:
    ReviewSettings.change(second_opinion_share=share)


@compiled_once
def _second_opinion_share() -> QuerySet[Any]:
    return ReviewSettings.objects.values_list("second_opinion_share")


def draw_second_opinions(*, desk_action: DeskAction) -> None:
    """With the configured probability, send a fund's first answers to a colleague to check."""
    if not any(random.random() < share for (share,) in _second_opinion_share()):
        return
    events = LabelEvent.objects.filter(
        changeset=desk_action.changeset, fund=desk_action.fund, previous=""
    )
    events = events.exclude(category="")
    BlindCheck.objects.bulk_create(
        BlindCheck(
            kind=BlindCheck.Kind.SECOND,
            fund=desk_action.fund,
            taxonomy_id=event.taxonomy_id,
            suggested=event.suggested,
            first=event.category,
            first_action=desk_action,
        )
        for event in events
    )


def drop_lapsed_checks() -> None:
    """Delete the blind checks whose label has changed, or is no longer delivered."""
    open_checks().exclude(pk__in=with_unchanged_label(open_checks())).delete()
