"""A change of the methodology is collected, announced, applied as one, and undone as one."""

import csv
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from kiidweb.corpus.services.changes import outdated_outcomes
from kiidweb.drafts import tasks
from kiidweb.drafts.models import MethodologyDraft
from kiidweb.taxonomy import edits, structure
from kiidweb.taxonomy.selectors import find_taxonomy, get_taxonomy
from tests.builders import edit, run_jobs, undo_edit
from tests.releases.steps import (
    HEADER,
    NO_TRAINING,
    changes,
    command,
    file_of,
    release,
    row,
    rows_in,
    set_client,
)

TOMORROW = timezone.localdate() + timedelta(days=1)


@pytest.fixture(autouse=True)
def april(imported):
    sizes = ("Small", "Mid", "Large", "Giant")
    rows = (row(number, "Equity", size) for number, size in enumerate(sizes, 1))
    imported(HEADER, *rows, row(5, "Bond"), flags=["--label", "asset", "--label", "size"])
    command("draft", "create", "April", "--on", TOMORROW + timedelta(days=1))


def draft(action, *arguments):
    return command("draft", action, "April", *arguments)


def shown():
    return json.loads(draft("show", "--json"))


def its_day_comes():
    MethodologyDraft.objects.update(effective_on=timezone.localdate())


def sizes(exported):
    return [own["size"] for own in exported().values()]


def test_a_draft_shows_what_would_move_and_changes_nothing(exported, tmp_path):
    edit("size", structure.Describe("Mid", code="020"))
    set_client("Banca", [2, 5], "--style", "codes")
    before = exported()
    draft("edit", "merge", "size", "Small", "Mid", "--into", "Smid")
    draft("edit", "drop", "size", "Giant")
    draft("edit", "rename", "asset", "Bond", "Fixed income")
    impact = shown()
    assert (impact["share_classes_moving"], impact["for_analysts"]) == (3, 1)
    assert impact["clients"] == {"Banca": 1}
    assert "no code for “Smid”, so Banca" in impact["warnings"][0]

    draft("edit", "describe", "size", "Smid", "--code", "015")
    assert not shown()["warnings"]
    draft("notice", tmp_path / "notice.csv", "--client", "Banca")
    notice = rows_in((tmp_path / "notice.csv").read_bytes())
    assert [(each["name"], each["before"], each["after"]) for each in notice] == [
        ("Fund 2", "020", "015"),
        ("Fund 5", "Bond", "Fixed income"),
    ]
    assert exported() == before


def test_it_takes_effect_on_its_date_as_one_version_with_one_undo(exported):
    draft("edit", "merge", "size", "Small", "Mid", "--into", "Smid")
    draft("edit", "merge", "size", "Giant", "Large", "--into", "Large")
    draft("edit", "rename", "asset", "Bond", "Debt")
    tasks.queue_due_drafts()
    run_jobs(skip=NO_TRAINING)
    assert release("create", "February")["methodology"] == {"asset": 1, "size": 1}

    its_day_comes()
    tasks.queue_due_drafts()
    run_jobs(skip=NO_TRAINING)
    assert sizes(exported) == ["Smid", "Smid", "Large", "Large", ""]
    assert release("create", "April")["methodology"] == {"asset": 2, "size": 2}
    assert "The draft “April” took effect" in changes("February", "April")["F1", "size"]["why"]
    with pytest.raises(CommandError, match="undo it first"):
        draft("edit", "drop", "size", "Large")

    edit("size", edits.Add("Micro"))
    with pytest.raises(CommandError, match="“size” has been edited since"):
        draft("undo")
    undo_edit("size")
    draft("undo")
    release("create", "May")
    assert not changes("February", "May")
    assert (shown()["state"], shown()["effective_on"]) == ("draft", None)


def test_a_draft_that_no_longer_fits_waits_and_says_why(signed_in):
    draft("edit", "rename", "asset", "Bond", "Debt")
    draft("edit", "merge", "size", "Small", "Mid", "--into", "Smid")
    edit("size", edits.Drop(("Mid",)))
    its_day_comes()
    release("create", "April")
    assert file_of("April")["F5"]["asset"] == "Bond"
    assert "can no longer be applied. “Mid”" in shown()["obstacle"]
    assert "can no longer be applied" in signed_in("expert").get("/").text

    undo_edit("size")
    release("create", "April b")  # No worker has run.
    assert file_of("April b")["F5"]["asset"] == "Debt"


def test_a_draft_holds_rules_and_categories_and_keeps_later_edits(exported, imported, tmp_path):
    def table(name, *rows):
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / name

    rule = ("Fifth fund", "size", "Large", "Fund 5")
    draft("rules", table("rules.csv", ("rule", "taxonomy", "class", "name"), rule))
    peers = [("peers", "asset", "size"), ("Big equity", "Equity", "Large"), ("Bonds", "Bond", "")]
    draft("edit", "categories", "peers", table("peers.csv", *peers))
    edit("size", edits.Define("Small", "Below two billion."))
    imported(HEADER, row(6, "Equity", "Micro"))
    assert shown()["share_classes_moving"] == 2
    assert find_taxonomy("peers") is None

    draft("apply")
    after = exported()
    assert (after["F5"]["size"], after["F5"]["peers"]) == ("Large", "Bonds")
    assert (after["F3"]["peers"], after["F6"]["size"]) == ("Big equity", "Micro")
    assert get_taxonomy("size").rules.named("Small").definition == "Below two billion."
    draft("undo")
    assert (exported()["F5"]["size"], find_taxonomy("peers")) == ("", None)
    assert not outdated_outcomes()


def test_the_api_keeps_a_draft(api, exported):
    expert = api("expert")
    assert (
        expert.post("/api/drafts/", {"name": "May", "effective_on": "2020-01-01"}).status_code
        == 400
    )
    address = f"/api/drafts/{expert.post('/api/drafts/', {'name': 'May'}).json()['id']}/"
    for action, status in (
        ({"action": "undo"}, 400),
        ({"action": "drop", "classes": ["Mid"]}, 200),
    ):
        added = expert.post(f"{address}add-edit/", {"taxonomy": "size", "edit": action})
        assert added.status_code == status
    assert expert.get(f"{address}impact/").json()["for_analysts"] == 1
    assert [each["fund_id"] for each in rows_in(expert.get(f"{address}notice/").getvalue())] == [
        "F2"
    ]
    assert expert.post(f"{address}apply/").json()["state"] == "in effect"
    assert sizes(exported)[1] == ""
    undo_edit("size")
    assert expert.get(address).json()["state"] == "undone"
    assert expert.post(f"{address}undo/").json()["state"] == "draft"
    assert expert.delete(address).status_code == 204
