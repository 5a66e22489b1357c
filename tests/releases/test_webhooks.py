import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kiidweb.jobs.models import Job
from kiidweb.releases.models import WebhookCall
from tests.builders import run_jobs, set_label
from tests.releases.steps import HEADER, NO_TRAINING, fund, release, row


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.headers, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(api):
    """A system on loopback that an admin has set up for every event."""
    server = HTTPServer(("127.0.0.1", 0), Receiver)
    server.received, server.statuses = [], []
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    events = ["release.created", "import.finished", "batch.finished"]
    asked = {"url": f"http://127.0.0.1:{server.server_port}/hook", "events": events}
    server.webhook = api("admin").post("/api/webhooks/", asked).json()
    yield server
    server.shutdown()
    server.server_close()


def test_an_import_and_a_release_are_announced_with_a_signature(receiver, imported):
    imported(HEADER, row(1, "Equity"))
    release("create", "März")
    events = [json.loads(body) for _, body in receiver.received]
    assert [(event["type"], event["data"]["name"]) for event in events] == [
        ("import.finished", "funds.csv"),
        ("release.created", "März"),
    ]
    key = base64.b64decode(receiver.webhook["secret"].removeprefix("whsec_"))
    for headers, body in receiver.received:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
        assert headers["webhook-signature"] == f"v1,{signature}"


def test_a_call_is_tried_again_later_under_the_same_id_and_logged(receiver, api):
    receiver.statuses += [500, 307]
    address = f"/api/webhooks/{receiver.webhook['id']}/"
    api("admin").post(f"{address}test/")
    run_jobs(skip=NO_TRAINING)
    (call,) = api("admin").get(f"{address}calls/").json()["results"]
    assert [attempt["outcome"] for attempt in call["attempts"]] == ["500", "307", "204"]
    assert call["state"] == "delivered"
    assert {headers["webhook-id"] for headers, _ in receiver.received} == {call["message_id"]}
    waits = [job.due_at - job.created_at for job in Job.objects.order_by("pk")]
    assert [round(wait.total_seconds() / 60) for wait in waits] == [0, 1, 5]
    assert "secret" not in api("admin").get(address).json()


def test_a_call_that_keeps_failing_is_given_up_and_can_be_sent_again(receiver, signed_in):
    receiver.statuses += [503] * 6
    admin = signed_in("admin")
    admin.post(f"/webhooks/{receiver.webhook['id']}/test/")
    run_jobs(skip=NO_TRAINING)
    assert "Failed" in admin.get("/webhooks/").text
    admin.post(f"/webhooks/calls/{WebhookCall.objects.get().pk}/again/")
    run_jobs(skip=NO_TRAINING)
    assert (len(receiver.received), WebhookCall.objects.get().state) == (7, "delivered")


def test_an_address_must_be_a_whole_web_address(api):
    for url in ("hook", "http://"):
        reply = api("admin").post("/api/webhooks/", {"url": url, "events": ["release.created"]})
        assert reply.status_code == 400


def test_a_finished_batch_is_announced(receiver, imported, user):
    for name in ("ann", "ben"):
        user("analyst", name)
    imported(
        HEADER,
        row(1, "Equity", "Small"),
        row(2, "Bond"),
        flags=["--batch", "March", "--label", "size"],
    )
    set_label(fund(2), "size", "Small")
    run_jobs(skip=NO_TRAINING)
    event = json.loads(receiver.received[-1][1])
    assert (event["type"], event["data"]["name"], event["data"]["funds"]) == (
        "batch.finished",
        "March",
        2,
    )
