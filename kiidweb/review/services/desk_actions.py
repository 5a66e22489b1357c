"""What an analyst does at the desk, and taking it back."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Changeset, Fund, Label
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.review.messages import Save
from kiidweb.review.models import Comment, DeskAction
from kiidweb.review.selectors.queues import AUDIT, CHANGED, EXPERT, SECOND
from kiidweb.review.selectors.waiting import answer_of, open_referrals
from kiidweb.review.services.blind_checks import (
    answer_checks,
    audits_settled_by,
    blind_checks,
    draw_second_opinions,
)
from kiidweb.review.services.claims import release_claims
from kiidweb.taxonomy.selectors import live_taxonomies

ASIDE_FOR = timedelta(hours=12)


@transaction.atomic
def save_action(*, sent: Save, by: User) -> None:
    """Record one action whole, and once however often it is sent."""
    fund = _locked_fund(sent.fund)
    if DeskAction.objects.filter(token=sent.token).exists():
        return
    if sent.queue == EXPERT.key and not by.can(EXPERT.role):
        raise Refused("Only an expert can settle what was sent to an expert.")
    confirms, blind = sent.action == "confirm", sent.queue in (AUDIT.key, SECOND.key)
    if (confirms or sent.answers) and sent.document != (fund.policy_id or fund.excerpt_id):
        raise Stale("This fund got a new text since you looked.")

    desk_action = DeskAction(token=sent.token, user=by, queue=sent.queue, fund=fund)
    # Whatever is left open would otherwise be the very next fund.
    if sent.action != "comment" and not (confirms and sent.queue in (CHANGED.key, EXPERT.key)):
        desk_action.aside_until = timezone.now() + ASIDE_FOR
    if confirms and not blind and fund.changed_at:
        desk_action.text_changed_at = fund.changed_at
        Fund.every.filter(pk=fund.pk).update(changed_at=None)
    decisions = [
        Decision(a.fund, a.taxonomy, a.category, a.revision, suggested=a.suggested)
        for a in sent.answers
    ]
    answers = blind_checks(desk_action=desk_action, decisions=decisions) if blind else {}
    if sent.queue == EXPERT.key:
        answers = audits_settled_by(decisions)
    # A second opinion stands beside the label, and does not replace it.
    if decisions and sent.queue != SECOND.key:
        desk_action.changeset = _record(decisions, by)
    desk_action.save()

    answer_checks(desk_action=desk_action, answers=answers)
    if sent.queue == EXPERT.key and confirms:
        open_referrals().filter(fund=fund).update(settled_in=desk_action)
    elif desk_action.changeset and not blind:
        draw_second_opinions(desk_action=desk_action)
    if sent.action in ("comment", "refer"):
        _comment(desk_action, sent)
    if sent.action != "comment":
        release_claims(user=by, fund_ids=[fund.pk])


@transaction.atomic
def undo_action(*, token: str, by: User) -> None:
    """Take back one's own action. One that never arrived, or is undone already, needs nothing."""
    desk_action = DeskAction.objects.select_for_update().filter(token=token, user=by).first()
    if desk_action is None:
        return
    changes = Changeset.objects.filter(
        pk=desk_action.changeset_id or 0, state=Changeset.State.PUBLISHED
    ).first()
    if changes and undo_labels(changeset=changes, by=by).stayed.exists():
        raise Stale("Someone has changed these labels since, so they were left as they are.")
    if desk_action.text_changed_at:
        Fund.every.filter(pk=desk_action.fund_id, changed_at=None).update(
            changed_at=desk_action.text_changed_at
        )
    desk_action.delete()


def _locked_fund(fund_id: int) -> Fund:
    fund = Fund.every.select_for_update(no_key=True).filter(pk=fund_id).first()
    if fund is None or fund.state == Fund.State.STAGED:
        raise Refused("This fund has been removed.")
    return fund


def _record(decisions: Sequence[Decision], by: User) -> Changeset:
    fund_ids = {decision.fund_id for decision in decisions}
    if Fund.objects.filter(pk__in=fund_ids).count() < len(fund_ids):
        raise Stale("A fund was archived or removed since you looked.")
    labels = labels_of(fund_ids)
    for decision in decisions:
        label = labels.get(decision[:2])
        if label and label.revision != decision.seen_revision:
            raise Stale(_what_changed(label))
    return record_labels(decisions=decisions, by=by)


def _what_changed(label: Label) -> str:
    who = label.changeset.by or label.changeset.get_kind_display()
    answer = answer_of(label.taxonomy.rules, label.category)
    change = f"set {label.taxonomy} to “{answer}”" if answer else f"cleared {label.taxonomy}"
    return f"{who} {change} on {label.fund} since you looked."


def _comment(desk_action: DeskAction, sent: Save) -> None:
    Comment.objects.create(
        fund=desk_action.fund,
        desk_action=desk_action,
        text=sent.comment.strip() or "Please decide this one.",
        taxonomy=live_taxonomies().filter(pk=sent.taxonomy or 0).first(),
        for_expert=sent.action == "refer",
    )
