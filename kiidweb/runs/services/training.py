"""Training a run, and storing its weights, predictions and scores."""

import shutil
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from classifier.constants import Fold
from classifier.dataset import Dataset, Target
from classifier.held_out import HeldOut
from classifier.languages import covered_languages, hedge
from classifier.linear import CARD_FILE
from classifier.recipes.base import FitResult, Workspace
from classifier.recipes.quick import Quick
from classifier.recipes.sampled_classes import SampledClasses
from classifier.scores import calibration_error
from classifier.several import as_questions, combine, is_learned, with_classes
from kiidweb.core.storage import OUTPUTS_CACHE, fetch_folder, scratch_folder, store_folder
from kiidweb.corpus.selectors.training_sets import spooled_texts
from kiidweb.jobs.progress import Progress
from kiidweb.runs import machine
from kiidweb.runs.models import HELD_OUT_FILE, Fit, Run
from kiidweb.runs.selectors.unseen import linear_held_out_file
from kiidweb.runs.services.activation import deserves_to_be_active
from kiidweb.runs.services.runs import roll_out
from kiidweb.runs.snapshots import FrozenTaxonomy, Snapshot

CHECKPOINTS = settings.CACHE_DIR / "checkpoints"


def train_run(
    *, run: Run, snapshot: Snapshot, progress: Progress, report: Callable[[float, str], None]
) -> None:
    """Fit, store the files, and only then write the fits. A refit's row is first saved here."""
    started = time.monotonic()
    recipe, data = run.configured_recipe, snapshot.dataset()
    checkpoints = CHECKPOINTS / f"job-{progress.job.pk}"
    checkpoints.mkdir(parents=True, exist_ok=True)

    def publish(details: Any) -> None:
        Run.objects.filter(pk=run.pk, finished_at=None).update(details=details)

    work = Workspace(
        lambda share, step: report(0.95 * share, step), publish, checkpoints, OUTPUTS_CACHE
    )
    if run.origin:
        outcome = recipe.refit(as_questions(data), fetch_folder(run.origin.weights_file), work)
    else:
        outcome = recipe.fit(as_questions(data), work)

    report(0.95, "Saving the model")
    words = _long_text_words(snapshot, data)
    with scratch_folder() as folder:
        outcome.model.save(folder)
        if not (folder / CARD_FILE).exists():
            linear, sampled = (
                _add_linear_part(folder, snapshot, data, words),
                SampledClasses.of(data),
            )
            sampled.save(folder)
            outcome = replace(outcome, held_out=sampled.blend(outcome.held_out, linear.held_out))
        run.weights_file = store_folder(folder, under="weights")
    run.snapshot_file = run.snapshot_file or snapshot.store()
    fits = [_fit(key, frozen, data, outcome, words) for key, frozen in snapshot.taxonomies.items()]

    run.finished_at, run.seconds = timezone.now(), time.monotonic() - started
    run.funds, run.details = len(data), dict(outcome.details)
    run.hardware, run.libraries = machine.hardware(), machine.libraries()
    with transaction.atomic():
        progress.confirm()
        run.save()
        for fit in fits:
            fit.run, fit.texts_digest = run, snapshot.texts_digest
            fit.save()
        if winners := [fit for fit in fits if deserves_to_be_active(fit)]:
            roll_out(fits=winners, by=run.by)
    shutil.rmtree(checkpoints)


def _fit(
    key: str, frozen: FrozenTaxonomy, data: Dataset, outcome: FitResult, words: list[int]
) -> Fit:
    target, held_out = _held_out(key, data, outcome, words)
    languages = np.array(data.texts.languages, dtype=str)
    sizes, in_training = target.sizes(), target.sizes(data.within(Fold.TRAIN))
    fit = Fit(
        taxonomy_id=frozen.id,
        taxonomy_version=frozen.version,
        trained=is_learned(key, outcome.model.classes),
        classes={
            category: {
                "name": frozen.name_of(category),
                "funds": int(sizes[index]),
                "train": int(in_training[index]),
                "augments": sum(augment.label == index for augment in target.augments),
                "invented": sum(a.label == index for a in target.augments if a.name),
                "suggested": bool(held_out and held_out.probabilities[:, index].any()),
            }
            for index, category in enumerate(target.classes)
        },
        languages=covered_languages(languages[target.labelled].tolist()),
        labels_digest=frozen.digest,
    )
    if held_out is not None:
        fit.scores, fit.held_out_file = _scores(held_out), store_held_out(held_out)
    return fit


def _held_out(
    key: str, data: Dataset, outcome: FitResult, words: list[int]
) -> tuple[Target, HeldOut | None]:
    """Return a taxonomy's target and held-out predictions.

    With several classes per fund, the target gains every combination that was predicted.
    """
    target, predicted = data.targets[key], outcome.held_out.get(key)
    if target.multiple and is_learned(key, outcome.held_out):
        funds = dict(zip(target.classes, target.sizes().tolist(), strict=True))
        classes, predicted = combine(key, outcome.held_out, funds, also=target.classes)
        target = with_classes(target, classes)
    if predicted is None:
        return target, None
    languages = np.array(data.texts.languages, dtype=str)
    covered = covered_languages(languages[target.labelled & ~data.within(Fold.TEST)].tolist())
    probabilities = hedge(predicted, data.texts.languages, covered)
    return target, HeldOut.of(replace(data, targets={key: target}), key, probabilities, words)


def _add_linear_part(
    folder: Path, snapshot: Snapshot, data: Dataset, words: list[int]
) -> FitResult:
    """Train a linear model to store beside an encoder.

    It finds evidence in the web process, where torch is not loaded, gives held-out predictions for
    the funds that the encoder trained on, and has a say on classes that were learned from samples.
    """
    outcome = Quick().fit(as_questions(data), Workspace(cache=OUTPUTS_CACHE))
    outcome.model.save(folder)
    for key, frozen in snapshot.taxonomies.items():
        _, held_out = _held_out(key, data, outcome, words)
        if held_out is not None:
            held_out.save(folder / linear_held_out_file(frozen.id))
    return outcome


def store_held_out(held_out: HeldOut) -> str:
    with scratch_folder() as folder:
        held_out.save(folder / HELD_OUT_FILE)
        return store_folder(folder, under="held-out", compress=True)


def _scores(held_out: HeldOut) -> dict[str, Any]:
    scores: dict[str, Any] = {}
    if validation := held_out.within(Fold.VALIDATION):
        scores["validation"] = validation.scores().as_dict()
    if test := held_out.within(Fold.TEST):
        scores["test"] = test.scores().as_dict()
        scores["intervals"] = {name: asdict(value) for name, value in test.intervals().items()}
        scores["calibration_error"] = calibration_error(test.confidence, test.correct)
    return scores


def _long_text_words(snapshot: Snapshot, data: Dataset) -> list[int]:
    read_long = snapshot.documents == snapshot.long_documents
    texts = data.texts if read_long else spooled_texts(snapshot.names, snapshot.long_documents)
    return [len(policy.split()) for policy in texts.policies]
