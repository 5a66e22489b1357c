"""Telling other systems what happened, signed as Standard Webhooks specifies."""

import base64
import hmac
import json
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from kiidweb.core.errors import Refused
from kiidweb.jobs.services import enqueue, new_job
from kiidweb.releases.models import Webhook, WebhookCall

State = WebhookCall.State
SEND = "releases.webhook"
TEST_EVENT = "test"
TIMEOUT = 10
RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 720)]
CALLS_KEPT = timedelta(days=90)


def add_webhook(*, url: str, events: Iterable[str]) -> Webhook:
    import requests  # Every command loads this module.

    events = sorted(set(events))
    if not events or not set(events) <= set(Webhook.Event.values):
        raise Refused(f"Choose its events among {', '.join(Webhook.Event.values)}.")
    try:
        requests.Request("POST", url).prepare()
    except (requests.RequestException, ValueError):
        url = ""
    if not url.lower().startswith(("http://", "https://")):
        raise Refused("Give a whole address that begins with https:// or http://.")
    return Webhook.objects.create(url=url, events=events)


def announce(event: str, data: Mapping[str, Any]) -> None:
    """Call this inside the transaction of what happened, so that neither comes alone."""
    for webhook in Webhook.objects.all():
        if event in webhook.events:
            _call(webhook, event, data)


def send_test(*, webhook: Webhook) -> WebhookCall:
    return _call(webhook, TEST_EVENT, {})


@transaction.atomic
def send_again(*, call: WebhookCall) -> None:
    if (
        not WebhookCall.objects.filter(pk=call.pk)
        .exclude(state=State.WAITING)
        .update(state=State.WAITING)
    ):
        raise Refused("That call is still being tried.")
    enqueue(SEND, call_id=call.pk)


def attempt(*, call: WebhookCall) -> None:
    """Send it once. If that fails and tries are left, ask for the next."""
    now, outcome = timezone.now(), _post(call)
    tries = len(call.attempts)
    call.attempts.append({"at": now.isoformat(timespec="seconds"), "outcome": outcome})
    call.next_at = None
    if outcome.startswith("2"):
        call.state = State.DELIVERED
    elif tries < len(RETRY_AFTER):
        call.next_at = now + RETRY_AFTER[tries]
    else:
        call.state = State.FAILED
    with transaction.atomic():
        row = WebhookCall.objects.filter(pk=call.pk)
        if (
            row.update(state=call.state, attempts=call.attempts, next_at=call.next_at)
            and call.next_at
        ):
            new_job(SEND, {"call_id": call.pk}, due_at=call.next_at).save()
    WebhookCall.objects.filter(created_at__lt=now - CALLS_KEPT).delete()


@transaction.atomic
def _call(webhook: Webhook, event: str, data: Mapping[str, Any]) -> WebhookCall:
    body = json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": data})
    call = webhook.calls.create(message_id=f"msg_{uuid4().hex}", event=event, body=body)
    enqueue(SEND, call_id=call.pk)
    return call


def _post(call: WebhookCall) -> str:
    """The status, or what went wrong. A redirect is not followed, and the reply is not read."""
    import requests

    timestamp = str(int(timezone.now().timestamp()))
    key = base64.b64decode(call.webhook.secret.removeprefix("whsec_"))
    digest = hmac.digest(key, f"{call.message_id}.{timestamp}.{call.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "kiidweb",
        "webhook-id": call.message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
    try:
        with requests.post(
            call.webhook.url,
            call.body.encode(),
            headers=headers,
            timeout=TIMEOUT,
            allow_redirects=False,
            stream=True,
        ) as reply:
            return str(reply.status_code)
    except requests.Timeout:
        return f"No answer in {TIMEOUT} seconds"
    except requests.exceptions.SSLError:
        return "Its certificate is not trusted"
    except (requests.RequestException, ValueError):
        return "No connection"
