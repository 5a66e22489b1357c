"""What a language model is asked to write, and what that will cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from augment.methods import Method
from augment.orders import Order
from augment.plan import PIVOTS
from kiidweb.providers.prompts import Prompt, estimate_tokens, json_format

# Replies are cached by their prompt, so changing a prompt means paying for them again.
_KEEP_FACTS = (
    " Keep every number, percentage, credit rating, index name and negation as it is, and invent"
    " none."
)
_PARAPHRASE = (
    "You reword the investment policy of a fund. Say the same in other words and in another"
    " sentence order, in the policy's language, so that the fund still belongs to the given class."
    " Reply with the new policy alone, as plain text."
)
_BLEND = (
    "You are given investment policies of funds of one class. Write exactly two new policies for"
    " that class, in their language. Keep the facts that define the class, and give each the style"
    ' of a different fund house. Reply with JSON alone: {"policies": ["…", "…"]}.'
)
_TRANSLATE = (
    "You translate the investment policy of a fund into the language given in `into`, by name or"
    " ISO 639-1 code. Reply with the translation alone, as plain text."
)
_INVENT = (
    "You invent an investment fund that clearly belongs to the given class of the given taxonomy,"
    " and to none of the other classes. Write its name and its investment policy, in the language"
    " given by its ISO 639-1 code, or else in that of the example. The example is the policy of an"
    " unrelated fund: follow its style and length, but do not copy what it invests in. Describe"
    " what the fund holds as a real fund would, without quoting the definition. Use no real fund's"
    ' name. Reply with JSON alone: {"name": "…", "policy": "…"}.'
)
_INVENT_FORMAT = json_format("fund", name={"type": "string"}, policy={"type": "string"})
NAME_TOKENS = 30
_BLEND_FORMAT = json_format("policies", policies={"type": "array", "items": {"type": "string"}})


@dataclass(frozen=True)
class ProviderCost:
    """The estimated cost of some orders, assuming that no reply is cached yet."""

    calls: int
    tokens: int
    policies: int
    """How many funds' policies are sent."""


def prompt_of(order: Order) -> Prompt:
    """Return an order's prompt. For a back-translation, this is the first of its two."""
    policies, label = [source.policy for source in order.sources], order.sources[0].label
    if order.made_for:
        example = {"language": order.sources[0].language, "example": policies[0]}
        return Prompt(
            _INVENT,
            {"class": asdict(order.made_for), **example},
            estimate_tokens(policies[0]) + NAME_TOKENS,
            {"seed": order.seed, "response_format": _INVENT_FORMAT},
        )
    if order.method is Method.BACKTRANSLATION:
        return translation_prompt(policies[0], order.pivot)
    if order.method is Method.GPT1:
        data, tokens = {"class": label, "policy": policies[0]}, estimate_tokens(policies[0])
        return Prompt(_PARAPHRASE + _KEEP_FACTS, data, tokens, {"seed": order.seed})
    return Prompt(
        _BLEND + _KEEP_FACTS,
        {"class": label, "policies": policies},
        2 * sum(map(estimate_tokens, policies)) // len(policies),
        {"seed": order.seed, "response_format": _BLEND_FORMAT},
    )


def translation_prompt(text: str, language: str) -> Prompt:
    data = {"into": PIVOTS.get(language, language), "policy": text}
    # Arabic, Greek and Russian take about twice as many tokens as English.
    return Prompt(_TRANSLATE + _KEEP_FACTS, data, 2 * estimate_tokens(text), {"temperature": 0})


def estimate_cost(orders: Sequence[Order], *, by_deepl: bool = False) -> ProviderCost:
    calls = tokens = 0
    for order in orders:
        legs = 2 if order.pivot else 1
        each = estimate_tokens(order.sources[0].policy) if by_deepl else prompt_of(order).tokens
        calls, tokens = calls + legs, tokens + legs * each
    return ProviderCost(
        calls, tokens, len({source.id for order in orders for source in order.sources})
    )
