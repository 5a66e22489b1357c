"""Making a batch's samples, in a worker. This module imports torch."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from augment.methods import Method
from augment.noise import make_noise
from augment.samples import Embed, Sample
from augment.sta import find_roles
from classifier.encoders.embedding import embed
from kiidweb.augments.frozen_plans import FrozenPlan, by_current_name
from kiidweb.augments.models import AugmentBatch, StoredSample
from kiidweb.augments.provider_samples import request_samples
from kiidweb.augments.selectors.plans import BatchRequest
from kiidweb.augments.selectors.samples import TrainingFold
from kiidweb.augments.swaps.making import make_swaps
from kiidweb.core.bulk import batches, delete_rows
from kiidweb.core.errors import Refused
from kiidweb.jobs.progress import Progress
from kiidweb.providers.connections import REPLIES, language_model, translator
from kiidweb.providers.faults import Halted
from kiidweb.providers.meter import Meter

ROWS_AT_ONCE = 500
SOURCE_CHANGED = "its source has changed"


def generate_samples(
    *, batch: AugmentBatch, pay: bool, cache: Path, progress: Progress, share: float
) -> None:
    """Make and store a batch's samples, reporting progress from 0 up to `share`."""
    method = Method(batch.method)
    today = BatchRequest(batch.taxonomy, method, batch.budget, batch.seed)
    if not batch.plan:
        batch.plan = FrozenPlan.freeze(today)
        batch.save(update_fields=["plan"])
    plan, fold, originals = FrozenPlan.load(batch.plan), today.fold, today.originals

    paid = 0.8 * share if plan.orders else 0
    made = []
    if plan.orders:
        watch = progress.checking_between(0, paid)
        made = _from_provider(batch, plan, today, pay=pay, cache=cache, report=watch)
    if method is Method.SWAP:
        progress(0, "Swapping concepts")
        wanted = by_current_name(plan.invented, fold.rules)
        for sample in make_swaps(originals, wanted, today.rare_classes.planner, batch.seed):
            made.append(sample)
            progress(share * len(made) / plan.samples, "Swapping concepts")
    noised, roles = by_current_name(plan.noised, fold.rules), {}
    if wanted := {name: count for name, count in noised.items() if name in fold.sizes}:
        if method.noise in (Method.STA, Method.STA_AEDA):
            report = partial(progress, paid, "Finding the words that identify each class")
            roles = find_roles(originals, wanted, _embedder(cache, report))
        progress(share, "Making lightly edited samples")
        made += make_noise(originals, wanted, method.noise, roles=roles, seed=batch.seed)
    if not made:
        raise Refused(
            "No sample could be made, because the training funds have changed or their policies "
            "do not suit this method. Try another method."
        )

    batch.roles = {fold.keys[name]: words for name, words in roles.items()}
    batch.planned = plan.samples
    batch.save(update_fields=["roles", "planned"])
    # A provider's samples have the class names of the plan, and swaps have those of today.
    keys = {name: key for key, name in plan.names.items()} if plan.orders else fold.keys
    _store(batch, made, fold, keys, progress)


def _embedder(cache: Path, report: Callable[[], None]) -> Embed:
    return partial(embed, model=settings.EMBEDDING_MODEL, cache=cache, progress=lambda _: report())


def _store(
    batch: AugmentBatch,
    made: list[Sample],
    fold: TrainingFold,
    keys: dict[str, str],
    progress: Progress,
) -> None:
    def category(sample: Sample) -> str:
        return keys[sample.label] if sample.made_for else fold.classes[sample.sources[0].id]

    delete_rows(batch.samples.all())
    by_name = sorted(made, key=lambda sample: fold.rules.name_of(category(sample)))
    for some in batches(by_name, ROWS_AT_ONCE):
        with transaction.atomic():
            progress.confirm()
            StoredSample.objects.bulk_create(
                StoredSample(
                    batch=batch,
                    category=category(sample),
                    sources=[[fund.id, fold.documents[fund.id]] for fund in sample.sources],
                    method=sample.method,
                    operation=sample.operation,
                    name=sample.name,
                    text=sample.text,
                    generated=sample.text,
                )
                for sample in some
            )


def _from_provider(
    batch: AugmentBatch,
    plan: FrozenPlan,
    today: BatchRequest,
    *,
    pay: bool,
    cache: Path,
    report: Callable[[float, str], None],
) -> list[Sample]:
    providers = today.providers
    cap = min(batch.token_cap, providers.token_cap) if pay and batch.token_cap else None
    meter = Meter(REPLIES, cap=cap, tokens=batch.tokens, calls=batch.calls)
    provider = (
        translator(providers, meter, agreed=batch.destination)
        if today.uses_deepl
        else replace(
            language_model(providers, meter, agreed=batch.destination),
            earlier_model=batch.earlier_model,
        )
    )

    def save_spending() -> None:
        if (batch.tokens, batch.calls) != (meter.tokens, meter.calls):
            batch.tokens, batch.calls = meter.tokens, meter.calls
            batch.save(update_fields=["tokens", "calls"])

    def save_and_report(share: float) -> None:
        report(share, f"Writing samples, {meter.tokens:,} tokens so far")
        save_spending()

    orders = plan.standing_orders(today.method, today.fold, today.originals)
    try:
        made = request_samples(
            orders,
            {plan.names[key]: count for key, count in (plan.paraphrased | plan.invented).items()},
            provider,
            _embedder(cache, lambda: None),
            concurrency=providers.concurrency,
            report=save_and_report,
        )
    except Halted as halted:
        raise Refused(
            f"{halted} The replies so far are kept, so resuming costs only the rest."
        ) from None
    finally:
        save_spending()
    faults = made.faults + Counter({SOURCE_CHANGED: len(plan.orders) - len(orders)})
    batch.faults = dict(faults.most_common())
    batch.save(update_fields=["faults"])
    if not made.samples:
        reasons = ", ".join(f"{fault}: {count}" for fault, count in batch.faults.items())
        raise Refused(f"No reply could be used ({reasons}). Try another model or method.")
    return made.samples
