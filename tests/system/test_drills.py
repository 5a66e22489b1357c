"""Fault drills, on a real server with real workers."""

import json
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import requests
from celery import Celery

from benchmarks import servers
from benchmarks.installation import wait_until_idle
from benchmarks.servers import eventually
from kiidweb.jobs.broker import TASK
from tests.conftest import new_installation, require

pytestmark = pytest.mark.postgres

FAULTS = Path(__file__).with_name("faults")
POLICIES = {"Bond": "The fund buys bonds and notes", "Equity": "The fund buys company shares"}


def sheet(prefix, funds=40):
    rows = [
        {"fund_id": f"{prefix}{n}", "name": f"{prefix} {n}", "company": f"House {n // 4}"}
        | {"policy": f"{POLICIES[asset]}, under mandate {prefix}{n}.", "asset": asset}
        for n, asset in zip(range(funds), [*POLICIES] * funds, strict=False)
    ]
    return "\n".join(map(json.dumps, rows))


class Firm:
    """An installation with 40 funds and a model, and an admin's session on it."""

    def __init__(self, installation):
        self.installation = installation
        installation.environment["PYTHONPATH"] = str(FAULTS)
        self.site = installation.api("admin")

    def get(self, path):
        response = self.site.get(f"/api/{path}")
        assert response.ok, response.text
        return response.json()

    def upload(self, prefix):
        files = {"files": (f"{prefix}.jsonl", sheet(prefix))}
        return self.site.post("/api/imports/", {"apply": "true"}, files=files).json()

    def train(self):
        return self.site.post("/api/runs/", json={"recipe": "quick"}).json()

    def label(self, name, revision):
        decision = {"fund": 1, "taxonomy": "asset", "name": name, "revision": revision}
        return self.site.post("/api/labels/", json={"labels": [decision]})

    def newest_job(self, kind):
        return self.get(f"jobs/?kind={kind}")["results"][0]

    def export(self):
        job = self.site.post("/api/exports/", json={"format": "jsonl"}).json()
        wait_until_idle(self.site)
        return list(map(json.loads, self.site.get(f"/api/exports/{job['id']}/").text.splitlines()))

    def assert_whole(self):
        """Every fund is there once, with its label and a suggestion that agrees with it."""
        funds = self.export()
        assert len({fund["fund_id"] for fund in funds}) == len(funds) >= 40
        assert all(fund["asset"] == fund["asset_suggested"] != "" for fund in funds)

    @contextmanager
    def killed_after(self, statement):
        order = self.installation.data / "kill-after"
        order.write_text(statement)
        yield
        eventually(lambda: not order.exists())


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    firm = Firm(new_installation(tmp_path_factory.mktemp("firm")))
    with firm.installation.serving() as firm.server:
        firm.upload("first")
        wait_until_idle(firm.site)
        yield firm


def test_a_fit_that_is_killed_is_done_again_and_counts_once(firm):
    runs = firm.get("runs/")["count"]
    with firm.killed_after("INSERT INTO runs_fit"):
        firm.train()
    wait_until_idle(firm.site)
    assert firm.newest_job("runs.train")["state"] == "done"
    assert firm.get("runs/")["count"] == runs + 1
    firm.assert_whole()


def test_a_worker_that_is_killed_while_it_switches_models_leaves_one_whole(firm):
    with firm.killed_after("UPDATE runs_fit SET is_active"):
        firm.train()
    firm.assert_whole()
    assert firm.newest_job("runs.score")["state"] == "done"


def test_an_import_that_is_killed_shows_nothing_and_then_everything(firm):
    before, labels = firm.get("funds/")["count"], firm.get("labels/")["count"]
    with firm.killed_after("INSERT INTO corpus_label "):
        batch = firm.upload("second")
    seen = set()
    eventually(lambda: seen.add(firm.get("funds/")["count"]) or before + 40 in seen)
    assert seen <= {before, before + 40}
    wait_until_idle(firm.site)
    assert firm.get(f"imports/{batch['id']}/")["counts"]["created"] == 40
    assert firm.get("labels/")["count"] == labels + 40
    firm.assert_whole()


