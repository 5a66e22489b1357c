"""OpenAI, Azure OpenAI, or any server that speaks its protocol."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx2
import openai
from pydantic import BaseModel

from kiidweb.providers.addresses import AZURE_VERSION
from kiidweb.providers.completions import OutOfRoom, answer_in, parse, read_completion
from kiidweb.providers.dialect import Dialect, cap_name
from kiidweb.providers.faults import Busy, Declined, Fault, Halted, Unusable, failure_of
from kiidweb.providers.meter import Meter, Reply
from kiidweb.providers.prompts import Prompt

TEMPERATURE = 0.8
SERVER = "The language model's server"
BYTES_PER_TOKEN = 2
"""What a call reserves for its prompt: twice the tokens of English, and enough for any script."""
_FILTERS = ("content_filter", "content_policy_violation", "invalid_prompt")


class _Policy(BaseModel):
    policy: str


class _Complaint(Exception):
    """The server rejected a request, and may have named the parameter that it does not accept."""


@dataclass(kw_only=True)
class LanguageModel:
    base_url: str
    model: str
    meter: Meter
    key: str = field(default="", repr=False)
    timeout: float = 60
    dialect: Dialect = field(default_factory=Dialect)
    remember: Callable[[Dialect], None] = lambda dialect: None
    check_allowed: Callable[[], None] = lambda: None
    earlier_model: str = ""
    """A model that this one replaced in mid-batch, whose cached replies are still used."""

    async def ask(self, prompt: Prompt) -> str:
        """Return JSON if the prompt has a `response_format`, and otherwise a policy."""
        # Cache by the request before it is adapted, so that a change of dialect keeps the replies.
        draft = self._draft(prompt)
        asked = {"server": self.base_url, **draft}
        if self.earlier_model and self.meter.kept(before := asked | {"model": self.earlier_model}):
            asked = before
        text = answer_in(await self.meter.once(asked, partial(self._fetch, draft)))
        in_json = "response_format" not in draft and text.startswith("{")
        return parse(text, _Policy).policy.strip() if in_json else text

    async def aclose(self) -> None:
        if client := vars(self).pop("_client", None):
            await client.close()

    def _draft(self, prompt: Prompt) -> dict[str, Any]:
        # OpenAI no longer accepts `max_tokens`, but some compatible servers accept nothing else.
        at_openai = urlsplit(self.base_url).hostname == "api.openai.com"
        return {
            "model": self.model,
            "messages": prompt.messages,
            "temperature": TEMPERATURE,
            "max_completion_tokens" if at_openai else "max_tokens": 2 * prompt.reply_tokens + 100,
            **prompt.options,
        }

    async def _fetch(self, draft: dict[str, Any]) -> Reply:
        """Send a request, and adapt it each time that the server rejects a parameter."""
        while True:
            dialect = self.dialect
            request = dialect.adapt(draft)
            read = json.dumps(
                [request["messages"], request.get("response_format")], ensure_ascii=False
            )
            most_tokens = len(read.encode()) // BYTES_PER_TOKEN + request[cap_name(request)]
            try:
                send = partial(self._send, request)
                reply = await self.meter.pay(most_tokens, send, deadline=self.timeout)
                learned = dialect.with_more_room() if isinstance(reply, OutOfRoom) else dialect
            except _Complaint as complaint:
                reply = Reply("", None, Fault.REJECTED)
                learned = dialect.after_complaint(request, *complaint.args)
            if learned == dialect:
                return reply
            if self.dialect == dialect:
                self.dialect = learned
                self.remember(learned)

    async def _send(self, request: dict[str, Any]) -> Reply:
        try:
            response = await self._client.chat.completions.with_raw_response.create(**request)
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Declined(Busy(f"{SERVER} cannot be reached.")) from None
            raise Unusable(Fault.CUT_OFF) from None
        except openai.APIStatusError as error:
            if error.code in _FILTERS:
                return Reply("", None, Fault.REFUSED)
            raise _failure(error) from None
        sent = sum(len(message["content"]) for message in request["messages"])
        return read_completion(response.content, prompt_characters=sent)

    @cached_property
    def _client(self) -> openai.AsyncOpenAI:
        # The client would otherwise send the keys and headers in these variables to any server.
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "AZURE_OPENAI_"))]:
            del os.environ[name]
        address, _, query = self.base_url.partition("?")
        options: dict[str, Any] = {
            "base_url": address,
            "api_key": self.key or "none",
            # The meter handles retries and the deadline, because it must count each attempt.
            "timeout": httpx2.Timeout(None, connect=min(10, self.timeout / 2)),
            "max_retries": 0,
        }
        if query:
            (version,) = parse_qs(query)[AZURE_VERSION]
            return openai.AsyncAzureOpenAI(api_version=version, **options)
        return openai.AsyncOpenAI(**options)


def _failure(error: openai.APIStatusError) -> Exception:
    if error.code == "insufficient_quota":
        return Declined(Halted("The language model's quota is used up."))
    if error.status_code in (400, 422):
        return Declined(_Complaint(str(error.param or ""), error.message))
    wait, headers = None, error.response.headers
    with suppress(ValueError):
        wait = float(headers.get("Retry-After-Ms", 0)) / 1000 or float(
            headers.get("Retry-After", 0)
        )
    return failure_of(SERVER, error.status_code, wait)
