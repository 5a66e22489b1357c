"""Making corrections of facts an action of the desk, which can be undone like any other."""

from collections.abc import Sequence
from secrets import token_urlsafe

from kiidweb.accounts.models import User
from kiidweb.corpus.models import Correction, Fund
from kiidweb.corpus.services.corrections import undo_corrections
from kiidweb.desk.models import DeskCorrection
from kiidweb.review.models import DeskAction


def record_corrections(*, fund: Fund, corrections: Sequence[Correction], by: User) -> DeskAction:
    desk_action = DeskAction.objects.create(token=token_urlsafe(16), user=by, fund=fund)
    DeskCorrection.objects.bulk_create(
        DeskCorrection(correction=each, desk_action=desk_action) for each in corrections
    )
    return desk_action


def undo_corrections_of(desk_action: DeskAction) -> None:
    if made := list(Correction.objects.filter(at_desk__desk_action=desk_action).order_by("pk")):
        undo_corrections(corrections=made, by=desk_action.user)