def test_a_message_that_is_delivered_twice_runs_its_job_once(firm):
    firm.train()
    job = firm.newest_job("runs.train")
    default = f"sqla+sqlite:///{firm.installation.data / 'broker.sqlite3'}"
    broker = Celery(broker=firm.installation.environment.get("KIIDWEB_BROKER_URL", default))
    broker.send_task(TASK, [job["id"]], queue="training")
    # The queue is in order, so once this next run is done the repeat has been handled.
    firm.train()
    wait_until_idle(firm.site)
    assert firm.get(f"jobs/{job['id']}/")["attempt"] == 1


def test_a_model_that_cannot_be_written_fails_with_the_reason_and_never_goes_live(firm):
    weights = firm.installation.data / "files" / "weights"
    aside = weights.rename(weights.with_name("aside"))
    weights.touch()
    firm.train()
    wait_until_idle(firm.site)
    weights.unlink()
    aside.rename(weights)

    job = firm.newest_job("runs.train")
    assert (job["state"], job["error"][:16]) == ("failed", "A file could not")
    firm.assert_whole()
    firm.site.post(f"/api/jobs/{job['id']}/retry/")
    wait_until_idle(firm.site)
    assert firm.newest_job("runs.train")["state"] == "done"


def test_the_web_process_never_loads_torch(firm):
    assert firm.site.post("/api/classify/", json={"policy": "It buys bonds."}).ok
    for page in ("/review/", "/overview/", "/map/", "/train/", "/augments/", "/glossary/"):
        assert firm.site.get(page).ok
    assert not [part for part in firm.server.memory_maps() if "libtorch" in part.path]


def test_the_log_is_json_with_no_policy_text_or_token(firm):
    log = (firm.installation.data / "log").read_text()
    assert any(json.loads(line).get("job") for line in log.splitlines() if line.startswith("{"))
    assert "The fund buys" not in log
    assert firm.site.headers["Authorization"].split()[1] not in log


def test_a_web_process_that_is_killed_in_a_save_loses_nothing_it_acknowledged(installation):
    firm = Firm(installation)
    (installation.data / "funds.jsonl").write_text(sheet("first"))
    installation.run("import", "funds.jsonl")
    with installation.serving("--queue", "interactive") as server:
        assert firm.label("Equity", revision=1).status_code == 201
        workers = server.children()
        with (
            firm.killed_after("INSERT INTO corpus_label "),
            pytest.raises(requests.ConnectionError),
        ):
            firm.label("Bond", revision=2)
    assert not psutil.wait_procs(workers, timeout=30)[1]

    with installation.serving("--queue"):
        events = firm.get("labels/?fund=1")["results"]
        assert [event["revision"] for event in events] == [2, 1]
        assert firm.label("Bond", revision=2).status_code == 201


def test_work_that_is_asked_for_while_the_broker_is_down_is_done_when_it_is_back(installation):
    require(servers.REDIS, "No redis-server on the PATH.")
    port = servers.free_port()
    installation.environment["KIIDWEB_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
    firm = Firm(installation)
    with installation.serving("--queue", "bulk"):
        with servers.redis(port):
            first = firm.upload("first")
            eventually(lambda: firm.get(f"imports/{first['id']}/")["applied_at"])
        assert firm.label("Equity", revision=1).status_code == 201
        second = firm.upload("second")
        assert firm.get(f"imports/{second['id']}/")["job"]["state"] == "queued"
        with servers.redis(port):
            eventually(lambda: firm.get(f"imports/{second['id']}/")["applied_at"])
        assert firm.get("funds/")["count"] == 80
        assert firm.get("labels/")["count"] == 81


def test_a_backup_made_while_serving_moves_an_installation_to_postgresql(firm, tmp_path):
    require(servers.INITDB, "PostgreSQL is not installed.")
    before = firm.export()
    firm.installation.run("backup", tmp_path / "backup.zip")
    with servers.postgres(durable=False) as database:
        moved = new_installation(tmp_path)
        moved.environment = {"DATABASE_URL": database}
        moved.run("restore", tmp_path / "backup.zip")
        moved.run("export", "funds.jsonl")
        assert (
            list(map(json.loads, (moved.data / "funds.jsonl").read_text().splitlines())) == before
        )
        assert (
            moved.run("train", "--recipe", "quick", "--json")["taxonomies"]["asset"]["accuracy"]
            == 1
        )
