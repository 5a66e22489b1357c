"""The labels that a user gave, and that an expert then changed."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from kiidweb.accounts.models import Role, User
from kiidweb.core.bulk import fetched_first
from kiidweb.corpus.models import Changeset, LabelEvent, Source
from kiidweb.corpus.models.labels import of_decision
from kiidweb.corpus.selectors.history import answer_name
from kiidweb.desk.models import OverrulingsRead


class Overruling(NamedTuple):
    event: LabelEvent
    before: str
    after: str
    """Blank if the expert cleared the label."""
    is_unread: bool


def overruling_events(user: User) -> QuerySet[LabelEvent]:
    """The experts' changes of this user's labels that were not undone, the newest first."""
    by_experts = Changeset.objects.filter(
        kind__in=[Changeset.Kind.REVIEW, Changeset.Kind.BULK],
        state=Changeset.State.PUBLISHED,
        by__role__in=[role for role in Role if role.covers(Role.EXPERT)],
    ).exclude(by=user)
    replaced = LabelEvent.objects.filter(
        fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"), revision=OuterRef("revision") - 1
    ).alias(author=Coalesce(of_decision("by", "restores__"), of_decision("by", "")))
    events = LabelEvent.every.filter(
        Exists(replaced.filter(author=user.pk)),
        changeset__in=fetched_first(by_experts),
        source=Source.PERSON,
        previous_source=Source.PERSON,
    )
    return events.exclude(previous__in=["", F("category")]).order_by("-changeset__at", "pk")


def unread_overrulings(user: User) -> QuerySet[LabelEvent]:
    events, read = overruling_events(user), OverrulingsRead.objects.filter(user=user).first()
    return events.filter(changeset__at__gt=read.until) if read else events


def with_class_names(events: Iterable[LabelEvent], user: User) -> list[Overruling]:
    read = OverrulingsRead.objects.filter(user=user).first()
    return [
        Overruling(
            event,
            before=answer_name(event.taxonomy, event.previous),
            after=answer_name(event.taxonomy, event.category),
            is_unread=read is None or event.changeset.at > read.until,
        )
        for event in events
    ]
