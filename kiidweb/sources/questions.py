"""The prompt that asks a language model about a fund, and the checks on its reply."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from kiidweb.core.spelling import spelling_key
from kiidweb.corpus.models import UNSTATED
from kiidweb.providers.completions import parse
from kiidweb.providers.faults import Unusable
from kiidweb.providers.prompts import Prompt, json_format
from kiidweb.taxonomy.models import Taxonomy
from kiidweb.taxonomy.rules import Rules

DOES_NOT_SAY = "does not say"
LONGEST_TEXT, LONGEST_EXAMPLE = 12_000, 600
"""The most characters that are sent of a fund's text, and of an example's."""
QUOTE_WORDS = range(2, 91)
REPLY_TOKENS = 150
NO_SUCH_CLASS, NO_SUCH_QUOTE = "not a class", "quote not in the text"

_INSTRUCTIONS = (
    "You classify an investment fund by its text. You are given the `classes`, some `examples` of"
    " other funds with their class, and the `fund`. Copy from the fund's `text`, word for word, the"
    " one or two sentences that decide its class. Then name that class exactly as it is listed."
    f' If the text does not decide it, the class is "{DOES_NOT_SAY}" and the quote is empty.'
    ' Reply with a JSON object alone, whose keys are "quote" and "class".'
)
_SEVERAL = ' A fund may have several classes, joined by "; ", or "(none)".'


class LabelledFund(NamedTuple):
    name: str
    text: str
    label: str


class QuotedClass(NamedTuple):
    key: str
    quote: str


class _Reply(BaseModel):
    quote: str | None = None
    name: str = Field(alias="class")


def question(taxonomy: Taxonomy, name: str, text: str, examples: Sequence[LabelledFund]) -> Prompt:
    rules = taxonomy.rules
    classes = [
        {"name": category.name, "definition": category.definition}
        | ({"under": parent.name} if (parent := rules.parent_of(category)) else {})
        for category in rules.outline
    ]
    data = {
        "taxonomy": taxonomy.name,
        "classes": classes,
        "examples": [
            {"name": example.name, "text": example.text[:LONGEST_EXAMPLE], "class": example.label}
            for example in examples
        ],
        "fund": {"name": name, "text": text[:LONGEST_TEXT]},
    }
    answer: dict[str, Any] = {"type": "string"}
    if not rules.multiple:
        answer["enum"] = list(dict.fromkeys([*(c.name for c in rules.outline), DOES_NOT_SAY]))
    shape = json_format("answer", **{"quote": {"type": "string"}, "class": answer})
    options = {"temperature": 0, "response_format": shape}
    return Prompt(_INSTRUCTIONS + _SEVERAL * rules.multiple, data, REPLY_TOKENS, options)


def read_answer(reply: str, rules: Rules, text: str) -> QuotedClass:
    """Return the class in a reply, with its quote as it appears in the text.

    Raises `Unusable` if the class is unknown or the quote is not in the text.
    """
    said = parse(reply, _Reply)
    key = rules.find(said.name)
    if key is None and spelling_key(said.name) == spelling_key(DOES_NOT_SAY):
        key = UNSTATED
    elif key is None or not rules.can_give(key):
        raise Unusable(NO_SUCH_CLASS)
    if key == UNSTATED and not said.quote:
        return QuotedClass(key, "")
    if not (quote := find_quote(said.quote or "", text)):
        raise Unusable(NO_SUCH_QUOTE)
    return QuotedClass(key, quote)


def find_quote(quote: str, text: str) -> str:
    """Find a quote in a text, ignoring case, spacing and punctuation. Blank if it is not there."""
    if len(quote.split()) not in QUOTE_WORDS or not (words := re.findall(r"\w+", quote)):
        return ""
    found = re.search(r"\b" + r"\W+".join(map(re.escape, words)) + r"\b%?\.?", text, re.I)
    return found[0] if found else ""
