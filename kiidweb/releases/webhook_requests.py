"""One signed request to a webhook, as Standard Webhooks specifies it."""

import base64
import hmac
import ssl
from contextlib import suppress
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from django.utils import timezone

from kiidweb.releases.models import WebhookCall

DEADLINE = 10
"""Seconds for the whole call. With a timeout per read, a slow receiver could block the worker."""
LONGEST_PAUSE = timedelta(days=1)


class WebhookResponse(NamedTuple):
    outcome: str
    """The HTTP status, or what went wrong."""
    retry_after: timedelta = timedelta()


def is_callable(url: str) -> bool:
    with suppress(httpx2.InvalidURL, ValueError):
        parts = httpx2.URL(url)
        return parts.scheme in ("http", "https") and bool(parts.host) and (parts.port or 0) < 2**16
    return False


def post(call: WebhookCall) -> WebhookResponse:
    """Send a signed call. Redirects are not followed, and the response's body is not read."""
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
    with start_blocking_portal() as portal:
        return portal.call(_post, call.webhook.url, call.body, headers)


async def _post(url: str, body: str, headers: dict[str, str]) -> WebhookResponse:
    try:
        with anyio.fail_after(DEADLINE):
            # This client trusts the system's certificate authorities.
            async with (
                httpx2.AsyncClient(timeout=None) as client,
                client.stream("POST", url, content=body, headers=headers) as reply,
            ):
                return WebhookResponse(
                    str(reply.status_code), _pause(reply.headers.get("Retry-After", ""))
                )
    except TimeoutError:
        return WebhookResponse(f"No answer in {DEADLINE} seconds")
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        return WebhookResponse(
            "Its certificate is not trusted" if _untrusted(error) else "No connection"
        )


def _pause(retry_after: str) -> timedelta:
    """Parse a Retry-After header, which has either seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.isdigit():
            return timedelta(seconds=min(int(retry_after), LONGEST_PAUSE.total_seconds()))
        until = parsedate_to_datetime(retry_after)
        return min(until.replace(tzinfo=until.tzinfo or UTC) - timezone.now(), LONGEST_PAUSE)
    return timedelta()


def _untrusted(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, ssl.SSLCertVerificationError)
        or _untrusted(error.__cause__ or error.__context__)
    )
