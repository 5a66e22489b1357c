"""Carrying out orders for paraphrases. To resume, run them again: what was paid for is cached."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event

from pydantic import BaseModel, ValidationError

from augment.orders import BLEND_TEXTS, Order
from augment.plan import PIVOTS
from augment.providers.calls import Fault, Stopped, Unusable
from augment.providers.llm import LanguageModel
from augment.providers.prompts import BLEND_FORMAT
from augment.providers.translator import DeepL
from augment.samples import Method, Sample

MOST_FAILURES_IN_A_ROW = 5
_SERVER_FAULTS = (Fault.TIMED_OUT, Fault.REJECTED)
_CODE_FENCE = re.compile(r"\A```\w*|```\Z")
_UNPRINTABLE = re.compile(r"[\x00-\x08\ud800-\udfff]")


@dataclass(frozen=True)
class Paraphrases:
    samples: list[Sample]
    faults: Counter[Fault]


class _Blend(BaseModel):
    policies: list[str]


def make_paraphrases(
    orders: Sequence[Order],
    wanted: Mapping[str, int],
    provider: LanguageModel | DeepL,
    *,
    concurrency: int = 4,
    progress: Callable[[float], None] = lambda share: None,
) -> Paraphrases:
    """Raise Stopped if no more calls can be made. `progress` may raise, to cancel."""
    halt = Event()
    failures: list[Fault] = []

    def attempt(order: Order) -> list[str] | Fault:
        if halt.is_set():
            return []
        try:
            texts = _fulfil(order, provider)
        except Unusable as error:
            failures[:] = [*failures, error.fault] if error.fault in _SERVER_FAULTS else []
            if len(failures) < MOST_FAILURES_IN_A_ROW:
                return error.fault
            halt.set()
            raise Stopped(f"{MOST_FAILURES_IN_A_ROW} calls in a row failed: {error}.") from None
        except Stopped:
            halt.set()
            raise
        failures.clear()
        return texts

    with ThreadPoolExecutor(concurrency) as pool:
        futures: list[Future[list[str] | Fault]] = [pool.submit(attempt, o) for o in orders]
        try:
            while pending := wait(futures, timeout=0.5).not_done:
                progress(1 - len(pending) / len(futures))
        finally:
            halt.set()
    return _collect(orders, [future.result() for future in futures], wanted)


def _fulfil(order: Order, provider: LanguageModel | DeepL) -> list[str]:
    if order.method is Method.BACKTRANSLATION:
        [source] = order.sources
        there = provider.translate(source.policy, order.pivot)
        return [provider.translate(there, source.language or "en")]
    assert isinstance(provider, LanguageModel)
    if order.method is Method.GPT1:
        return [provider.ask(order.prompt, seed=order.seed)]
    reply = provider.ask(order.prompt, seed=order.seed, response_format=BLEND_FORMAT)
    try:
        texts = _Blend.model_validate_json(_CODE_FENCE.sub("", reply)).policies
    except ValidationError:
        raise Unusable(Fault.MALFORMED) from None
    if len(texts) != BLEND_TEXTS:
        raise Unusable(Fault.WRONG_NUMBER)
    return texts


def _collect(
    orders: Sequence[Order], results: Sequence[list[str] | Fault], wanted: Mapping[str, int]
) -> Paraphrases:
    made = Paraphrases([], Counter())
    room = Counter(wanted)
    seen = set()
    for order, result in zip(orders, results, strict=True):
        if isinstance(result, Fault):
            made.faults[result] += 1
            continue
        for text in result:
            sample = Sample(text.strip(), order.sources, order.method, PIVOTS.get(order.pivot, ""))
            words = _words(text)
            if any(_words(source.policy) in words for source in order.sources):
                made.faults[Fault.ECHO] += 1
            elif not words.strip() or sample.text.startswith("{") or _UNPRINTABLE.search(text):
                made.faults[Fault.MALFORMED] += 1
            elif words in seen:
                made.faults[Fault.REPEAT] += 1
            elif room[sample.label]:
                room[sample.label] -= 1
                seen.add(words)
                made.samples.append(sample)
    return made


def _words(text: str) -> str:
    """Padded, so that one text is inside another only by whole words."""
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))
