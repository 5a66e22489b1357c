import io

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from kiidweb.corpus.models import Fund, Release
from kiidweb.corpus.selectors.releases import released_classes
from kiidweb.taxonomy import edits, structure
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import edit, run_jobs, set_label
from tests.releases.steps import (
    HEADER,
    LIVE,
    NO_TRAINING,
    file_of,
    fund,
    isin_of,
    release,
    row,
    rows_in,
    written,
)
from tests.transfer.steps import undo


@pytest.fixture(autouse=True)
def three(imported):
    rows = (row(1, "Equity", "Small"), row(2, "Equity"), row(3, "Bond", "Large"))
    return imported(HEADER, *rows, flags=["--label", "asset", "--label", "size"])


def downloaded(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)


def test_a_dry_run_lists_what_is_open_and_releases_nothing():
    edit("size", structure.When({"asset": ["Equity"]}))
    Fund.every.filter(pk=fund(1).pk).update(changed_at=timezone.now())
    listed = rows_in(written("create", "March", "--dry-run", "--output", ...))
    assert [(each["finding"], each["fund_id"], each["taxonomy"]) for each in listed] == [
        ("blank", "F2", "size"),
        ("contradictory", "F3", "size"),
        ("changed text", "F1", ""),
    ]
    assert release("list") == {"releases": []}


def test_the_file_has_the_funds_as_they_read_and_nothing_internal():
    edit("size", structure.When({"asset": ["Equity"]}))
    release("create", "March")
    assert file_of("march")["F3"] == {
        **{"fund_id": "F3", "isin": isin_of(3), "name": "Fund 3", "company": "House 3"},
        **{"asset": "Bond", "size": ""},
        **LIVE,
    }
    assert released_classes([fund(3).pk]) == {(fund(3).pk, get_taxonomy("asset").pk): "bond"}


@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl"])
def test_a_releases_file_stays_the_same_to_the_byte(three, form):
    release("create", "March")
    first = written("export", "March", ..., form=form)
    edit("asset", edits.Rename("Equity", "Shares"))
    edit("size", edits.Merge(("Small",), "Large"))
    set_label(fund(3), "asset", "Shares")
    release("create", "April")
    undo(three)
    assert written("export", "March", ..., form=form) == first


def test_a_name_is_used_once_and_a_correction_supersedes(user):
    release("create", "March", "--by", user("expert", "eve"))
    with pytest.raises(CommandError, match="never changes"):
        release("create", "MARCH")
    with pytest.raises(CommandError, match="no expert"):
        release("create", "April", "--by", user("analyst"))
    release("create", "March b", "--supersedes", "March")
    with pytest.raises(CommandError, match="superseded by “March b”"):
        release("create", "March c", "--supersedes", "March")
    assert [(r["name"], r["signed_by"], r["supersedes"]) for r in release("list")["releases"]] == [
        ("March", "eve", None),
        ("March b", "the command line", "March"),
    ]


def test_a_client_gets_its_funds_and_taxonomies_as_codes_or_in_its_language(tmp_path):
    edit("asset", structure.Describe("Equity", code="EQ", names={"it": "Azioni"}))
    release("create", "March")
    release("create", "March again")
    edit("asset", structure.Describe("Equity", code="SH", names={"it": "Azionario"}))
    (tmp_path / "list.csv").write_text(f"ISIN\n{isin_of(1).lower()}\n{isin_of(9)}\n", "utf-8-sig")

    def client(name, *flags):
        call_command("client", "set", "Banca", *map(str, flags), stdout=io.StringIO())
        return list(file_of(name, "--client", "banca").values())

    fund_1 = {"fund_id": "F1", "isin": isin_of(1), "name": "Fund 1", "company": "House 1"} | LIVE
    flags = ("--isins", tmp_path / "list.csv", "--taxonomy", "asset", "--language", "it")
    assert client("March", *flags) == [fund_1 | {"asset": "Azioni"}]
    assert client("March again", "--style", "codes") == [fund_1 | {"asset": "EQ"}]
    assert release("export", "March", tmp_path / "a.csv", "--client", "Banca")["missing"] == [
        isin_of(9)
    ]


