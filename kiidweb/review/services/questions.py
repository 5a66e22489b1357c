"""Settling the questions that were sent to an expert."""

from collections.abc import Iterable

from kiidweb.corpus.models import Source
from kiidweb.corpus.selectors.labels import labels_of
from kiidweb.review.models import Comment, DeskAction
from kiidweb.review.selectors.waiting import answer_of, open_referrals
from kiidweb.taxonomy.models import Taxonomy


def settle_questions(*, desk_action: DeskAction) -> bool:
    """Settle those whose taxonomy has a person's answer. Returns whether none is left open."""
    fund_id, all_settled = desk_action.fund_id, True
    labels = labels_of([fund_id])
    for question in open_referrals().filter(fund=fund_id).select_related("taxonomy"):
        taxonomy = question.taxonomy
        if taxonomy and taxonomy.state == Taxonomy.State.LIVE:
            label = labels.get((fund_id, taxonomy.pk))
            if (
                not label
                or label.source == Source.MODEL
                or not answer_of(taxonomy.rules, label.category)
            ):
                all_settled = False
                continue
            question.answer = label.category
        question.settled_in = desk_action
        question.answer_read = question.desk_action.user_id == desk_action.user_id
        question.save()
    return all_settled


def mark_answers_read(*, questions: Iterable[Comment]) -> None:
    if unread := [each.pk for each in questions if each.settled_in_id and not each.answer_read]:
        Comment.objects.filter(pk__in=unread).update(answer_read=True)
