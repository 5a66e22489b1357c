"""What the second release stored opens in today's code, and the team can carry on with its work.

The checks use commands, the API and pages, so that they hold however the tables change.
"""

import csv
import io

import pytest
from django.core.management import call_command

from kiidweb.documents.corrections import SheetMemory
from tests.builders import run_jobs
from tests.upgrade import steps

ASSET, REGION, SIZE = "Asset class", "Region", "Company size"
NO_TRAINING = ["runs.refresh", "runs.definitions.suggest"]
PAGES = (
    *("", "overview/", "errors/", "runs/1/", "funds/", "funds/bulk/", "imports/", "queues/"),
    *("taxonomies/2/", "auto-accept/", "augments/1/", "glossary/", "jobs/", "users/", "houses/"),
    *("approvals/", "batches/", "batches/2/", "review-rules/", "releases/", "releases/1/"),
    *("releases/new/", "webhooks/", "documents/", "sources/", "knowledge/", "augments/providers/"),
)


def check_reads(team, released, tmp_path):
    steps.check_answers_and_export(team, released, tmp_path)
    for path, content in team.seen["files"].items():
        assert team.download(path) == content, path
    assert len(team.get("funds/?q=insurers")) == 2
    assert team.api("gone").get("/api/jobs/").status_code == 401
    assert team.api("reader").post("/api/clients/", {"name": "New"}).status_code == 403
    funds = [f"funds/{team.fund(code)['id']}/" for code in ("A1", "A9", "A13", "A16", "A23")]
    steps.check_pages(team.browser("root"), [*PAGES, *funds])
    assert "That is last year" in team.browser("ann").get("/my-work/").text


def read_feed(team, cursor=""):
    entries, more = [], True
    while more:
        page = team.api().get(f"/api/changes/?page_size=1000&cursor={cursor}").json()
        entries, cursor, more = entries + page["results"], page["cursor"], page["more"]
    return entries


def check_feed_goes_on(team):
    """A reader's cursor leads to the one change that it had not read, and to nothing else."""
    (unread,) = read_feed(team, team.seen["feed"][-1]["cursor"])
    assert (unread["fund_id"], unread["before"]) == ("A11", {REGION: "Europe"})


def check_feed_gives_the_export(team, tmp_path):
    copy = {entry["fund_id"]: entry for entry in read_feed(team)}
    call_command("export", tmp_path / "export.csv")
    names = (ASSET, REGION, SIZE, "Themes")
    assert {
        code: [entry["classes"][name] for name in names]
        for code, entry in copy.items()
        if entry["change"] != "removed"
    } == {
        row["fund_id"]: [row[name] for name in names]
        for row in steps.rows_of(tmp_path / "export.csv")
    }


def check_queued_jobs(team):
    """The release that was queued differs from the last one by what changed since, and why."""
    run_jobs(skip=NO_TRAINING)
    assert {team.get(f"jobs/{pk}/")["state"] for pk in team.seen["queued"]} == {"done"}
    (march,) = (release["id"] for release in team.get("releases/") if release["name"] == "March")
    difference = team.download(f"releases/{march}/difference/?since=February corrected")
    changes = csv.DictReader(io.StringIO(difference))
    assert {(change["fund_id"], change["cause"], change["by"]) for change in changes} == {
        ("A11", "person", "ann"),
        ("A32", "new fund", "Éva"),
    }
    team.post(f"imports/{team.seen['draft']}/apply/")
    run_jobs(skip=NO_TRAINING)
    assert team.fund("A31")


def check_what_sheets_said_is_remembered():
    """A99 came in an import that was undone."""
    said = SheetMemory().has_said
    assert (said("name", "A1"), said("name", "A99"), said("status", "A1")) == (True, False, False)


def check_open_work(team):
    """Open proposals, a conflict, a question and a batch can each be brought to an end."""
    assert [team.label(code, ASSET) for code in ("A16", "A17")] == ["Equity"] * 2
    waiting = [proposal["id"] for proposal in team.get("proposals/?state=open")]
    team.post("proposals/approve/", "ben", proposals=waiting)
    assert [team.label(code, ASSET) for code in ("A16", "A17")] == ["Bond", "Mixed"]
    assert team.label("A16", SIZE) == "Not applicable"

    team.post(f"imports/{team.seen['conflicting']}/settle/", choice="take", all=True)
    assert team.label("A3", REGION) == "Europe"
    assert [item["fund"] for item in team.get("queues/expert/funds/")] == [team.fund("A7")["id"]]
    mine = team.api("ben").get("/api/queues/mine/funds/").json()["results"]
    assert {item["fund"] for item in mine} & {team.fund(code)["id"] for code in ("A27", "A28")}


def check_undos(team):
    undo = team.seen["undo"]
    team.post("review-rules/", taxonomy=ASSET)  # Undoing a released class would need approval.
    assert [team.label(code, REGION) for code in ("A19", "A20", "A24")] == ["Global"] * 3
    desk = team.browser("ann").post("/review/undo/", {"token": undo["desk"]}, "application/json")
    assert desk.status_code < 300, desk.text
    team.post("labels/undo/", "ann", changeset=undo["bulk"])
    later = [batch["id"] for batch in team.get("imports/") if batch["id"] > undo["import"]]
    for pk in [*sorted(later), undo["import"]]:
        team.post(f"imports/{pk}/undo/")
        run_jobs(skip=NO_TRAINING)
    assert [team.label(code, REGION) for code in ("A19", "A20", "A24")] == ["Europe"] * 3
    assert (team.fund("A19")["name"], team.fund("A30")) == ("Alder Number19 Fund", None)

    for regrouping in (undo["merge"], undo["split"]):
        team.post(f"regroupings/{regrouping}/undo/")
    assert team.fund("A9")["id"] != team.fund("A10")["id"]
    assert team.fund("A21")["id"] == team.fund("A23")["id"]
    assert team.label("A10", ASSET) == "Equity"

    call_command("taxonomy", "undo", SIZE)
    assert "Mid cap" in {c["name"] for f in team.get("funds/?page_size=1000") for c in f["labels"]}


def check_clients_files_are_frozen(team):
    release = next(each for each in team.get("releases/") if each["name"] == "January")
    address = f"releases/{release['id']}/file/?client=Banca"
    before = team.download(address)
    call_command("client", "set", "Banca", "--all-funds", "--style", "codes")
    assert team.download(address) == before
    assert "began to record them" in team.browser("ann").get(f"/releases/{release['id']}/").text


@pytest.mark.parametrize("opened", [steps.from_its_backup, steps.from_its_data_folder])
def test_an_installation_keeps_its_releases_feed_approvals_batches_and_undo(
    db, second_release, opened, tmp_path
):
    opened(second_release, tmp_path)
    team = steps.Team(second_release.seen)
    check_reads(team, second_release, tmp_path)
    if opened is steps.from_its_data_folder:  # After a restore, a reader begins again.
        check_feed_goes_on(team)
    check_clients_files_are_frozen(team)
    steps.check_stored_names()
    check_what_sheets_said_is_remembered()
    steps.check_predictions(team, (ASSET, REGION, SIZE, "Themes"))
    check_queued_jobs(team)
    check_open_work(team)
    check_undos(team)
    check_feed_gives_the_export(team, tmp_path)
