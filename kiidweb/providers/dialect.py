"""How one model at one server departs from the common protocol, learned from its errors."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from kiidweb.providers.prompts import json_format

REPLY_CAPS = ("max_tokens", "max_completion_tokens")
THINKING_ROOMS = (2_000, 8_000, 32_000)

_OPTIONAL = {
    "temperature": re.compile("temperature"),
    "seed": re.compile(r"\bseed\b"),
    "response_format": re.compile("response_format|json_schema|structured output", re.I),
}
_TOO_LONG = re.compile("too (?:large|long)|context|at most|maximum|exceed|must be", re.I)
_POLICY_FORMAT = json_format("policy", policy={"type": "string"})
_IN_JSON = ' Give that text in a JSON object, under the key "policy".'


@dataclass(frozen=True)
class Dialect:
    dropped: tuple[str, ...] = ()
    renames_cap: bool = False
    thinking_room: int = 0
    """Tokens added to the reply's cap, since reasoning counts against it."""

    def adapt(self, draft: dict[str, Any]) -> dict[str, Any]:
        """Return the request in the form that this server accepts, always with a token limit."""
        request = dict(draft)
        if "response_format" not in (*draft, *self.dropped):
            system, *others = draft["messages"]
            request["messages"] = [system | {"content": system["content"] + _IN_JSON}, *others]
            request["response_format"] = _POLICY_FORMAT
        name = cap_name(draft)
        other = next(each for each in REPLY_CAPS if each != name)
        request[other if self.renames_cap else name] = request.pop(name) + self.thinking_room
        return {name: value for name, value in request.items() if name not in self.dropped}

    def after_complaint(self, request: dict[str, Any], parameter: str, message: str) -> Self:
        """Return a dialect that avoids the parameter named in an error, if there is one."""
        named = parameter or message
        for name, pattern in _OPTIONAL.items():
            if name in request and pattern.search(named):
                # It is reasoning models that refuse a temperature.
                room = max(self.thinking_room, THINKING_ROOMS[0] * (name == "temperature"))
                return replace(self, dropped=(*self.dropped, name), thinking_room=room)
        # If the cap is merely too high, keep its name. The server might ignore a renamed cap.
        if cap_name(request) in named and not _TOO_LONG.search(message):
            return replace(self, renames_cap=True)
        return self

    def with_more_room(self) -> Self:
        larger = (room for room in THINKING_ROOMS if room > self.thinking_room)
        return replace(self, thinking_room=next(larger, self.thinking_room))

    def describe(self) -> str:
        notes = [f"does not accept the parameter {name}" for name in self.dropped]
        if self.thinking_room:
            notes.append(f"is allowed {self.thinking_room:,} extra tokens for reasoning")
        return f"This model {', and '.join(notes)}." if notes else ""


def cap_name(request: dict[str, Any]) -> str:
    return next(name for name in REPLY_CAPS if name in request)
