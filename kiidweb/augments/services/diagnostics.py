"""Measuring a batch: each sample's similarity, flags and place on the map, and the diagnostics."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from django.conf import settings
from django.db import transaction

from augment.diagnostics import compare, diagnose
from augment.flags import flag_samples
from augment.geometry import Space
from augment.methods import Method
from augment.projection import Projection, project
from augment.samples import Original, Sample, by_class, representatives
from classifier.augment_trial import read_policies
from classifier.encoders.embedding import embed
from kiidweb.augments.models import DRAWN_PER_CLASS, AugmentBatch, StoredSample
from kiidweb.augments.selectors.rare_classes import RareClasses
from kiidweb.augments.selectors.samples import TrainingFold, live_key
from kiidweb.augments.swaps.making import read_by_meaning
from kiidweb.core.bulk import batches
from kiidweb.core.errors import Refused
from kiidweb.corpus.selectors.training_sets import training_set
from kiidweb.jobs.progress import Progress
from kiidweb.taxonomy.rules import Rules

ROWS_AT_ONCE = 200
MEASURES = ("sources", "similarity", "flags", "flagged", "point")


def measure_batch(
    *, batch: AugmentBatch, cache: Path, progress: Progress, start: float = 0
) -> None:
    """Measure the samples whose source funds are unchanged, and mark the batch as ready."""
    fold, rules = TrainingFold(batch.taxonomy), batch.taxonomy.rules
    originals = {original.id: original for original in fold.originals()}
    rows = [
        row
        for row in batch.samples.all()
        if not fold.objection(row.category, row.sources, row.method)
        and row.fund_ids[0] in originals
    ]
    if not rows or (len(fold.sizes) < 2 and not batch.invents):
        raise Refused(f"The funds that {batch} was made from have changed. Plan a new batch.")
    made = [
        Sample(
            row.text,
            tuple(originals[i] for i in row.fund_ids),
            Method(row.method),
            name=row.name,
            made_for=rules.name_of(live_key(rules, row.category)) if row.is_invented else "",
        )
        for row in rows
    ]

    report = progress.between(start, 0.95)
    vectors = partial(
        embed,
        model=settings.EMBEDDING_MODEL,
        cache=cache,
        progress=lambda share: report(share, "Reading the texts"),
    )
    compared = representatives(originals.values(), batch.seed, made)
    space = Space.of(compared, made, vectors)
    progress(0.95, "Comparing the samples with their sources")
    readings = _read(batch, made)
    flags = flag_samples(made, space, readings=readings, guardrail=lambda s: _guardrail(rules, s))
    projection = project(space)
    for place, row in enumerate(rows):
        row.sources.insert(0, row.sources.pop(space.nearest_source[place]))
        row.similarity, row.point = float(space.similarity[place]), projection.augments[place]
        row.flags, row.flagged = flags[place], bool(flags[place])
    batch.diagnostics = asdict(diagnose(space))
    if not batch.invents:
        # A paraphrasing method is compared without the lightly edited samples that fill it up.
        paraphrases = Method(batch.method).paraphrases
        own = [place for place, s in enumerate(made) if s.method.paraphrases == paraphrases]
        batch.diagnostics["comparison"] = asdict(compare(space.take(own), batch.seed))
    batch.projection = _to_draw(projection, compared)

    for some in batches(rows, ROWS_AT_ONCE):
        with transaction.atomic():
            progress.confirm()
            StoredSample.objects.bulk_update(some, MEASURES)
    with transaction.atomic():
        progress.confirm()
        batch.ready = True
        batch.save(update_fields=["diagnostics", "projection", "ready"])


def _read(batch: AugmentBatch, samples: list[Sample]) -> list[str]:
    """Return the name of the class that a model gives each sample.

    An invented fund is read by what the classes mean, since its class has too few labels to learn.
    """
    taxonomy = batch.taxonomy
    if batch.invents:
        return read_by_meaning(samples, RareClasses(taxonomy).planner)
    keys = read_policies(training_set(taxonomy), taxonomy.key, [s.text for s in samples])
    return [taxonomy.rules.name_of(key) for key in keys]


def _guardrail(rules: Rules, sample: Sample) -> str:
    conflicts = rules.flags(f"{sample.name}\n{sample.text}", rules.find(sample.label))
    return " ".join(conflict.reason for conflict in conflicts)


def _to_draw(projection: Projection, originals: Sequence[Original]) -> dict[str, Any]:
    points = dict(zip(originals, projection.originals, strict=True))
    drawn = {
        label: Random(0).sample(funds, min(len(funds), DRAWN_PER_CLASS))
        for label, funds in by_class(originals).items()
    }
    return {
        label: {
            "funds": [[fund.id, *points[fund]] for fund in drawn.get(label, ())],
            "before": projection.centroids_before.get(label, after),
            "after": after,
        }
        for label, after in projection.centroids_after.items()
    }
