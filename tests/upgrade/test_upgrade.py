"""What the released commit stored opens in today's code, from its data folder or its backup."""

import csv
import inspect
import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client
from rest_framework.test import APIClient

from classifier.recipes.registry import RECIPES
from kiidweb.accounts.models import User
from kiidweb.core.commands import migrate
from kiidweb.jobs.handlers import handler_for
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import wait_for
from kiidweb.runs.models import Fit, Run
from kiidweb.transfer.models import Import
from tests.builders import run_jobs

PAGES = (
    *("overview/", "overview/1/", "errors/", "map/", "runs/", "runs/1/", "runs/2/", "funds/"),
    *("funds/1/", "funds/bulk/", "imports/", "taxonomies/1/", "taxonomies/1/versions/", "queues/"),
    *("auto-accept/", "augments/1/", "augments/2/diagnostics/", "glossary/", "glossary/model/"),
    *("jobs/", "users/"),
)
MEANT = [
    ("labelled_by", "", "person"),  # A label that a person cleared keeps its source.
]


def from_its_backup(released, tmp_path):
    call_command("restore", released.folder / "backup.zip")


def from_its_data_folder(released, tmp_path):
    """The test's database becomes the released one, and is upgraded as by any command."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(released.folder / "data" / "kiidweb.sqlite3")) as stored:
            stored.backup(connection.connection)
    else:
        with connection.cursor() as cursor:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        url = "postgres://{USER}@{HOST}:{PORT}/{NAME}".format_map(connection.settings_dict)
        old = released.installation(tmp_path / "data", DATABASE_URL=url)
        old.run("restore", released.folder / "backup.zip")
    shutil.copytree(released.folder / "data" / "files", settings.MEDIA_ROOT, dirs_exist_ok=True)
    migrate()


def differences(then, now, place):
    """Where `now` lacks or contradicts something of `then`. It may say more."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif (place.rpartition(".")[2], then, now) in MEANT:
        return
    elif now != (pytest.approx(then, abs=0.01) if isinstance(then, float) else then):
        yield f"{place}: {then!r:.200} became {now!r:.200}"


def assert_same(then, now, place):
    found = list(differences(then, now, place))
    assert not found, "\n".join(found[:20])


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Team:
    """The installation's users, with the tokens that they had."""

    def __init__(self, seen):
        self.seen = seen

    def api(self, name="root"):
        return APIClient(headers={"Authorization": f"Token {self.seen['tokens'][name]}"})

    def browser(self, name):
        client = Client()
        client.force_login(User.objects.get(username=name), settings.AUTHENTICATION_BACKENDS[1])
        return client

    def get(self, path):
        answer = self.api().get(f"/api/{path}").json()
        return answer["results"] if isinstance(answer, dict) and "results" in answer else answer

    def post(self, path, name="root", /, **body):
        response = self.api(name).post(f"/api/{path}", body)
        assert response.status_code < 300, response.text
        return response

    def finish(self, response):
        """The result of the job that a request started."""
        run_jobs(skip=["runs.refresh", "review.rebuild"])
        return self.get(urlsplit(response["Location"]).path.removeprefix("/api/"))["result"]

    def fund(self, code):
        funds = self.get("funds/?page_size=1000")
        return next((f for f in funds if code in [c["code"] for c in f["share_classes"]]), None)

    def label(self, code, taxonomy):
        return next(c["name"] for c in self.fund(code)["labels"] if c["taxonomy"] == taxonomy)


def check_reads(team, released, tmp_path):
    for path, answer in team.seen["answers"].items():
        assert_same(answer, team.get(path), path)
    call_command("export", tmp_path / "export.csv")
    assert_same(rows_of(released.folder / "export.csv"), rows_of(tmp_path / "export.csv"), "export")
    assert len(team.get("funds/?q=insurers")) == 2
    assert team.api("gone").get("/api/jobs/").status_code == 401
    browser = team.browser("root")
    for page in (*PAGES, *(f"imports/{batch.pk}/" for batch in Import.objects.all())):
        assert browser.get(f"/{page}", follow=True).status_code == 200, page


def check_stored_names():
    """A renamed option or argument needs a migration of the rows that hold it."""
    for run in Run.objects.all():
        assert run.options.keys() <= {field.name for field in fields(RECIPES[run.recipe])}
    for job in Job.objects.all():
        inspect.signature(handler_for(job.kind).function).bind(None, **job.arguments)


def check_models(team):
    """The stored weights, of `quick` and of an encoder, predict what they did."""
    active = set(Fit.objects.filter(is_active=True).values_list("run__recipe", flat=True))
    assert active == {"quick", "best"}
    held = list(Job.objects.filter(state=Job.State.QUEUED).values_list("pk", flat=True))
    Job.objects.filter(pk__in=held).update(state=Job.State.FAILED)
    predicted = team.finish(team.post("classify/", **team.seen["posted"]))
    # The fourth taxonomy has no labels, so no weights: its definitions are read afresh.
    for name in ("Asset class", "Region", "Company size"):
        assert_same(team.seen["predicted"]["taxonomies"][name], predicted["taxonomies"][name], name)
    ranked = team.finish(team.post("terms/rank/", terms=["Rainfall swap"]))
    assert ranked["terms"][0]["ranking"][0]["concept"] == "Weather"
    Job.objects.filter(pk__in=held).update(state=Job.State.QUEUED)


def check_queued_jobs(team):
    run_jobs()
    assert {team.get(f"jobs/{pk}/")["state"] for pk in team.seen["queued"]} == {"done"}
    assert team.fund("QUEUED")
    team.post(f"imports/{team.seen['draft']}/apply/")
    run_jobs(skip=["runs.refresh"])
    assert team.fund("DRAFT")


def check_undos(team):
    undo, before = team.seen["undo"], team.seen["before_update"]
    assert [team.label(code, "Region") for code in ("DEMO-004", "ALD-A")] == ["Europe"] * 2
    desk = team.browser("ann").post("/review/undo/", {"token": undo["desk"]}, "application/json")
    assert desk.status_code < 300, desk.text
    team.post("labels/undo/", "ann", changeset=undo["bulk"])
    assert [team.label(code, "Region") for code in ("DEMO-004", "ALD-A")] == [None] * 2

    call_command("taxonomy", "undo", "Company size")
    assert "Mid cap" in {c["name"] for f in team.get("funds/?page_size=1000") for c in f["labels"]}

    later = Import.objects.filter(pk__gt=undo["import"]).order_by("-applied_at")
    for pk in [*later.values_list("pk", flat=True), undo["import"]]:
        team.post(f"imports/{pk}/undo/")
        run_jobs(skip=["runs.refresh"])
    fund = team.fund("DEMO-020")
    assert (fund["house"], fund["policy"]["text"]) == (before["company"], before["policy"])
    assert (team.label("DEMO-020", "Region") or "") == before["Region"]
    assert not team.fund("NEW")


@pytest.mark.parametrize("opened", [from_its_backup, from_its_data_folder])
def test_an_installation_keeps_its_labels_history_models_jobs_and_undo(
    db, released, opened, tmp_path, monkeypatch
):
    monkeypatch.setattr(wait_for, "__defaults__", (0,))  # No worker will answer a request.
    opened(released, tmp_path)
    team = Team(released.seen)
    check_reads(team, released, tmp_path)
    check_stored_names()
    check_models(team)
    check_queued_jobs(team)
    check_undos(team)
