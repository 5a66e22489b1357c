from typing import Any

from kiidweb.jobs.handlers import job
from kiidweb.jobs.models import Job, Queue
from kiidweb.jobs.progress import Progress
from kiidweb.runs import estimating, posted_texts, pruning, refreshing, scoring
from kiidweb.runs.models import Rollout, Run
from kiidweb.runs.services import request_refresh
from kiidweb.runs.snapshots import Snapshot
from kiidweb.runs.training import train_run
from kiidweb.taxonomy.selectors import live_taxonomies


@job("Train", queue=Queue.TRAINING, isolated=True)
def train(progress: Progress, *, run_id: int, taxonomy_ids: list[int]) -> dict[str, Any]:
    run = Run.objects.get(pk=run_id)
    if run.finished_at is None:
        if not run.snapshot_file:
            taxonomies = list(live_taxonomies().filter(pk__in=taxonomy_ids))
            run.snapshot_file = Snapshot.take(taxonomies, run.configured_recipe.text_kind).store()
            run.save(update_fields=["snapshot_file"])
        snapshot = Snapshot.fetch(run.snapshot_file)
        train_run(run=run, snapshot=snapshot, progress=progress, report=progress)
    return {"run": run.pk}


@job("Learn from new labels", queue=Queue.SCORING, isolated=True)
def refresh(progress: Progress) -> dict[str, Any]:
    scoring_jobs = Job.objects.filter(kind="runs.score", state__in=Job.UNFINISHED)
    if scoring_jobs.exists() and not progress.job.foreground:
        # The last refit is not live yet, and another now would only hold it up.
        request_refresh()
        return {"runs": []}
    return {"runs": [run.pk for run in refreshing.refresh(progress)]}


@job("Make suggestions", queue=Queue.SCORING)
def score(progress: Progress, *, rollout_id: int, start: int, end: int | None) -> None:
    if rollout := Rollout.objects.filter(pk=rollout_id).first():
        scoring.score_chunk(rollout=rollout, start=start, end=end, progress=progress)


@job("Prune old models", queue=Queue.BULK)
def prune(progress: Progress) -> None:
    pruning.prune()


@job("Time a trial", queue=Queue.TRAINING, isolated=True)
def estimate(progress: Progress, **proposal: Any) -> dict[str, Any]:
    return estimating.estimate(progress)


@job("Classify a text", queue=Queue.INTERACTIVE)
def classify(progress: Progress, *, name: str, policy: str) -> dict[str, Any]:
    return posted_texts.classify_posted(name=name, policy=policy)
