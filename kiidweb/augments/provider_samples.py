"""Requesting samples from a provider.

To resume, run the same orders again: replies that were paid for come from the cache.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from augment.methods import Method
from augment.orders import BLEND_TEXTS, Order
from augment.plan import PIVOTS
from augment.rewrites import Defect, defect_of, is_a_name, words_of
from augment.samples import Embed, Sample
from kiidweb.augments.prompts import prompt_of, translation_prompt
from kiidweb.providers.completions import parse
from kiidweb.providers.faults import Unusable
from kiidweb.providers.llm import LanguageModel
from kiidweb.providers.runner import run_calls
from kiidweb.providers.translator import DeepL
from kiidweb.readers.language import language_of


@dataclass(frozen=True)
class ProviderSamples:
    samples: list[Sample]
    faults: Counter[str]


class _Blend(BaseModel):
    policies: list[str]


class _WrittenFund(BaseModel):
    name: str
    policy: str


def request_samples(
    orders: Sequence[Order],
    wanted: Mapping[str, int],
    provider: LanguageModel | DeepL,
    embed: Embed,
    *,
    concurrency: int = 4,
    report: Callable[[float], None] = lambda share: None,
) -> ProviderSamples:
    """Return the usable samples for these orders, and count the discarded ones.

    Raises `Halted` if no more calls can be made. `report` may raise to cancel the work.
    """
    kept: dict[str, tuple[int, Sample]] = {}
    defects: Counter[str] = Counter()

    def keep(place: int, written: _WrittenFund) -> Defect | None:
        order, name, text = orders[place], written.name.strip(), written.policy.strip()
        if defect := _defect(order, name, text, embed):
            return defect
        if words_of(text) in kept:
            return Defect.REPEAT
        pivot, made_for = PIVOTS.get(order.pivot, ""), order.label if order.made_for else ""
        kept[words_of(text)] = (
            place,
            Sample(text, order.sources, order.method, pivot, name, made_for),
        )
        return None

    def take(place: int, texts: list[_WrittenFund]) -> None:
        found = [str(defect) for text in texts if (defect := keep(place, text))]
        if len(found) == len(texts):
            defects.update(found[1:])
            raise Unusable(found[0])
        defects.update(found)

    faults = run_calls(
        provider,
        range(len(orders)),
        ask=lambda place: _fulfil(orders[place], provider),
        take=take,
        concurrency=concurrency,
        report=report,
    )
    samples, room = [], Counter(wanted)
    for _, sample in sorted(kept.values(), key=lambda pair: pair[0]):
        if room[sample.label]:
            room[sample.label] -= 1
            samples.append(sample)
    return ProviderSamples(samples, faults + defects)


def _defect(order: Order, name: str, text: str, embed: Embed) -> Defect | None:
    policies = [source.policy for source in order.sources]
    if not order.made_for:
        return defect_of(text, policies, embed)
    if not is_a_name(name):
        return Defect.MALFORMED
    if defect := defect_of(text, policies, embed, is_invented=True):
        return defect
    languages = {order.sources[0].language, language_of(text)} - {""}
    return Defect.LANGUAGE if len(languages) > 1 else None


async def _fulfil(order: Order, provider: LanguageModel | DeepL) -> list[_WrittenFund]:
    if order.made_for:
        assert isinstance(provider, LanguageModel)
        return [parse(await provider.ask(prompt_of(order)), _WrittenFund)]
    return [_WrittenFund(name="", policy=text) for text in await _paraphrase(order, provider)]


async def _paraphrase(order: Order, provider: LanguageModel | DeepL) -> list[str]:
    if order.method is Method.BACKTRANSLATION:
        [source] = order.sources
        there = await _translate(provider, source.policy, order.pivot)
        return [await _translate(provider, there, source.language or "en")]
    assert isinstance(provider, LanguageModel)
    reply = await provider.ask(prompt_of(order))
    if order.method is Method.GPT1:
        return [reply]
    if len(texts := parse(reply, _Blend).policies) != BLEND_TEXTS:
        raise Unusable(Defect.WRONG_NUMBER)
    return texts


async def _translate(provider: LanguageModel | DeepL, text: str, language: str) -> str:
    if isinstance(provider, DeepL):
        return await provider.translate(text, language)
    if not (translation := await provider.ask(translation_prompt(text, language))):
        raise Unusable(Defect.MALFORMED)
    return translation
