"""What an analyst does at the desk."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from kiidweb.accounts.models import User
from kiidweb.batches.services import request_batch_check
from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import Changeset, Fund, Label, Source
from kiidweb.corpus.selectors.documents import sources_of
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.corpus.services.labels import Decision, record_labels
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.desk.messages import Save
from kiidweb.desk.selectors.queues import AUDIT, CHANGED, EXPERT, SECOND
from kiidweb.desk.services.blind_answers import (
    answer_checks,
    audits_settled_by,
    blind_checks,
    without_confirmed_rules,
)
from kiidweb.desk.services.claims import release_claim
from kiidweb.desk.services.questions import settle_questions
from kiidweb.review.models import Comment, DeskAction
from kiidweb.review.selectors.blind_checks import blind_funds
from kiidweb.review.selectors.waiting import answer_of, with_others
from kiidweb.review.services.blind_checks import draw_second_opinions
from kiidweb.taxonomy.selectors import live_taxonomies

ASIDE_FOR = timedelta(hours=12)


@transaction.atomic
def save_action(*, sent: Save, by: User) -> DeskAction:
    """Record all of an action or none of it. An action that is sent again is not repeated."""
    lock_funds({sent.fund, *(answer.fund for answer in sent.answers)})
    fund = _fund(sent.fund)
    for saved in _saved_actions(sent.token):
        return saved
    if sent.queue == EXPERT.key and not by.can(EXPERT.role):
        raise Refused("Only an expert can answer a question that was sent to an expert.")
    confirms, blind = sent.action == "confirm", sent.queue in (AUDIT.key, SECOND.key)
    if (confirms or sent.answers) and sent.document != (fund.policy_id or fund.excerpt_id):
        raise Stale("This fund got a new text since you looked.")

    desk_action = DeskAction(
        token=sent.token, user=by, queue=sent.queue, fund=fund, confirmed=confirms and not blind
    )
    # Set the fund aside. With a question left open, it would otherwise be shown again at once.
    if sent.action != "comment" and not (confirms and sent.queue == CHANGED.key):
        desk_action.aside_until = timezone.now() + ASIDE_FOR
    if confirms and not blind and fund.changed_at:
        desk_action.text_changed_at = fund.changed_at
        Fund.every.filter(pk=fund.pk).update(changed_at=None)
    decisions = _decisions(sent, by)
    answers = blind_checks(desk_action=desk_action, decisions=decisions) if blind else {}
    if sent.queue == EXPERT.key:
        answers = audits_settled_by(decisions)
    if blind:
        decisions = without_confirmed_rules(decisions, answers)
    # A second opinion is stored beside the label, and does not replace it.
    if decisions and sent.queue != SECOND.key:
        desk_action.changeset = _record(decisions, fund, by)
    if blind and any(len(Reader().reach[check.taxonomy_id]) > 1 for check in answers):
        desk_action.aside_until = None  # Checks that depend on this answer can be asked now.
    desk_action.save()

    answer_checks(desk_action=desk_action, answers=answers)
    if sent.queue == EXPERT.key and confirms:
        if settle_questions(desk_action=desk_action):
            DeskAction.objects.filter(pk=desk_action.pk).update(aside_until=None)
    elif desk_action.changeset and not blind:
        draw_second_opinions(desk_action=desk_action)
    if sent.action in ("confirm", "refer") and not desk_action.changeset:
        request_batch_check()
    if sent.action in ("comment", "refer"):
        _comment(desk_action, sent)
    if reason := sent.reason.strip():
        _keep_reason(desk_action, reason)
    if sent.action != "comment":
        release_claim(user=by, fund_id=fund.pk)
    return desk_action


@compiled_once
def _funds(fund_id: Parameter) -> QuerySet[Any]:
    return Fund.every.filter(pk=fund_id).only("state", "policy", "excerpt", "changed_at")


def _fund(fund_id: int) -> Fund:
    fund: Fund | None = next(iter(_funds(fund_id)), None)
    if fund is None or fund.state == Fund.State.STAGED:
        raise Refused("This fund has been removed.")
    if fund.state == Fund.State.MERGED:
        raise Stale("This fund has been merged into another since you looked.")
    return fund


@compiled_once
def _saved_actions(token: Parameter) -> QuerySet[Any]:
    return DeskAction.objects.filter(token=token)


def _decisions(sent: Save, by: User) -> list[Decision]:
    """The answers to record. A near-identical fund that a colleague has open is left out."""
    reason = sent.reason.strip() or ("A blind audit." if sent.queue == AUDIT.key else "")
    twins = {answer.fund for answer in sent.answers} - {sent.fund}
    left = with_others(twins, by) if twins else set()
    cited = {
        a.evidence: a.evidence_document for a in sent.answers if a.evidence and a.fund == sent.fund
    }
    sources = sources_of(cited, fund_id=sent.fund)
    return [
        Decision(
            a.fund,
            a.taxonomy,
            a.category,
            a.revision,
            suggested=a.suggested,
            reason=reason,
            evidence=a.evidence if a.fund == sent.fund else "",
            evidence_document=sources.get(a.evidence) if a.fund == sent.fund else None,
        )
        for a in sent.answers
        if a.fund not in left
    ]


def _record(decisions: Sequence[Decision], fund: Fund, by: User) -> Changeset:
    twins = {decision.fund_id for decision in decisions} - {fund.pk}
    if fund.state != Fund.State.LIVE or (
        twins and Fund.objects.filter(pk__in=twins).count() < len(twins)
    ):
        raise Stale("A fund was archived or removed since you looked.")
    try:
        return record_labels(decisions=decisions, by=by)
    except Refused:
        labels = labels_of({fund.pk, *twins})
        seen = ((labels.get(decision.place), decision.seen_revision) for decision in decisions)
        if changed := [label for label, revision in seen if label and label.revision != revision]:
            hidden = blind_funds(by)
            said = (_what_changed(label, label.fund_id in hidden) for label in changed)
            raise Stale(" ".join(said)) from None
        raise


def _what_changed(label: Label, is_checked_blind: bool) -> str:
    """Say who changed a label. The model's class is not named, as this user may yet audit it."""
    if is_checked_blind or label.source == Source.MODEL:
        return f"The label of {label.fund} in {label.taxonomy} has changed since you looked."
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


def _keep_reason(desk_action: DeskAction, reason: str) -> None:
    """If no label or proposal was saved to hold the reason, keep it as a comment."""
    saved = desk_action.changeset
    if not (saved and (saved.events.exists() or saved.proposals.exists())):
        Comment.objects.create(fund=desk_action.fund, desk_action=desk_action, text=reason)