def test_a_clients_difference_names_no_colleague_and_no_other_fund(api, user):
    body = {"name": "Banca", "isins": [isin_of(1)], "taxonomies": ["size"]}
    assert api("expert").post("/api/clients/", body | {"isins": ["LU123"]}).status_code == 400
    assert api("expert").post("/api/clients/", body).json()["taxonomies"] == ["size"]
    release("create", "March")
    for number in (1, 2):
        set_label(fund(number), "size", "Large", by=user("analyst"))
        set_label(fund(number), "asset", "Bond", by=user("analyst"))
    april = release("create", "April")["id"]
    reply = api("manager").get(f"/api/releases/{april}/difference/?since=March&client=Banca")
    assert [list(change.values()) for change in rows_in(downloaded(reply))] == [
        [
            "F1",
            isin_of(1),
            "size",
            "Small",
            "Large",
            "person",
            "Fund 1",
            "An analyst reviewed the fund.",
        ]
    ]


def test_the_dry_runs_list_is_a_job_on_the_page_and_in_the_api(api, signed_in, monkeypatch):
    monkeypatch.setattr("kiidweb.releases.views.releases.MOMENT", 0)
    manager, pages = api("manager"), signed_in("manager")
    asked = manager.post("/api/dry-runs/", {"type": "csv"})
    address = f"/api/dry-runs/{asked.json()['id']}/"
    assert asked.status_code == 202
    assert "not ready" in manager.get(address).text
    waiting = pages.post("/releases/new/file/", {"format": "csv"}, follow=True)
    assert "<progress" in waiting.text

    run_jobs(skip=NO_TRAINING)
    download = pages.get(waiting.request["PATH_INFO"]).context["result_link"][1]
    answers = manager.get(address), pages.get(download), manager.get("/api/releases/dry-run/file/")
    listed = written("create", "March", "--dry-run", "--output", ...)
    assert b"blank" in listed
    assert [answer.getvalue() for answer in answers] == [listed] * 3


def test_the_api_and_the_pages_give_the_commands_files(api, signed_in):
    expert, pages = api("expert"), signed_in("expert")
    assert expert.get("/api/releases/dry-run/").json()["blank"] == 1
    assert "1 fund<" in pages.get("/releases/new/").text
    assert expert.post("/api/releases/", {"name": "March"}).status_code == 202
    run_jobs(skip=NO_TRAINING)
    set_label(fund(2), "size", "Large")
    assert "never changes" in pages.post("/releases/new/", {"name": "March"}).text
    pages.post("/releases/new/", {"name": "April", "supersedes": Release.objects.get().pk})
    run_jobs(skip=NO_TRAINING)

    april, march = expert.get("/api/releases/").json()["results"]
    assert (april["signed_by"], march["superseded_by"]) == ("expert", "April")
    file = written("export", "March", ...)
    assert downloaded(expert.get(f"/api/releases/{march['id']}/file/")) == file
    assert downloaded(pages.get(f"/releases/{march['id']}/file/?format=csv")) == file
    pair = f"?old={march['id']}&new={april['id']}"
    assert "1 change from March to April" in pages.get(f"/releases/difference/{pair}").text
    assert downloaded(pages.get(f"/releases/difference/file/{pair}&format=csv")) == written(
        "diff", "March", "April", "--output", ...
    )
    assert "superseded by" in pages.get(f"/releases/{march['id']}/").text


def test_the_demo_comes_with_a_release_and_takes_it_away(three):
    undo(three)
    call_command("demo", "load", stdout=io.StringIO())
    assert len(file_of("Demo")) == 300
    release("create", "Mine", "--supersedes", "Demo")
    call_command("demo", "remove", stdout=io.StringIO())
    assert not Release.every.exists()
