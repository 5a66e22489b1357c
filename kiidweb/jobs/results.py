"""Where a finished job's result can be seen."""

from django.urls import resolve, reverse

from kiidweb.accounts.access import declared_access
from kiidweb.accounts.models import User
from kiidweb.jobs.models import Job

# For each kind of job: the link's text, its route, and the job's argument that the route takes.
PAGES = {
    "augments.generate": ("See the samples", "augments:batch", "batch_id"),
    "augments.measure": ("See the diagnostics", "augments:diagnostics", "batch_id"),
    "augments.trial": ("See whether it helped", "augments:trial", "batch_id"),
    "corpus.imports.preview": ("See the preview", "transfer:import", "import_id"),
    "corpus.imports.apply": ("See what was imported", "transfer:import", "import_id"),
    "corpus.imports.undo": ("See the import", "transfer:import", "import_id"),
    "corpus.imports.export": ("Download", "transfer:download", "job_id"),
    "documents.reread": ("See the corrections", "documents:rereading", "job_id"),
    "documents.choose": ("See the documents", "documents:documents", ""),
    "releases.create": ("See the releases", "releases:list", ""),
    "releases.dry_run": ("Download", "releases:findings_download", "job_id"),
    "releases.webhook": ("See the log", "releases:webhooks", ""),
    "review.rebuild": ("See the queues", "desk:queues", ""),
    "runs.train": ("See the run", "dashboards:run", "run_id"),
    "runs.refresh": ("See the scores", "dashboards:overview", ""),
    "runs.score": ("See the suggestions", "funds:funds", ""),
    "sources.ask": ("See the source", "sources:source", "source_id"),
    "terms.train": ("See the model", "terms:model", ""),
    "terms.measure": ("See the scores", "terms:model", ""),
}


def result_link(job: Job, user: User) -> tuple[str, str] | None:
    """Return the text and URL of a link to a finished job's result, if this user may see it."""
    if job.state != Job.State.DONE or job.kind not in PAGES:
        return None
    words, route, argument = PAGES[job.kind]
    arguments = {**job.arguments, "job_id": job.pk}
    url = reverse(route, args=[arguments[argument]] if argument else [])
    access = declared_access(resolve(url).func, "GET")
    return (words, url) if access and access.to_read and user.can(access.to_read) else None
