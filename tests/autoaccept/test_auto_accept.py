import pytest
from django.urls import reverse

from kiidweb.autoaccept.selectors.acceptance import AcceptancePreview
from kiidweb.autoaccept.selectors.audit import audits
from kiidweb.autoaccept.selectors.policies import accepted_labels
from kiidweb.autoaccept.services.acceptance import set_target_precision
from kiidweb.corpus.models import Document, Fund, ReviewPolicy
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.review.services.rebuilds import request_rebuild
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import edit, label_of, set_label
from tests.review.desks import ASSET, catch_up, give_new_text, switch_on


@pytest.fixture
def asset(suggested_funds):
    return get_taxonomy(ASSET)


def accepted(taxonomy):
    return dict(accepted_labels(taxonomy).values_list("fund", "category"))


def test_it_accepts_what_the_preview_said_and_never_learns_from_that(asset, eva):
    preview, truth = AcceptancePreview.of(asset, 0.9), ground_truth(asset)
    switch_on(0.9)
    assert len(accepted(asset)) == round(preview.share * preview.waiting) > 20
    assert ground_truth(asset) == truth

    kept = Fund.objects.get(pk=next(iter(accepted(asset))))
    set_label(kept, ASSET, "Mixed")
    eva.client.post(f"/auto-accept/{asset.pk}/withdraw/")
    catch_up()
    assert (accepted(asset), label_of(kept, ASSET)) == ({}, "Mixed")
    assert not audits()[0].waiting


def test_two_hundred_labels_cannot_back_a_promise_of_99_percent(asset):
    switch_on(0.99)
    assert not accepted(asset)


def test_the_page_says_how_many_labels_went_when_nothing_can_be_accepted_any_more(asset, eva):
    switch_on(0.9)
    before = len(accepted(asset))
    switch_on(0.99)
    page = eva.client.get(reverse("autoaccept:preview", args=[asset.pk]), {"precision": 99}).text
    assert f"{before} labels that the model had given earlier have been withdrawn." in page


def test_what_no_longer_clears_is_withdrawn_even_when_it_is_off(asset):
    switch_on()
    foreign, guarded, *others = Fund.objects.filter(pk__in=accepted(asset)).order_by("pk")
    set_target_precision(taxonomy=asset, precision=0.9, enabled=False)
    Document.objects.filter(fund=foreign).update(language="it")
    edit(ASSET, edits.Add("Volatility"))
    edit(ASSET, edits.SetKeyword(guarded.name, "Volatility"))
    catch_up()
    assert accepted(asset).keys() == {fund.pk for fund in others}


def test_a_fund_that_is_open_at_a_desk_is_left_alone(asset, ann):
    rule = AcceptancePreview.of(asset, 0.9).rule
    funds = Fund.objects.filter(labels=None).values_list("pk", "name", "policy")
    card = ann.next_card(fund=next(rule.cleared(list(funds)))[0])
    message = ann.message(card, {ASSET: "Mixed"})
    switch_on()
    assert ann.post("save", **message).status_code == 204


def test_a_suggestion_from_a_replaced_text_is_not_accepted(asset):
    rule = AcceptancePreview.of(asset, 0.9).rule
    funds = Fund.objects.filter(labels=None).values_list("pk", "name", "policy")
    cleared = dict(rule.cleared(list(funds)))
    fund, *others = Fund.objects.filter(pk__in=cleared).order_by("pk")
    unlike = next(other for other in others if cleared[other.pk] != cleared[fund.pk])
    give_new_text(fund, unlike.policy.text)
    switch_on()
    assert fund.pk not in accepted(asset)
    assert unlike.pk in accepted(asset)


def test_the_audit_is_blind_and_pauses_a_broken_promise(asset, ann):
    switch_on()
    assert 0 < audits()[0].waiting <= len(accepted(asset)) / 4 + 1
    assert ann.next_card(turn=4).queue == "audit"
    for _ in range(3):
        card = ann.next_card("audit")
        assert card.is_blind
        ann.save(card, {ASSET: "Bond" if label_of(card.fund, ASSET) == "Equity" else "Equity"})
    audit = audits()[0]
    assert (audit.policy.is_paused, audit.sample.checked, audit.sample.precision) == (True, 3, 0)

    standing = accepted(asset).keys()
    catch_up()
    assert accepted(asset).keys() <= standing
    switch_on()
    audit = audits()[0]
    assert (audit.policy.is_running, audit.sample.checked) == (True, 0)


def test_an_audit_that_an_expert_settles_still_counts(asset, ann, eva):
    switch_on()
    card = ann.next_card("audit")
    ann.save(card, action="refer")
    other = "Bond" if label_of(card.fund, ASSET) == "Equity" else "Equity"
    eva.save(eva.next_card("expert"), {ASSET: other})
    assert (audits()[0].sample.checked, audits()[0].sample.precision) == (1, 0)


def answer_wrongly(desk):
    card = desk.next_card("audit")
    return desk.save(card, {ASSET: "Bond" if label_of(card.fund, ASSET) == "Equity" else "Equity"})


def test_a_pause_keeps_the_labels_and_ends_when_its_answers_are_undone(asset, ann):
    switch_on()
    tokens = [answer_wrongly(ann) for _ in range(3)]
    standing = accepted(asset)
    Document.objects.filter(fund__in=standing).update(language="it")
    request_rebuild()
    catch_up()
    assert (audits()[0].policy.is_paused, accepted(asset)) == (True, standing)

    for token in tokens:
        ann.post("undo", token=token)
    assert (audits()[0].policy.is_running, audits()[0].sample.checked) == (True, 0)


def test_undoing_a_withdrawal_that_waits_for_approval_draws_no_second_audit(asset, eva):
    switch_on()
    standing, waiting = accepted(asset), audits()[0].waiting
    ReviewPolicy.objects.create(taxonomy=asset, approve_all=True)
    eva.client.post(f"/auto-accept/{asset.pk}/withdraw/")
    assert accepted(asset) == standing
    eva.client.post(f"/auto-accept/{asset.pk}/withdraw/undo/")
    assert (accepted(asset), audits()[0].waiting) == (standing, waiting)


def test_withdraw_all_outlasts_an_analysts_undo_and_can_itself_be_undone(asset, ann, eva):
    switch_on()
    token, standing = answer_wrongly(ann), accepted(asset)
    eva.client.post(f"/auto-accept/{asset.pk}/withdraw/")
    ann.post("undo", token=token)
    assert accepted(asset) == {}

    eva.client.post(f"/auto-accept/{asset.pk}/withdraw/undo/")
    assert accepted(asset) == standing
    assert audits()[0].policy.is_running
    assert audits()[0].waiting
