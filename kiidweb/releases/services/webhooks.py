"""Calling webhooks when something happens, and retrying until they answer."""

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
GONE = "410"
WAITS = [
    *(timedelta(minutes=minutes) for minutes in (1, 5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]
"""The wait before each retry. They add up to a little over three days."""
CALLS_KEPT = timedelta(days=90)


def add_webhook(*, url: str, events: Iterable[str]) -> Webhook:
    # Imported here, or it would slow the start of every command.
    from kiidweb.releases.webhook_requests import is_callable

    events = sorted(set(events))
    if not events or not set(events) <= set(Webhook.Event.values):
        raise Refused(f"Choose the webhook's events from: {', '.join(Webhook.Event.values)}.")
    if not is_callable(url):
        raise Refused("Enter a complete address that begins with https:// or http://.")
    return Webhook.objects.create(url=url, events=events)


def announce(event: str, data: Mapping[str, Any]) -> None:
    """Queue the webhook calls for an event.

    Call this in the event's own transaction, so that both are saved or neither is.
    """
    for webhook in Webhook.objects.filter(is_gone=False):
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
    """Send a call once. If that fails and retries are left, schedule the next."""
    from kiidweb.releases.webhook_requests import post

    now, answer = timezone.now(), post(call)
    tries = len(call.attempts)
    call.attempts.append({"at": now.isoformat(timespec="seconds"), "outcome": answer.outcome})
    call.next_at = None
    if answer.outcome.startswith("2"):
        call.state = State.DELIVERED
    elif answer.outcome != GONE and tries < len(WAITS):
        call.next_at = now + max(WAITS[tries], answer.retry_after)
    else:
        call.state = State.FAILED
    with transaction.atomic():
        row = WebhookCall.objects.filter(pk=call.pk)
        still_there = row.update(state=call.state, attempts=call.attempts, next_at=call.next_at)
        if still_there and call.next_at:
            new_job(SEND, {"call_id": call.pk}, due_at=call.next_at).save()
        if answer.outcome == GONE:
            _stop(call.webhook)
        elif call.state == State.DELIVERED:
            Webhook.objects.filter(pk=call.webhook_id, is_gone=True).update(is_gone=False)
    WebhookCall.objects.filter(created_at__lt=now - CALLS_KEPT).delete()


def _stop(webhook: Webhook) -> None:
    """Stop calling a webhook that answered 410, until an admin sends a call that it accepts."""
    Webhook.objects.filter(pk=webhook.pk).update(is_gone=True)
    webhook.calls.filter(state=State.WAITING).update(state=State.FAILED, next_at=None)


@transaction.atomic
def _call(webhook: Webhook, event: str, data: Mapping[str, Any]) -> WebhookCall:
    body = json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": data})
    call = webhook.calls.create(message_id=f"msg_{uuid4().hex}", event=event, body=body)
    enqueue(SEND, call_id=call.pk)
    return call
