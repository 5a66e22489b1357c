"""What auto-accept still needs, its command and API, and what an accepted label keeps."""

import json
import re

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from kiidweb.autoaccept import familiarities
from kiidweb.autoaccept.selectors import track_record
from kiidweb.autoaccept.selectors.policies import accepted_labels, policy_of
from kiidweb.autoaccept.selectors.status import AutoAcceptStatus
from kiidweb.batches.models import Batch
from kiidweb.core.storage import stored_files
from kiidweb.corpus.models import Fund
from kiidweb.runs.selectors.fits import active_fit
from kiidweb.runs.services.runs import request_refresh
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.autoaccept.test_promise import ASSET, demo, learn
from tests.builders import add_funds, label_of, set_label


def test_the_page_says_how_many_more_labels_it_takes_and_one_button_queues_them(db, signed_in):
    rows = demo(ASSET)
    add_funds([row | {ASSET: row[ASSET] * (n % 3 == 0)} for n, row in enumerate(rows)])
    learn()
    asset, expert = get_taxonomy(ASSET), signed_in("expert")
    page = expert.get(f"/auto-accept/{asset.pk}/preview/?precision=98").text
    assert "Nothing is accepted" in page
    assert re.search(r"Label about \d+ more funds.*houses with fewest labels", page, re.DOTALL)

    offered = int(re.search(r"Queue (\d+) funds", page)[1])
    for _ in range(2):
        expert.post(f"/auto-accept/{asset.pk}/queue/", {"precision": 98})
    queued = Fund.objects.filter(pk__in=Batch.objects.get().items.values("fund"))
    assert len(queued) == offered
    assert not any(label_of(fund, ASSET) for fund in queued)


def test_no_more_labels_are_asked_for_while_the_first_model_is_being_trained(db):
    add_funds(demo(ASSET))
    request_refresh()
    status = AutoAcceptStatus.of(get_taxonomy(ASSET))
    assert "first model is still being trained" in status.why_not
    assert (status.more_labels, status.advice) == (0, "")


def test_labels_that_were_not_used_are_counted_by_their_reason(db):
    rows = demo(ASSET)
    for row in [row for row in rows if row[ASSET]][:3]:
        row["company"] = ""
    funds = add_funds(rows)
    learn()
    asset = get_taxonomy(ASSET)
    familiar = familiarities.familiarity_of(active_fit(asset))
    set_label(next(f for f, row in zip(funds, rows, strict=True) if not row[ASSET]), ASSET, "Bond")

    status = AutoAcceptStatus.of(asset)
    assert status.labels_not_used == {
        track_record.NO_HOUSE_KNOWN: 3,
        track_record.LABELLED_SINCE: 1,
    }
    assert status.labels_used == sum(bool(row[ASSET]) for row in rows) - 3
    familiarities._familiarity.cache_clear()
    assert familiarities.familiarity_of(active_fit(asset)) == familiar  # From its file.
    for name in (stored := set(stored_files(familiarities.FOLDER))):
        default_storage.delete(name)
    familiarities._familiarity.cache_clear()
    assert familiarities.familiarity_of(active_fit(asset)) == familiar  # From the snapshot.
    learn()
    familiarities.refresh_familiarities()
    assert stored and stored.isdisjoint(stored_files(familiarities.FOLDER))


def test_a_taxonomy_that_the_text_does_not_decide_is_offered_a_rule_or_a_vendor(db, signed_in):
    add_funds([row | {"Coin": "HT"[n % 2]} for n, row in enumerate(demo())])
    learn()
    page = signed_in("expert").get(f"/auto-accept/{get_taxonomy('Coin').pk}/preview/?precision=98")
    assert all(words in page.text for words in ("does not seem to decide", "a rule", "vendor’s"))
    assert "Queue" not in page.text


def test_the_command_accepts_labels_that_keep_their_run_confidence_and_quote(db, capsys, tmp_path):
    add_funds(demo(ASSET))
    learn()
    asset = get_taxonomy(ASSET)
    with pytest.raises(CommandError, match="must be from 80%"):
        call_command("auto-accept", "on", ASSET, "--promise=50")
    call_command("auto-accept", "on", ASSET, "--promise=0.9", "--json")
    [status] = json.loads(capsys.readouterr().out)["taxonomies"]
    assert (status["promise"], status["accepted"]) == (90, accepted_labels(asset).count())

    call_command("export", str(file := tmp_path / "funds.jsonl"))
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    accepted = [row for row in rows if row[f"{ASSET}_source"] == "model"]
    assert len(accepted) == status["accepted"] > 20
    for row in accepted:
        sure = f"{min(row[f'{ASSET}_confidence'], 0.999):.1%}"
        assert (
            row[f"{ASSET}_accepted_from"] == f"run {active_fit(asset).run_id} (quick), {sure} sure"
        )
        assert (row[f"{ASSET}_evidence"] or "") in row["policy"]
    assert sum(bool(row[f"{ASSET}_evidence"]) for row in accepted) > len(accepted) / 2

    call_command("auto-accept", "off", ASSET)
    assert f"{ASSET}: off, with a promise of 90%" in capsys.readouterr().out


def test_the_api_switches_it_and_refuses_an_impossible_promise(db, api):
    add_funds(demo(ASSET)[:5])
    expert, on = api("expert"), {"taxonomy": ASSET, "enabled": True}
    assert expert.post("/api/auto-accept/", on | {"promise": 100}, format="json").status_code == 400
    assert expert.post("/api/auto-accept/", on | {"promise": 95}, format="json").json()["enabled"]
    assert policy_of(get_taxonomy(ASSET)).precision == 0.95
    [status] = api("manager").get("/api/auto-accept/").json()
    assert (status["promise"], status["more_labels"] > 0) == (95, True)
