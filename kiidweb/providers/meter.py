"""Caching replies and counting tokens, so that nothing is paid for twice or past the cap."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, dataclass
from hashlib import sha256
from math import ceil
from typing import Any, Protocol

from kiidweb.providers.faults import Busy, Declined, Fault, Halted, Unusable
from kiidweb.providers.runner import clear_to_send

RETRIES = 4
FIRST_WAIT, LONGEST_WAIT = 0.5, 60
OVERLAP_MARGIN = 4
"""Calls overlap only while the cap would hold if each cost this many times its reserve."""
_CACHE_FORMAT = 1

Request = Mapping[str, Any]


@dataclass(frozen=True)
class Reply:
    text: str
    tokens: int | None
    """The tokens billed, or None if the server did not say."""
    fault: str = ""


Send = Callable[[], Awaitable[Reply]]


class Cache(Protocol):
    """The interface of a cache of replies, which a dictionary also has."""

    def get(self, key: str, /) -> str | None: ...

    def __setitem__(self, key: str, reply: str, /) -> None: ...


def key_of(request: Request) -> str:
    return sha256(json.dumps([_CACHE_FORMAT, request], sort_keys=True).encode()).hexdigest()


class Meter:
    """Answers requests from the cache, and counts the tokens of every request that is sent.

    With a cap of None nothing is sent, and requests that are not cached are skipped.
    """

    def __init__(self, cache: Cache, *, cap: int | None, tokens: int = 0, calls: int = 0) -> None:
        self.cache, self.cap, self.calls = cache, cap, calls
        self.tokens = tokens
        """The tokens spent so far, plus the most that the unfinished calls may cost."""
        self._in_flight = 0
        self._overrun = 1.0
        self._settled = asyncio.Condition()
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def kept(self, request: Request) -> Reply | None:
        stored = self.cache.get(key_of(request))
        reply = Reply(**json.loads(stored)) if stored else None
        return reply if reply and reply.fault != Fault.CUT_OFF else None

    async def once(self, request: Request, fetch: Send) -> str:
        """Return the reply to `request`, fetching it only if it is not cached.

        Refusals are cached too, but replies that were cut off are not.
        """
        async with self._asking[key := key_of(request)]:
            if (reply := self.kept(request)) is None:
                reply = await fetch()
                if reply.fault in ("", Fault.REFUSED):
                    self.cache[key] = json.dumps(asdict(reply))
        if reply.fault:
            raise Unusable(reply.fault)
        return reply.text

    async def pay(self, most_tokens: int, send: Send, *, deadline: float) -> Reply:
        """Send a request, and retry while the server is busy.

        `deadline` is in seconds per attempt.
        """
        waits = [FIRST_WAIT * 2**retry for retry in range(RETRIES)]
        while True:
            try:
                return await self._attempt(most_tokens, send, deadline)
            except Busy as busy:
                if not waits:
                    raise Halted(str(busy)) from None
                wait = waits.pop(0)
                await asyncio.sleep(min(busy.wait or wait, LONGEST_WAIT))

    async def _attempt(self, most_tokens: int, send: Send, deadline: float) -> Reply:
        reserve, cost = await self._reserve(most_tokens), 0
        try:
            await clear_to_send()
            # A server may finish, and bill, a call that we have given up on.
            self.calls, cost = self.calls + 1, reserve
            async with asyncio.timeout(deadline):
                reply = await send()
            cost = reply.tokens or reserve
            self._overrun = max(self._overrun, cost / most_tokens)
            return reply
        except TimeoutError:
            raise Unusable(Fault.TIMED_OUT) from None
        except Declined as declined:
            cost = 0
            raise declined.reason from None
        finally:
            self.tokens += cost - reserve
            self._in_flight -= reserve
            async with self._settled:
                self._settled.notify_all()

    async def _reserve(self, most_tokens: int) -> int:
        if (cap := self.cap) is None:
            raise Unusable(Fault.NOT_ASKED)

        def reserve() -> int:
            return ceil(most_tokens * self._overrun)

        def may_start() -> bool:
            worst_case = (
                self.tokens - self._in_flight + OVERLAP_MARGIN * (self._in_flight + reserve())
            )
            return not self._in_flight or worst_case <= cap

        async with self._settled:
            await self._settled.wait_for(may_start)
            if self.tokens + reserve() > cap:
                raise Halted(
                    f"Stopped, because the next request could exceed the cap of {cap:,} tokens."
                )
            self.tokens += reserve()
            self._in_flight += reserve()
            return reserve()
