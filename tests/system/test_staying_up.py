"""The server under too many files and connections, a broker that hangs, and a bad disk."""

import errno
import io
import os
import resource
import socket
import sqlite3
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import RequestFactory

from benchmarks.installation import Installation, Site
from benchmarks.servers import eventually
from kiidweb.core.outages import FULL, outage_behind

FEW_DESCRIPTORS = ("sh", "-c", 'ulimit -n 1024 && exec "$0" "$@"', sys.executable, "-m", "kiidweb")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Two web processes with the usual limit of open files, and a Redis that never answers."""
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        broker = {"KIIDWEB_BROKER_URL": f"redis://127.0.0.1:{silent.getsockname()[1]}/0"}
        served = Installation(tmp_path_factory.mktemp("served"), broker, FEW_DESCRIPTORS)
        served.site = served.api("admin")
        with served.serving("--processes", 2, "--queue") as served.server:
            yield served


def test_a_permitted_upload_of_many_files_succeeds_though_the_broker_hangs(served):
    files = [("files", (f"{n}.pdf", bytes(3000))) for n in range(1200)]
    response = served.site.post("/api/imports/", files=files, timeout=60)
    assert response.status_code == 202
    assert response.json()["job"]["state"] == "queued"


def test_idle_connections_and_slow_uploads_give_way_to_new_ones(served):
    slow_upload = b"POST /api/imports/ HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n" + bytes(600_000)
    with ExitStack() as stack:
        for opening in [slow_upload] * 600 + [b""] * 600:
            stack.enter_context(socket.create_connection(("127.0.0.1", served.port))).sendall(
                opening
            )
        assert Site(served.url).get("/health", timeout=30).ok


def test_a_further_web_process_answers_by_itself_and_is_started_again(served):
    (further,) = served.server.children()
    further.kill()
    eventually(lambda: [child for child in served.server.children() if child != further])
    served.server.suspend()
    try:
        assert Site(served.url).get("/health").ok
    finally:
        served.server.resume()


def test_any_worker_prunes_the_messages_that_were_delivered(tmp_path):
    installation = Installation(tmp_path, {"KIIDWEB_WEB_PROCESSES": "1"})
    installation.run("shell", "-c", "from kiidweb.jobs.broker import prepare; prepare()")
    with closing(sqlite3.connect(tmp_path / "broker.sqlite3", isolation_level=None)) as broker:
        broker.execute("INSERT INTO kombu_message (visible, payload, version) VALUES (0, '', 1)")
        with installation.serving("--queue", "interactive") as server:
            workers = server.children()
            eventually(lambda: not broker.execute("SELECT 1 FROM kombu_message").fetchall())
    assert not psutil.wait_procs(workers, timeout=30)[1]


def test_files_that_share_a_spool_read_back_apart(settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    contents = [os.urandom(size) for size in (70_000, 0, 5)]
    files = [SimpleUploadedFile("a.pdf", content) for content in contents]
    received = RequestFactory().post("/", {"files": files}).FILES.getlist("files")
    assert [file.seek(0, io.SEEK_END) for file in received] == [70_000, 0, 5]
    assert [b"".join(file.chunks()) for file in received] == contents


def test_a_database_that_takes_no_writes_is_named_by_a_save_and_by_health(signed_in, client):
    admin = signed_in("admin")
    admin.raise_request_exception = False
    switch = "PRAGMA query_only = {}"
    if connection.vendor == "postgresql":
        switch = "SET default_transaction_read_only = {}"
    connection.cursor().execute(switch.format("ON"))
    try:
        saved = admin.post("/users/", {"name": "ana", "role": "analyst"})
        answers = [saved, client.get("/health")]
    finally:
        connection.cursor().execute(switch.format("OFF"))
    assert [(a.status_code, "read-only" in a.text) for a in answers] == [(503, True)] * 2
    assert client.get("/health").status_code == 200


def test_a_full_disk_is_named(db, client, monkeypatch):
    with closing(sqlite3.connect(":memory:")) as small, pytest.raises(sqlite3.Error) as raised:
        small.executescript("PRAGMA max_page_count = 2; CREATE TABLE t AS SELECT zeroblob(99999)")
    assert outage_behind(raised.value) == FULL

    def full(**options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert client.get("/health").json() == {"status": FULL}


def test_a_data_folder_that_cannot_be_made_gets_one_line(tmp_path):
    blocked = {"KIIDWEB_DATA": str(Path(settings.ASSETS_DIR, "Makefile", "data"))}
    (line,) = Installation(tmp_path, blocked).attempt("serve").stderr.splitlines()
    assert line.startswith("Cannot make the data folder")


def test_a_percent_sign_in_an_unknown_name_and_half_a_character_get_400(funds, api):
    program = api("expert")
    for query in ({"taxonomy": "5%"}, {"taxonomy": "Region", "label": "100%s"}):
        response = program.get("/api/funds/", query)
        assert (response.status_code, "%" in response.text) == (400, True)
    for body in (rb'{"policy": "\ud800"}', rb'{"policy": "It lends.", "\udfff": 1}'):
        assert (
            program.generic("POST", "/api/classify/", body, "application/json").status_code == 400
        )
