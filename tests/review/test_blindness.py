"""A blind check is hidden from whoever holds it, and given to nobody who has seen its answer."""

import re

import pytest
from django.urls import reverse
from django.utils import timezone

from kiidweb.autoaccept.selectors.policies import accepted_labels
from kiidweb.corpus.models import Fund
from kiidweb.review.models import BlindCheck, Claim, ReviewSettings
from kiidweb.taxonomy.selectors import get_taxonomy
from kiidweb.transfer.models import Import, Remark
from tests.builders import label_of, run_jobs
from tests.review.desks import ASSET, switch_on


@pytest.fixture
def checked(few_funds, ann):
    """A fund that ann labelled Bond, and that waits for a second opinion."""
    ReviewSettings.change(second_opinion_share=1)
    card = ann.next_card()
    ann.save(card, {"asset": "Bond"})
    return card.fund


def row_of(fund, page):
    return next((row for row in page.text.split("<tr>") if f">{fund}<" in row), "")


def test_no_page_shows_the_first_answer_to_whoever_holds_the_check(checked, ben):
    card = ben.next_card("second")
    Claim.objects.all().delete()  # He has left the desk.
    get = ben.client.get
    assert "blind check" in row_of(checked, get("/funds/"))
    assert "Bond" not in row_of(checked, get("/funds/?taxonomy=asset")) != ""
    assert not re.search(r"\bBond\b", get(checked.get_absolute_url()).text)
    assert get("/funds/count/?taxonomy=asset&label=Bond").text == "1"
    for address in (
        "/funds/?taxonomy=asset&label=Bond",
        f"/overview/decisions/?day={timezone.localdate()}",
        reverse("workshop:hits", args=[get_taxonomy("asset").pk]) + "?phrase=Policy",
    ):
        page = get(address)
        assert (page.status_code, row_of(checked, page)) == (200, "")
    by_name = ben.next_card(fund=checked.pk)
    assert (by_name.queue, by_name.is_blind) == ("second", True)

    ben.save(card, {"asset": "Equity"})
    assert "Bond" in row_of(checked, get("/funds/"))


@pytest.mark.parametrize("way", ["/funds/", "/funds/{pk}/", "desk"])
def test_a_check_is_dealt_to_nobody_who_has_seen_its_answer(checked, ben, eva, way):
    if way == "desk":
        ben.post("hold", release=[ben.next_card(fund=checked.pk).fund.pk])
    else:
        assert "Bond" in ben.client.get(way.format(pk=checked.pk)).text
    assert ben.next_card("second") is None
    assert eva.next_card("second").fund == checked


def test_after_a_second_opinion_neither_the_desk_nor_the_api_undoes_the_first(
    checked, ann, ben, api
):
    first = BlindCheck.objects.get().first_action
    ben.save(ben.next_card("second"), {"asset": "Bond"})
    by_api = api("analyst", "ann").post("/api/labels/undo/", {"changeset": first.changeset_id})
    for refused in (by_api, ann.post("undo", token=first.token)):
        assert (refused.status_code, "second opinion" in refused.text) == (409, True)
    assert label_of(checked, "asset") == "Bond"


def test_a_look_before_the_first_answer_spoils_nothing(few_funds, ann, ben):
    ben.client.get("/funds/")
    ReviewSettings.change(second_opinion_share=1)
    ann.save(ann.next_card(), {"asset": "Bond"})
    assert ben.next_card("second").fund == few_funds[2]


@pytest.mark.parametrize(
    "way", ["/api/funds/", "/api/funds/{pk}/history/", "/api/labels/", "export"]
)
def test_an_export_or_api_read_is_whole_and_passes_the_check_on(checked, ben, eva, api, way):
    message, client = ben.message(ben.next_card("second"), {"asset": "Bond"}), api("analyst", "ben")
    if way == "export":
        job = client.post("/api/exports/", {}, format="json").json()["id"]
        run_jobs(skip=["runs.definitions.suggest"])
        assert client.get(f"/api/exports/{job}/").getvalue().count(b",Bond,person") == 1
    else:
        assert "Bond" in client.get(way.format(pk=checked.pk)).text
    assert ben.post("save", **message).status_code == 409
    Claim.objects.all().delete()
    assert ben.next_card("second") is None
    assert eva.next_card("second").fund == checked


def test_an_audit_is_hidden_from_its_auditor_and_not_drawn_for_an_earlier_reader(
    suggested_funds, ann, ben
):
    switch_on()
    asset, fund = get_taxonomy(ASSET), ann.next_card("audit").fund
    listed = ann.client.get(f"/funds/?taxonomy={asset.pk}&source=model&q={fund.name}")
    assert row_of(fund, listed) == ""
    assert label_of(fund, ASSET) + " <span" not in ann.client.get(f"/funds/?q={fund.name}").text
    assert ann.next_card(fund=fund.pk).queue == "audit"

    BlindCheck.objects.all().delete()
    for accepted in Fund.objects.filter(pk__in=accepted_labels(asset).values("fund")):
        ben.client.get(f"/api/funds/{accepted.pk}/")
    switch_on(0.89)
    assert ben.next_card("audit") is None
    assert ann.next_card("audit")


def test_an_import_page_that_shows_the_answer_passes_the_check_on(checked, ben, eva):
    batch = Import.objects.create(name="June", state=Import.State.APPLIED, counts={"conflicts": 1})
    Remark.objects.create(batch=batch, kind="conflict", fund=checked, reason="It is Bond here.")
    assert "It is Bond here." in eva.client.get(batch.get_absolute_url()).text
    assert eva.next_card("second") is None
    assert ben.next_card("second").fund == checked
