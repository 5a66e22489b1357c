"""The jobs of runs. Each imports scikit-learn only when it runs, so that queueing one is fast."""

from typing import Any

from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import Job, JobQueue
from kiidweb.jobs.progress import Progress
from kiidweb.runs.models import Rollout, Run
from kiidweb.runs.services.runs import request_refresh
from kiidweb.taxonomy.selectors import live_taxonomies


@job("Train", queue=JobQueue.TRAINING, isolated=True)
def train(progress: Progress, *, run_id: int, taxonomy_ids: list[int]) -> dict[str, Any]:
    from kiidweb.runs.services.training import train_run
    from kiidweb.runs.snapshots import Snapshot

    run = Run.objects.get(pk=run_id)
    if run.finished_at is None:
        if run.snapshot_file:
            snapshot = Snapshot.fetch(run.snapshot_file)
        else:
            taxonomies = list(live_taxonomies().filter(pk__in=taxonomy_ids))
            snapshot = Snapshot.take(taxonomies, run.configured_recipe.text_kind)
            run.snapshot_file = snapshot.store()
            run.save(update_fields=["snapshot_file"])
        train_run(run=run, snapshot=snapshot, progress=progress, report=progress)
    return {"run": run.pk}


@job("Learn from new labels", queue=JobQueue.SCORING, isolated=True)
def refresh(progress: Progress, *, taxonomy_ids: list[int] | None = None) -> dict[str, Any]:
    from kiidweb.runs.services.refits import refit_changed

    scoring_jobs = Job.objects.filter(kind="runs.score", state__in=Job.UNFINISHED)
    if scoring_jobs.exists() and not progress.job.foreground:
        # The last refit is not live yet, and another now would only hold it up.
        request_refresh()
        return {"runs": []}
    return {"runs": [run.pk for run in refit_changed(progress, taxonomy_ids)]}


@job("Make suggestions", queue=JobQueue.SCORING)
def score(progress: Progress, *, rollout_id: int, start: int, end: int | None) -> None:
    from kiidweb.runs.services.rollouts import score_chunk

    if rollout := Rollout.objects.filter(pk=rollout_id).first():
        score_chunk(rollout=rollout, start=start, end=end, progress=progress)


@job("Delete old models", queue=JobQueue.BULK)
def prune(progress: Progress) -> None:
    from kiidweb.runs.services.pruning import prune_models

    prune_models()


@job("Estimate the training time", queue=JobQueue.TRAINING, isolated=True)
def estimate(progress: Progress, **proposal: Any) -> dict[str, Any]:
    from kiidweb.runs.services.estimates import estimate_run

    return estimate_run(progress)


@job("Classify a text", queue=JobQueue.INTERACTIVE)
def classify(progress: Progress, *, name: str, policy: str) -> dict[str, Any]:
    from kiidweb.runs.services.posted_texts import classify_posted

    return classify_posted(name=name, policy=policy)
