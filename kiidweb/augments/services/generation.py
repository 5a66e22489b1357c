"""Making a batch's samples, in a worker. This module imports torch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from augment.noise import make_noise
from augment.paraphrase import make_paraphrases
from augment.providers.calls import Meter, Stopped
from augment.samples import Method
from augment.samples import Sample as Made
from augment.sta import find_roles
from classifier.encoders.embedding import embed
from kiidweb.augments.connections import StoredReplies, connect
from kiidweb.augments.models import Batch, Sample
from kiidweb.augments.selectors.plans import Proposal
from kiidweb.core.bulk import batches, delete_rows
from kiidweb.core.errors import Refused
from kiidweb.jobs.progress import Progress

ROWS_AT_ONCE = 500


def generate_samples(*, batch: Batch, cache: Path, progress: Progress, share: float) -> None:
    """Store the samples of a batch that is not yet ready, in the first `share` of the progress."""
    method = Method(batch.method)
    proposal = Proposal(batch.taxonomy, method, batch.budget, batch.seed)
    if proposal.obstacle:
        raise Refused(proposal.obstacle)
    paid = 0.8 * share if proposal.orders else 0
    made = _paraphrase(batch, proposal, progress.between(0, paid)) if proposal.orders else []

    wanted, roles = proposal.plan.noised, {}
    if wanted and method.noise in (Method.STA, Method.STA_AEDA):
        report = partial(progress, paid, "Finding each word's role")
        vectors = partial(
            embed, model=settings.EMBEDDING_MODEL, cache=cache, progress=lambda _: report()
        )
        roles = find_roles(proposal.originals, wanted, vectors)
    progress(share, "Adding noise")
    made += make_noise(proposal.originals, wanted, method.noise, roles=roles, seed=batch.seed)
    if not made:
        reasons = ", ".join(f"{fault}: {count}" for fault, count in batch.faults.items())
        raise Refused(f"No sample could be made ({reasons or 'the policies are too short'}).")

    keys = {category.name: category.key for category in batch.taxonomy.rules.classes}
    batch.roles = {keys[name]: words for name, words in roles.items()}
    batch.planned = proposal.plan.samples
    batch.save(update_fields=["roles", "planned", "faults"])
    delete_rows(batch.samples.all())
    for some in batches(sorted(made, key=lambda sample: sample.label), ROWS_AT_ONCE):
        with transaction.atomic():
            progress.confirm()
            Sample.objects.bulk_create(
                Sample(
                    batch=batch,
                    category=keys[sample.label],
                    sources=[
                        [fund.id, proposal.fold.documents[fund.id]] for fund in sample.sources
                    ],
                    method=sample.method,
                    operation=sample.operation,
                    text=sample.text,
                    generated=sample.text,
                )
                for sample in some
            )


def _paraphrase(
    batch: Batch, proposal: Proposal, progress: Callable[[float, str], None]
) -> list[Made]:
    if proposal.destination != batch.destination:
        raise Refused("The provider has changed since this batch was planned. Plan a new one.")
    cap = batch.token_cap and min(batch.token_cap, proposal.providers.token_cap)
    meter = Meter(StoredReplies(), cap=cap, spent=batch.tokens)

    def save_spending() -> None:
        spent = {"tokens": meter.tokens, "calls": batch.calls + meter.calls}
        Batch.objects.filter(pk=batch.pk).update(**spent)

    def report(share: float) -> None:
        save_spending()
        progress(share, f"Paraphrasing, {meter.tokens:,} tokens so far")

    try:
        made = make_paraphrases(
            proposal.orders,
            proposal.plan.paraphrased,
            connect(proposal.providers, proposal.method, meter),
            concurrency=proposal.providers.concurrency,
            progress=report,
        )
    except Stopped as stop:
        raise Refused(
            f"{stop} The replies so far are kept, so resuming costs only the rest."
        ) from None
    finally:
        save_spending()
    batch.faults = dict(made.faults.most_common())
    return made.samples
