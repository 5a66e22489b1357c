"""The desk's page, and what its script asks for."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund
from kiidweb.review import messages
from kiidweb.review.forms import DeskForm
from kiidweb.review.models import MAX_COMMENT_LENGTH, AutoAcceptPolicy
from kiidweb.review.selectors.cards import card_of
from kiidweb.review.selectors.neighbours import neighbours
from kiidweb.review.selectors.queues import UNSURE, all_queues, get_queue
from kiidweb.review.services.claims import (
    ClaimedFund,
    bring_back_skipped,
    claim_next,
    release_claims,
    renew_claims,
    reopen_fund,
)
from kiidweb.review.services.desk_actions import save_action, undo_action
from kiidweb.taxonomy.selectors import live_taxonomies

analysts = requires(Role.ANALYST)


@analysts
@require_GET
def desk(request: HttpRequest) -> HttpResponse:
    asked, user = cleaned(DeskForm(request.GET)), user_of(request)
    paused = AutoAcceptPolicy.objects.filter(enabled=True, taxonomy__in=live_taxonomies()).exclude(
        paused_at=None
    )
    context = {
        **asked,
        "queue": get_queue(asked["queue"] or UNSURE.key, user),
        "queues": [queue for queue in all_queues() if user.can(queue.role)],
        "taxonomies": live_taxonomies(),
        "paused": paused.select_related("taxonomy"),
        "longest_comment": MAX_COMMENT_LENGTH,
    }
    return render(request, "review/desk.html", context)


@analysts
@require_GET
def waiting(request: HttpRequest) -> HttpResponse:
    asked, user = cleaned(DeskForm(request.GET)), user_of(request)
    count = get_queue(asked["queue"] or UNSURE.key, user).count(user, asked["taxonomy"])
    return HttpResponse(str(count), content_type="text/plain")


@analysts
@require_POST
def deal(request: HttpRequest) -> HttpResponse:
    """A fund's card, or the card that says why there is none."""
    sent, user = messages.Deal.read(request.body), user_of(request)
    queue = get_queue(sent.queue, user)
    taxonomy = get_object_or_404(live_taxonomies(), pk=sent.taxonomy) if sent.taxonomy else None
    dealt: ClaimedFund | None
    if sent.fund:
        fund = get_object_or_404(Fund.objects, pk=sent.fund)
        dealt = reopen_fund(queue=queue, user=user, taxonomy=taxonomy, fund_id=fund.pk)
    else:
        dealt = claim_next(
            queue=queue, user=user, taxonomy=taxonomy, holding=sent.holding, turn=sent.turn
        )
    if dealt:
        return HttpResponse(
            render_to_string("review/card.html", {"card": card_of(dealt), "user": user})
        )
    context = {
        "queue": queue,
        "left": queue.count(user, taxonomy),
        "has_funds": Fund.objects.exists(),
        "has_taxonomies": live_taxonomies().exists(),
    }
    return render(request, "review/no_card.html", context)


@analysts
@require_POST
def save(request: HttpRequest) -> HttpResponse:
    save_action(sent=messages.Save.read(request.body), by=user_of(request))
    return HttpResponse(status=204)


@analysts
@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    undo_action(token=messages.Undo.read(request.body).token, by=user_of(request))
    return HttpResponse(status=204)


@analysts
@require_POST
def hold(request: HttpRequest) -> HttpResponse:
    sent, user = messages.Hold.read(request.body), user_of(request)
    renew_claims(user=user, fund_ids=sent.keep)
    release_claims(user=user, fund_ids=sent.release)
    return HttpResponse(status=204)


@analysts
@require_POST
def bring_back(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    bring_back_skipped(queue=get_queue(messages.Deal.read(request.body).queue, user), user=user)
    return HttpResponse(status=204)


@analysts
@require_GET
def similar(request: HttpRequest, pk: int) -> HttpResponse:
    found = neighbours(get_object_or_404(Fund.objects, pk=pk), user_of(request))
    found.sort(key=lambda neighbour: not neighbour.labels)
    twins = [neighbour for neighbour in found if neighbour.is_twin]
    return render(request, "review/similar.html", {"neighbours": found, "twins": twins})
