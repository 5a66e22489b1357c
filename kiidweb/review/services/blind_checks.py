"""Blind checks: the audit of what the model accepted, and second opinions on what people decide."""

import math
import random
from collections.abc import Mapping, Sequence

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from classifier.audit import AuditSample
from kiidweb.core.errors import Stale
from kiidweb.corpus.models import Label, LabelEvent
from kiidweb.corpus.selectors.conditions import ruled_out
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.labels import Decision
from kiidweb.review.models import AutoAcceptPolicy, BlindCheck, Comment, DeskAction, ReviewSettings
from kiidweb.review.selectors.blind_checks import (
    audit_errors,
    checks_for,
    open_checks,
    with_unchanged_label,
)
from kiidweb.review.selectors.waiting import accepted_labels, answer_of
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.selectors import live_taxonomies

AUDIT_SIZE = 50
LEAST_AUDITED, MOST_AUDITED = 0.02, 0.25
AUDIT_MEMORY = 200
"""The pause rule reads this many of the latest answers, so a good past cannot hide a bad week."""


def draw_audit(*, taxonomy: Taxonomy, labels: QuerySet[Label]) -> None:
    """Pick at random among newly accepted labels."""
    standing = max(accepted_labels(taxonomy).count(), 1)
    share = min(max(AUDIT_SIZE / standing, LEAST_AUDITED), MOST_AUDITED)
    accepted = list(labels.values_list("fund", "category", "changeset__at"))
    size = math.floor(share * len(accepted) + random.random())
    # Every taxonomy shuffles alike, so that one reading of a fund checks several of its labels.
    accepted.sort(key=lambda label: salted_hmac("audit", str(label[0])).digest())
    BlindCheck.objects.bulk_create(
        BlindCheck(
            kind=BlindCheck.Kind.AUDIT, fund_id=pk, taxonomy=taxonomy, first=key, first_at=at
        )
        for pk, key, at in accepted[:size]
    )


def set_second_opinion_share(*, share: float) -> None:
    ReviewSettings.change(second_opinion_share=share)


def draw_second_opinions(*, desk_action: DeskAction) -> None:
    """Send the set share of funds, with the first answers that they just got, to a colleague."""
    if random.random() >= ReviewSettings.current().second_opinion_share:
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
    """Those whose label has changed, or whose taxonomy turns out not to apply."""
    open_checks().exclude(pk__in=with_unchanged_label(open_checks())).delete()
    for taxonomy in live_taxonomies():
        open_checks().filter(ruled_out(taxonomy, "fund"), taxonomy=taxonomy).delete()


def blind_checks(
    *, desk_action: DeskAction, decisions: Sequence[Decision]
) -> dict[BlindCheck, str]:
    """The open check that each decision answers, with the answer.

    An auditor also gives the ruling answers that are missing, and those check nothing.
    """
    fund, reader = desk_action.fund, Reader()
    waiting = with_unchanged_label(
        checks_for(desk_action.user).filter(kind=desk_action.queue, fund=fund)
    )
    by_place = {(check.fund_id, check.taxonomy_id): check for check in waiting}
    readings = reader.of_funds([fund.pk])[fund.pk]
    missing = {(fund.pk, pk) for pk, reading in readings.items() if reading.is_open}
    answers = {}
    for decision in decisions:
        check = by_place.get(decision[:2])
        if check and answer_of(check.taxonomy.rules, decision.category):
            answers[check] = decision.category
        elif not (by_place and decision[:2] in missing):
            raise Stale("This check was answered, withdrawn or passed on since you looked.")
    return answers


def audits_settled_by(decisions: Sequence[Decision]) -> dict[BlindCheck, str]:
    """An audit that was passed to an expert still counts, or the hardest cases would drop out."""
    decided = {decision[:2]: decision.category for decision in decisions if decision.category}
    audits = open_checks().filter(
        kind=BlindCheck.Kind.AUDIT, fund__in=[fund for fund, _ in decided]
    )
    return {
        check: decided[place]
        for check in with_unchanged_label(audits)
        if (place := (check.fund_id, check.taxonomy_id)) in decided
    }


def answer_checks(*, desk_action: DeskAction, answers: Mapping[BlindCheck, str]) -> None:
    for check, category in answers.items():
        check.second, check.second_action = category, desk_action
        check.save(update_fields=["second", "second_action"])
        if check.first_action:
            _refer_if_they_disagree(check, check.first_action, desk_action)
        else:
            pause_or_resume(taxonomy=check.taxonomy)


def _refer_if_they_disagree(
    check: BlindCheck, earlier: DeskAction, desk_action: DeskAction
) -> None:
    first, second = (answer_of(check.taxonomy.rules, key) for key in (check.first, check.second))
    if first and first != second:
        said = f"{earlier.user} said “{first}” and {desk_action.user} said “{second}”"
        text = f"On {check.taxonomy}, {said}."
        Comment.objects.create(
            fund=desk_action.fund,
            desk_action=desk_action,
            text=text,
            taxonomy=check.taxonomy,
            for_expert=True,
        )


def pause_or_resume(*, taxonomy: Taxonomy) -> None:
    """Paused once the audit has found the promise broken, unless those answers are undone."""
    stored = AutoAcceptPolicy.objects.filter(taxonomy=taxonomy).exclude(since=None)
    promise = stored.first()
    if promise is None:
        return
    wrong = audit_errors(promise)
    looks = (wrong[max(0, n - AUDIT_MEMORY) : n] for n, error in enumerate(wrong, 1) if error)
    if not any(AuditSample(len(look), sum(look)).breaks(promise.precision) for look in looks):
        stored.update(paused_at=None)
    elif promise.is_running:
        stored.update(paused_at=timezone.now())
