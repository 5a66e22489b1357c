"""The desk's page, and what its script asks for."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_GET, require_POST

from kiidweb.accounts.access import requires, user_of
from kiidweb.accounts.models import Role
from kiidweb.autoaccept.models import AutoAcceptPolicy
from kiidweb.core.forms import cleaned
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.proposals import open_proposals, proposed_taxonomies
from kiidweb.corpus.selectors.readings import Reader
from kiidweb.desk import messages
from kiidweb.desk.forms import DeskForm
from kiidweb.desk.selectors.cards import cards_of
from kiidweb.desk.selectors.effects import effects_on
from kiidweb.desk.selectors.neighbours import SHOWN, neighbours
from kiidweb.desk.selectors.overrulings import unread_overrulings
from kiidweb.desk.selectors.questions import unread_answers
from kiidweb.desk.selectors.queues import EXPERT, UNSURE, get_queue, offered_queues
from kiidweb.desk.services.claims import (
    DeskTab,
    bring_back_skipped,
    claim_all,
    claim_next,
    release_from_tab,
    reopen_fund,
)
from kiidweb.desk.services.desk_actions import save_action
from kiidweb.desk.services.undo import undo_action
from kiidweb.review.models import MAX_COMMENT_LENGTH, BlindCheck
from kiidweb.review.selectors.blind_checks import held_checks, open_checks, with_unchanged_label
from kiidweb.review.services.sightings import note_seen, record_sightings
from kiidweb.taxonomy.selectors import live_taxonomies

analysts = requires(Role.ANALYST)


@analysts
@require_GET
def page(request: HttpRequest) -> HttpResponse:
    asked, user = cleaned(DeskForm(request.GET)), user_of(request)
    queue = get_queue(asked["queue"] or UNSURE.key, user)
    paused = AutoAcceptPolicy.objects.filter(enabled=True, taxonomy__in=live_taxonomies()).exclude(
        paused_at=None
    )
    context = {
        **asked,
        "queue": queue,
        "queues": {q.key: q for q in (*offered_queues(user), queue) if user.can(q.role)}.values(),
        "taxonomies": live_taxonomies(),
        "paused": paused.select_related("taxonomy"),
        "unread_answers": unread_answers(user).count() + unread_overrulings(user).count(),
        "longest_comment": MAX_COMMENT_LENGTH,
    }
    return render(request, "desk/desk.html", context)


@analysts
@require_GET
def waiting(request: HttpRequest) -> HttpResponse:
    asked, user = cleaned(DeskForm(request.GET)), user_of(request)
    count = get_queue(asked["queue"] or UNSURE.key, user).count(user, asked["taxonomy"])
    return HttpResponse(str(count), content_type="text/plain")


@analysts
@require_POST
def next_cards(request: HttpRequest) -> HttpResponse:
    """Claim the next funds and answer with their cards, or with why there are none."""
    sent, user = messages.NextCards.read(request.body), user_of(request)
    queue = get_queue(sent.queue, user)
    taxonomy = get_object_or_404(live_taxonomies(), pk=sent.taxonomy) if sent.taxonomy else None
    desk = DeskTab(user, sent.tab)
    if sent.fund:
        fund = get_object_or_404(Fund.objects, pk=sent.fund)
        claims = [reopen_fund(queue=queue, desk=desk, taxonomy=taxonomy, fund_id=fund.pk)]
    else:
        claims = claim_next(
            queue=queue,
            desk=desk,
            taxonomy=taxonomy,
            holding=sent.holding,
            turn=sent.turn,
            count=sent.count,
        )
    if claims:
        cards = cards_of(claims)
        if queue is EXPERT:
            note_seen(user=user, fund_ids=[card.fund.pk for card in cards])
        else:
            record_sightings(user=user, fund_ids=[c.fund.pk for c in cards if c.shows_accepted])
        return HttpResponse(render_to_string("desk/card.html", {"cards": cards, "user": user}))
    context = {
        "queue": queue,
        "left": queue.count(user, taxonomy),
        "has_seen_the_rest": queue.blind
        and with_unchanged_label(open_checks().filter(kind=queue.key)).exists(),
        "has_funds": Fund.objects.exists(),
        "has_taxonomies": live_taxonomies().exists(),
    }
    return render(request, "desk/no_card.html", context)


@analysts
@require_POST
def save(request: HttpRequest) -> HttpResponse:
    """Answers 202, with the names of the taxonomies, if any change has to wait for approval.

    A blind check never does, because that would tell the analyst that the two answers differ.
    """
    action = save_action(sent=messages.Save.read(request.body), by=user_of(request))
    may_tell = action.changeset_id and action.queue not in BlindCheck.Kind.values
    if may_tell and (proposed := proposed_taxonomies(action.changeset_id)):
        return JsonResponse({"proposed": [name for (name,) in proposed]}, status=202)
    return HttpResponse(status=204)


@analysts
@require_POST
def effects(request: HttpRequest) -> HttpResponse:
    """What rules and categories make of the answers on the screen. Nothing is saved."""
    sent, reader = messages.Picks.read(request.body), Reader()
    fund = reader.inputs_of([sent.fund]).get(sent.fund)
    if not fund or held_checks(user_of(request)).filter(fund=sent.fund).exists():
        return JsonResponse({})
    proposed = open_proposals().filter(fund=sent.fund, share_class=None)
    found = effects_on(
        reader,
        fund,
        guesses=dict(sent.guesses),
        picks=sent.picks,
        leave_out=list(proposed.values_list("taxonomy", flat=True)),
    )
    return JsonResponse(found)


@analysts
@require_POST
def undo(request: HttpRequest) -> HttpResponse:
    """Answers with who has the fund open by now, if anyone."""
    sent, user = messages.Undo.read(request.body), user_of(request)
    fund_ids = [action.fund_id] if (action := undo_action(token=sent.token, by=user)) else []
    return JsonResponse(claim_all(desk=DeskTab(user, sent.tab), fund_ids=fund_ids))


@analysts
@require_POST
def renew_claims(request: HttpRequest) -> HttpResponse:
    """Renew this tab's claims. Answers with who now has each fund that it lost."""
    sent = messages.RenewClaims.read(request.body)
    desk = DeskTab(user_of(request), sent.tab)
    release_from_tab(desk=desk, fund_ids=sent.release)
    return JsonResponse(claim_all(desk=desk, fund_ids=sent.keep))


@analysts
@require_POST
def bring_back(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    bring_back_skipped(
        queue=get_queue(messages.NextCards.read(request.body).queue, user), user=user
    )
    return HttpResponse(status=204)


@analysts
@require_GET
def similar(request: HttpRequest, pk: int) -> HttpResponse:
    found = neighbours(get_object_or_404(Fund.objects, pk=pk), user_of(request))
    found.sort(key=lambda neighbour: not neighbour.labels)
    note_seen(user=user_of(request), fund_ids=[neighbour.fund.pk for neighbour in found[:SHOWN]])
    twins = [neighbour for neighbour in found if neighbour.is_twin]
    return render(request, "desk/similar.html", {"neighbours": found[:SHOWN], "twins": twins})
