"""Recording who has seen which answers, so that nobody checks blind an answer they have seen."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef

from kiidweb.accounts.models import User
from kiidweb.corpus.models import Fund, Label, Source
from kiidweb.review.models import BlindCheck, Sighting
from kiidweb.review.selectors.blind_checks import held_checks, open_checks


def show_on_page(*, user: User, fund_ids: Collection[int]) -> set[int]:
    """Record that a page shows these funds, and return those whose classes it must hide."""
    hidden = set(held_checks(user).filter(fund__in=fund_ids).values_list("fund", flat=True))
    note_seen(user=user, fund_ids=set(fund_ids) - hidden)
    return hidden


def note_seen(*, user: User, fund_ids: Collection[int]) -> None:
    """Record that a user saw these funds' classes, so that their blind checks go to someone else.

    This covers auto-accepted labels too, which may be drawn for a check later.
    """
    if not (user.is_analyst and fund_ids):
        return
    checked = BlindCheck.objects.filter(fund=OuterRef("pk"))
    accepted = Label.objects.filter(fund=OuterRef("pk"), source=Source.MODEL)
    funds = Fund.every.filter(Exists(checked) | Exists(accepted), pk__in=fund_ids)
    if seen := sorted(funds.values_list("pk", flat=True)):
        with transaction.atomic():
            record_sightings(user=user, fund_ids=seen)
            open_checks().filter(holder=user, fund__in=seen).update(holder=None)


def record_sightings(*, user: User, fund_ids: Collection[int]) -> None:
    Sighting.objects.bulk_create(
        [Sighting(user=user, fund_id=pk) for pk in fund_ids],
        update_conflicts=True,
        unique_fields=["user", "fund"],
        update_fields=["at"],
    )


@transaction.atomic
def note_all_seen(*, user: User, as_of: datetime) -> None:
    """Record that a user downloaded a file with every fund's classes."""
    Sighting.objects.filter(user=user, fund=None, at__lte=as_of).delete()
    Sighting.objects.create(user=user, at=as_of)
    open_checks().filter(holder=user, first_at__lte=as_of).update(holder=None)
