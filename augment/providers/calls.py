"""Paying for a call: at most once, and never past the cap."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from hashlib import sha256
from math import ceil
from threading import Condition, Lock
from typing import Any, Protocol

CHARACTERS_PER_TOKEN = 4
_CACHE_FORMAT = 1


class Fault(StrEnum):
    """Why one reply is of no use."""

    REFUSED = "refused"
    CUT_OFF = "cut off"
    MALFORMED = "malformed"
    WRONG_NUMBER = "wrong number of texts"
    ECHO = "echo of its source"
    REPEAT = "repeat of another sample"
    TIMED_OUT = "timed out"
    REJECTED = "rejected by the server"
    NOT_ASKED = "never asked for"


class Unusable(Exception):
    """One call gave nothing. The others go on."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


class Stopped(Exception):
    """No further call can succeed for now.

    The message is always our own: a server's may quote the key.
    """


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int
    fault: str = ""


class Cache(Protocol):
    """Where paid replies are kept. A dictionary will do."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, reply: str, /) -> None: ...


def estimate_tokens(text: str) -> int:
    return ceil(len(text) / CHARACTERS_PER_TOKEN)


class Meter:
    """Answers from the cache where it can, and counts what the rest costs. Safe across threads.

    With None for a cap nothing is sent, and whatever is not cached is skipped.
    """

    def __init__(self, cache: Cache, *, cap: int | None, spent: int = 0) -> None:
        self.cache, self.cap, self.tokens = cache, cap, spent
        self.calls = 0
        self._reserved = 0
        self._settled = Condition()
        self._asking: defaultdict[str, Lock] = defaultdict(Lock)

    def call(self, request: Mapping[str, Any], most_tokens: int, send: Callable[[], Reply]) -> str:
        """The reply to `request`. A faulty reply was paid for too, so it is kept as well."""
        key = sha256(json.dumps([_CACHE_FORMAT, request], sort_keys=True).encode()).hexdigest()
        with self._asking[key]:
            if (kept := self.cache.get(key)) is None:
                self.cache[key] = kept = json.dumps(asdict(self._pay(most_tokens, send)))
        reply = Reply(**json.loads(kept))
        if reply.fault:
            raise Unusable(Fault(reply.fault))
        return reply.text

    def _pay(self, most_tokens: int, send: Callable[[], Reply]) -> Reply:
        if self.cap is None:
            raise Unusable(Fault.NOT_ASKED)
        cap = self.cap

        def fits() -> bool:
            return self.tokens + self._reserved + most_tokens <= cap

        with self._settled:
            # Calls in flight usually cost less than they reserved, which may leave room.
            self._settled.wait_for(lambda: fits() or not self._reserved)
            if not fits():
                raise Stopped(f"The next call could pass the cap of {cap:,} tokens.")
            self._reserved += most_tokens
        cost = 0
        try:
            reply = send()
            cost = reply.tokens
        except Unusable as error:
            # The server may have finished, and billed, a call that we gave up on.
            cost = most_tokens if error.fault is Fault.TIMED_OUT else 0
            raise
        finally:
            with self._settled:
                self._reserved -= most_tokens
                self.tokens += cost
                self.calls += bool(cost)
                self._settled.notify_all()
        return reply
