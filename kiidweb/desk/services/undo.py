"""Undoing a desk action, with its comments and checks. Later actions are left as they are."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from kiidweb.accounts.models import User
from kiidweb.autoaccept.services.audit import pause_or_resume
from kiidweb.batches.services import request_batch_check
from kiidweb.core.errors import Stale
from kiidweb.corpus.models import Changeset, Fund, LabelEvent
from kiidweb.corpus.services.locks import lock_funds
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.desk.models import QueueItem
from kiidweb.desk.services.facts import undo_corrections_of
from kiidweb.review.models import BlindCheck, Comment, DeskAction
from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.review.services.sightings import note_seen


@transaction.atomic
def undo_action(*, token: str, by: User) -> DeskAction | None:
    """Undo the user's own action. Returns None if it was never saved, or is undone already."""
    own = DeskAction.objects.filter(token=token, user=by)
    lock_funds(list(own.values_list("fund", flat=True)))
    desk_action = own.first()
    if desk_action is None:
        return None
    changeset = desk_action.changeset
    if changeset is None or changeset.state != Changeset.State.PUBLISHED:
        _take_back(desk_action)
        request_batch_check()
    elif undo_labels(changeset=changeset, by=by).stayed.exists():
        raise Stale("Someone has changed these labels since, so they were left as they are.")
    return desk_action


def follow_undo(*, undoing: Changeset) -> None:
    """When labels are undone, from any page or the API, also remove their desk action."""
    for desk_action in DeskAction.objects.filter(changeset=undoing.undoes_id):
        _take_back(desk_action)
    _return_to_queues(undoing)


def _take_back(desk_action: DeskAction) -> None:
    if BlindCheck.objects.filter(first_action=desk_action).exclude(second_action=None).exists():
        raise Stale(
            "A colleague has since given a second opinion on this label. Change the label instead."
        )
    _refuse_if_answered(desk_action)
    undo_corrections_of(desk_action)
    if desk_action.text_changed_at:
        Fund.every.filter(pk=desk_action.fund_id, changed_at=None).update(
            changed_at=desk_action.text_changed_at
        )
    Comment.objects.filter(settled_in=desk_action).update(answer="", answer_read=False)
    audits = BlindCheck.objects.filter(kind=BlindCheck.Kind.AUDIT, second_action=desk_action)
    audited = [check.taxonomy for check in audits.select_related("taxonomy")]
    if audited and desk_action.changeset and desk_action.changeset.proposals.exists():
        # The auditor's proposal has shown them that the model chose something else.
        note_seen(user=desk_action.user, fund_ids=[desk_action.fund_id])
        audits.update(holder=None)
    DeskAction.objects.filter(pk=desk_action.pk).delete()
    for taxonomy in audited:
        pause_or_resume(taxonomy=taxonomy)


def _refuse_if_answered(desk_action: DeskAction) -> None:
    for question in desk_action.comments.filter(for_expert=True):
        replies = Comment.objects.filter(fund=question.fund_id, pk__gt=question.pk)
        reply = replies.exclude(desk_action__user=desk_action.user_id).first()
        if answer := question.settled_in or (reply.desk_action if reply else None):
            raise Stale(f"{answer.user} has answered this question, so you cannot withdraw it.")


def _return_to_queues(undoing: Changeset) -> None:
    """Saving a label took its fund out of the ranked queues. Undoing that puts it back."""
    same_label = LabelEvent.every.filter(fund=OuterRef("fund"), taxonomy=OuterRef("taxonomy"))
    ended_it = same_label.filter(changeset=undoing.undoes_id, revision=OuterRef("revision") + 1)
    put_back = same_label.filter(changeset=undoing)
    doubts = QueueItem.objects.filter(fund__in=undoing.events.values("fund"))
    doubts.filter(Exists(ended_it), Exists(put_back)).update(revision=put_back.values("revision"))
    if undoing.events.exclude(category="").exists():
        # A ranking made in the meantime may have left these labels out, as confirmed ones.
        request_rebuild()
