"""Reading a chat completion, of whatever shape it turns out to be."""

import re
from typing import TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from kiidweb.providers.faults import Fault, Unusable
from kiidweb.providers.meter import Reply

Shape = TypeVar("Shape", bound=BaseModel)

_FINISHED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|\A\s*<think(?:ing)?>.*", re.S)
_CODE_FENCE = re.compile(r"\A```\w*|```\Z")


class OutOfRoom(Reply):
    """The model's thinking used up the reply's cap."""


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    total_tokens: NonNegativeInt = 0
    completion_tokens_details: _Details | None = None


class _Bill(BaseModel):
    usage: _Usage


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def read_completion(body: bytes) -> Reply:
    """The bill is read apart, because a reply of no use has one too."""
    try:
        usage = _Bill.model_validate_json(body).usage
    except ValidationError:
        usage = _Usage()
    tokens = max(usage.total_tokens, usage.prompt_tokens + usage.completion_tokens) or None
    try:
        choice = _Completion.model_validate_json(body).choices[0]
    except ValidationError:
        return Reply("", tokens, Fault.MALFORMED)
    text = (choice.message.content or "").strip()
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        return Reply(text, tokens, Fault.REFUSED)
    if choice.finish_reason in _FINISHED:
        return Reply(text, tokens)
    reasoned = (usage.completion_tokens_details or _Details()).reasoning_tokens
    thought = reasoned or not text or _THOUGHTS.match(text)
    kind = OutOfRoom if thought and choice.finish_reason == "length" else Reply
    return kind(text, tokens, Fault.CUT_OFF)


def answer_in(text: str) -> str:
    """A reply without its thinking and its code fence."""
    return _CODE_FENCE.sub("", _THOUGHTS.sub("", text).strip()).strip()


def parse(text: str, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        raise Unusable(Fault.MALFORMED) from None
