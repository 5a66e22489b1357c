"""The ways in which a call to a provider fails.

A server's own error text is never shown, because it may quote the key.
"""

from enum import StrEnum

from kiidweb.core.errors import Refused, Stale


class Fault(StrEnum):
    """Why a reply cannot be used. These texts are stored."""

    REFUSED = "refused"
    CUT_OFF = "cut off"
    PROMPT_CUT = "prompt too long for the server's context"
    MALFORMED = "malformed"
    TIMED_OUT = "timed out"
    REJECTED = "rejected by the server"
    NOT_ASKED = "never asked for"


class Unusable(Exception):
    """One call gave no usable reply. The other calls continue."""

    def __init__(self, fault: str) -> None:
        super().__init__(fault)
        self.fault = str(fault)


class Halted(Refused):
    """No further call can succeed for now."""


class DestinationChanged(Halted, Stale):
    """Texts would no longer go where the expert agreed that they may."""


class Declined(Exception):
    """The server refused a request without billing it. Any other failure may have been billed."""

    def __init__(self, reason: Exception) -> None:
        self.reason = reason


class Busy(Exception):
    """The same request may succeed later."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def failure_of(server: str, status: int, wait: float | None = None) -> Exception:
    """Return the exception for an HTTP error, which decides whether to retry or stop."""
    if status in (400, 413, 422):
        return Declined(Unusable(Fault.REJECTED))
    if status == 429:
        return Declined(
            Busy(
                f"{server} is still limiting the rate after several retries. Try again later.", wait
            )
        )
    if status >= 500:
        busy = Busy(f"{server} failed with status {status}.", wait)
        return Declined(busy) if status == 503 else busy
    reasons = {
        **dict.fromkeys((401, 403), "refused the key"),
        **dict.fromkeys((402, 456), "says that the quota is used up"),
        404: "does not know this model or address",
    }
    return Declined(Halted(f"{server} {reasons.get(status, f'failed with status {status}')}."))
