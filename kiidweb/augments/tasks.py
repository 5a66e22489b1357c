from dataclasses import asdict, replace
from typing import Any

from classifier.augment_trial import run_trial
from classifier.dataset import Augment, Dataset
from classifier.several import with_classes
from kiidweb.augments.models import AugmentBatch
from kiidweb.augments.selectors.samples import (
    UsableSample,
    approved_samples,
    digest_of,
    live_batches,
)
from kiidweb.augments.services.diagnostics import measure_batch
from kiidweb.core.errors import Refused
from kiidweb.core.storage import OUTPUTS_CACHE
from kiidweb.corpus.selectors.training_sets import training_set
from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.knowledge.meanings import meanings_of
from kiidweb.knowledge.selectors import added_phrases
from kiidweb.taxonomy.models import Taxonomy


@job("Make a batch of augments", queue=JobQueue.TRAINING, isolated=True)
def generate(progress: Progress, *, batch_id: int, pay: bool = True) -> dict[str, Any]:
    from kiidweb.augments.services.generation import (
        generate_samples,  # It imports torch, which the web process must not.
    )

    batch = _batch(batch_id)
    if not batch.ready:
        share = 0.7 if batch.needs_provider else 0.1
        generate_samples(batch=batch, pay=pay, cache=OUTPUTS_CACHE, progress=progress, share=share)
        measure_batch(batch=batch, cache=OUTPUTS_CACHE, progress=progress, start=share)
    return {"batch": batch_id}


@job("Measure edited samples", queue=JobQueue.TRAINING, isolated=True)
def measure(progress: Progress, *, batch_id: int) -> None:
    if batch := live_batches().filter(pk=batch_id).first():
        measure_batch(batch=batch, cache=OUTPUTS_CACHE, progress=progress)


@job("Measure whether a batch helps", queue=JobQueue.SCORING, isolated=True)
def trial(progress: Progress, *, batch_id: int) -> dict[str, Any]:
    batch = _batch(batch_id)
    key, samples = batch.taxonomy.key, approved_samples(batch)
    data = _with_samples(batch.taxonomy, samples)
    found = run_trial(
        data, key, lambda share: progress(share, "Training with and without the batch")
    )
    batch.trial = {**asdict(found), "verdict": found.verdict, "of": digest_of(samples)}
    batch.save(update_fields=["trial"])
    return batch.trial


def _batch(batch_id: int) -> AugmentBatch:
    if batch := live_batches().filter(pk=batch_id).first():
        return batch
    raise Refused("The batch has been deleted, or its taxonomy archived.")


def _with_samples(taxonomy: Taxonomy, samples: list[UsableSample]) -> Dataset:
    """Return today's funds and labels, with these samples and what the classes mean."""
    data, meanings = training_set(taxonomy), meanings_of(taxonomy)
    target, rows = data.targets[taxonomy.key], {int(pk): row for row, pk in enumerate(data.ids)}
    understood = (key for key in meanings if meanings[key].concepts)
    classes = tuple(sorted({*target.classes, *understood, *(s.category for s in samples)}))
    augments = tuple(
        Augment(
            s.policy, classes.index(s.category), tuple(rows[i] for i in s.fund_ids), name=s.name
        )
        for s in samples
    )
    target = replace(with_classes(target, classes), augments=augments, meanings=meanings)
    return replace(data, targets={taxonomy.key: target}, knowledge=added_phrases())
