"""Settling the questions that were sent to an expert."""

from collections.abc import Iterable

from kiidweb.corpus.models import UNSTATED, Source
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.review.models import Comment, DeskAction
from kiidweb.review.selectors.waiting import open_referrals


def settle_questions(*, desk_action: DeskAction) -> bool:
    """Settle those whose taxonomy has more than the model's answer. Returns whether all are."""
    fund_id, all_settled = desk_action.fund_id, True
    readings = Reader().of_funds([fund_id])[fund_id]
    for question in open_referrals().filter(fund=fund_id):
        if reading := readings.get(question.taxonomy_id or 0):
            if reading.is_open or reading.source == Source.MODEL:
                all_settled = False
                continue
            question.answer = (
                reading.category.key if reading.category else UNSTATED * reading.unstated
            )
        question.settled_in = desk_action
        question.answer_read = question.desk_action.user_id == desk_action.user_id
        question.save()
    return all_settled


def mark_answers_read(*, questions: Iterable[Comment]) -> None:
    if unread := [each.pk for each in questions if each.settled_in_id and not each.answer_read]:
        Comment.objects.filter(pk__in=unread).update(answer_read=True)
