"""Testing the providers' settings, and enforcing the admin's limit on spending."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from kiidweb.core.errors import Refused
from kiidweb.providers.connections import language_model, translator
from kiidweb.providers.faults import Fault, Unusable
from kiidweb.providers.meter import Meter
from kiidweb.providers.models import Providers
from kiidweb.providers.prompts import Prompt
from kiidweb.providers.runner import Provider, run_calls

MADE_UP_POLICY = "The fund invests mainly in shares of European companies."
TEST_CAP = 15_000


@dataclass(frozen=True)
class TestResult:
    destination: str
    works: bool
    message: str


def check_token_cap(token_cap: int) -> None:
    if token_cap > (allowed := Providers.load().token_cap):
        raise Refused(
            f"You may allow {allowed:,} tokens at most. An admin can raise this limit under "
            "Providers."
        )


def try_providers(providers: Providers) -> list[TestResult]:
    """Send a made-up sentence to each provider that is on. No fund's text is sent."""
    tests = {providers.llm_destination: _try_llm, providers.deepl_destination: _try_deepl}
    results = []
    for destination in filter(None, tests):
        meter = Meter({}, cap=min(TEST_CAP, providers.token_cap))
        try:
            notes = tests[destination](providers, meter)
            message = f"It works. The test cost {meter.tokens:,} tokens. {notes}".strip()
            results.append(TestResult(destination, True, message))
        except Refused as refusal:
            results.append(TestResult(destination, False, str(refusal)))
    if not results:
        raise Refused("No provider is on, so there is nothing to test.")
    return results


def _try_llm(providers: Providers, meter: Meter) -> str:
    model = language_model(providers, meter, agreed=None, relearn=True)
    instructions = "You reword the investment policy of a fund. Reply with the new policy alone."
    prompt = Prompt(instructions, {"policy": MADE_UP_POLICY}, reply_tokens=50, options={"seed": 0})
    _call_once(model, lambda: model.ask(prompt))
    return model.dialect.describe()


def _try_deepl(providers: Providers, meter: Meter) -> str:
    deepl = translator(providers, meter, agreed=None)
    _call_once(deepl, lambda: deepl.translate(MADE_UP_POLICY, "de"))
    return ""


def _call_once(provider: Provider, call: Callable[[], Awaitable[str]]) -> None:
    def take(_: object, answer: str) -> None:
        if not answer:
            raise Unusable(Fault.MALFORMED)

    for fault in run_calls(provider, [call], ask=lambda call: call(), take=take):
        raise Refused(f"The provider's reply could not be used: {fault}.")
