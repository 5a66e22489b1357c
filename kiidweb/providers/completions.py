"""Parsing a chat completion, including one that is malformed, refused or cut off."""

import re
from math import log2
from typing import TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from kiidweb.providers.faults import Fault, Unusable
from kiidweb.providers.meter import Reply

Shape = TypeVar("Shape", bound=BaseModel)

SMALLEST_CONTEXT = 500
"""In tokens."""
LONG_TOKEN, IMPLAUSIBLE_TOKEN = 5, 7
"""Mean lengths of a token, in characters. English prose has between four and five."""
_FINISHED = (None, "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|\A\s*<think(?:ing)?>.*", re.S)
_CODE_FENCE = re.compile(r"\A```\w*|```\Z")


class OutOfRoom(Reply):
    """A reply in which the model's reasoning used up all the tokens allowed."""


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


def read_completion(body: bytes, *, prompt_characters: int) -> Reply:
    """Return the reply in a completion's body.

    Usage is parsed separately, because an unusable reply is billed too.
    """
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
    if _was_cut(prompt_characters, usage.prompt_tokens):
        return Reply(text, tokens, Fault.PROMPT_CUT)
    if choice.finish_reason == "content_filter" or choice.message.refusal:
        return Reply(text, tokens, Fault.REFUSED)
    if choice.finish_reason in _FINISHED:
        return Reply(text, tokens)
    reasoned = (usage.completion_tokens_details or _Details()).reasoning_tokens
    thought = reasoned or not text or _THOUGHTS.match(text)
    kind = OutOfRoom if thought and choice.finish_reason == "length" else Reply
    return kind(text, tokens, Fault.CUT_OFF)


def _was_cut(characters: int, tokens_read: int) -> bool:
    """Whether the server read only a part of the prompt, as Ollama does without saying so.

    It then reports far too few tokens for the text, or too few and just about a power of two,
    which is the size of its context or half of it. A count below any context is no evidence.
    """
    if tokens_read < SMALLEST_CONTEXT:
        return False
    fills_a_context = abs(tokens_read - 2 ** round(log2(tokens_read))) <= 4
    return characters / tokens_read > (LONG_TOKEN if fills_a_context else IMPLAUSIBLE_TOKEN)


def answer_in(text: str) -> str:
    """Return a reply without the model's reasoning and without a code fence."""
    return _CODE_FENCE.sub("", _THOUGHTS.sub("", text).strip()).strip()


def parse(text: str, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        raise Unusable(Fault.MALFORMED) from None
