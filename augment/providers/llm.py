"""OpenAI, or any server that speaks its protocol."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import openai

from augment.plan import PIVOTS
from augment.providers import prompts
from augment.providers.calls import Fault, Meter, Reply, Stopped, Unusable

TEMPERATURE = 0.8
_DECLINING = re.compile(
    r"\W*(?:(?:I['’]m|I am) (?:sorry|unable)|Sorry|I can(?:not|['’]t)|As an AI)"
)


@dataclass(frozen=True, kw_only=True)
class LanguageModel:
    base_url: str
    model: str
    meter: Meter
    key: str = field(default="", repr=False)
    timeout: float = 60
    retries: int = 4
    """The client waits between them, for as long as a rate limit asks."""

    def ask(self, prompt: prompts.Prompt, **options: Any) -> str:
        longest = 2 * prompt.reply_tokens + 100
        # OpenAI has retired the older name, and some compatible servers know no other.
        at_openai = urlsplit(self.base_url).hostname == "api.openai.com"
        request = {
            "model": self.model,
            "messages": prompt.messages,
            "temperature": TEMPERATURE,
            "max_completion_tokens" if at_openai else "max_tokens": longest,
            **options,
        }
        # The prompt's length is only an estimate, so reserve twice that.
        most_tokens = 2 * prompt.tokens + longest
        return self.meter.call(
            {"server": self.base_url, **request},
            most_tokens,
            lambda: self._send(request, most_tokens),
        )

    def translate(self, text: str, language: str) -> str:
        return self.ask(prompts.translate(text, PIVOTS.get(language, language)), temperature=0)

    @cached_property
    def _client(self) -> openai.OpenAI:
        # Without a key of ours, the client would send OPENAI_API_KEY to whatever server this is.
        return openai.OpenAI(
            base_url=self.base_url,
            api_key=self.key or "none",
            timeout=self.timeout,
            max_retries=self.retries,
        )

    def _send(self, request: dict[str, Any], most_tokens: int) -> Reply:
        try:
            return _read(self._client.chat.completions.create(**request), most_tokens)
        except openai.APITimeoutError:
            raise Unusable(Fault.TIMED_OUT) from None
        except openai.APIConnectionError:
            raise Stopped("The language model's server cannot be reached.") from None
        except openai.APIStatusError as error:
            raise _meaning(error.status_code, error.code) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            # The client does not validate a reply, so one of another shape fails as it is read.
            raise Unusable(Fault.MALFORMED) from None


def _read(completion: Any, most_tokens: int) -> Reply:
    choice = completion.choices[0]
    text = (choice.message.content or "").strip()
    tokens = int(completion.usage.total_tokens) if completion.usage else most_tokens
    if choice.finish_reason == "length":
        return Reply(text, tokens, Fault.CUT_OFF)
    if choice.finish_reason == "content_filter" or choice.message.refusal or _DECLINING.match(text):
        return Reply(text, tokens, Fault.REFUSED)
    return Reply(text, tokens, "" if text else Fault.MALFORMED)


def _meaning(status: int, code: str | None) -> Exception:
    if code == "insufficient_quota" or status == 402:
        return Stopped("The language model's quota is used up.")
    if status in (400, 413, 422):
        return Unusable(Fault.REJECTED)
    reasons = {
        401: "refused the key",
        403: "refused the key",
        404: "knows no such model or address",
        429: "is still limiting the rate after several waits",
    }
    reason = reasons.get(status, f"failed with status {status}")
    return Stopped(f"The language model's server {reason}.")
