"""Where a finished job's result can be seen."""

from django.urls import reverse

from kiidweb.jobs.models import Job

# By kind: the link's words, its route, and the job's argument that the route takes.
PAGES = {
    "augments.generate": ("See the samples", "augments:batch", "batch_id"),
    "augments.measure": ("See the diagnostics", "augments:diagnostics", "batch_id"),
    "augments.trial": ("See the trial", "augments:trial", "batch_id"),
    "corpus.imports.preview": ("See the preview", "transfer:import", "import_id"),
    "corpus.imports.apply": ("See what was imported", "transfer:import", "import_id"),
    "corpus.imports.undo": ("See the import", "transfer:import", "import_id"),
    "corpus.imports.export": ("Download", "transfer:download", "job_id"),
    "documents.reread": ("See the mends", "documents:rereading", "job_id"),
    "documents.choose": ("See the documents", "documents:documents", ""),
    "releases.create": ("See the releases", "releases:list", ""),
    "releases.webhook": ("See the log", "releases:webhooks", ""),
    "review.rebuild": ("See the queues", "review:queues", ""),
    "runs.train": ("See the run", "dashboards:run", "run_id"),
    "runs.refresh": ("See the scores", "dashboards:overview", ""),
    "runs.score": ("See the suggestions", "funds:funds", ""),
    "sources.ask": ("See the source", "sources:source", "source_id"),
    "terms.train": ("See the model", "terms:model", ""),
    "terms.measure": ("See the scores", "terms:model", ""),
}


def result_link(job: Job) -> tuple[str, str] | None:
    """The words and address of a link, for a job that is done and has a page."""
    if job.state != Job.State.DONE or job.kind not in PAGES:
        return None
    words, route, argument = PAGES[job.kind]
    arguments = {**job.arguments, "job_id": job.pk}
    return words, reverse(route, args=[arguments[argument]] if argument else [])
