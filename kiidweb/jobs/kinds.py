"""Each kind of job, with the function that runs it.

A kind is stored in job rows and shown by the API, so it keeps its name when the function moves.
Changing a job's arguments needs a migration of the rows that may still be queued or retried.
"""

HANDLERS = {
    "augments.generate": "kiidweb.augments.tasks.generate",
    "augments.measure": "kiidweb.augments.tasks.measure",
    "augments.trial": "kiidweb.augments.tasks.trial",
    "corpus.census": "kiidweb.corpus.tasks.census",
    "corpus.imports.preview": "kiidweb.transfer.tasks.preview",
    "corpus.imports.apply": "kiidweb.transfer.tasks.apply",
    "corpus.imports.undo": "kiidweb.transfer.tasks.undo",
    "corpus.imports.deal": "kiidweb.corpus.tasks.assign_folds_again",
    "corpus.imports.export": "kiidweb.transfer.tasks.export",
    "documents.reread": "kiidweb.documents.tasks.reread",
    "documents.choose": "kiidweb.documents.tasks.choose",
    "drafts.apply": "kiidweb.drafts.tasks.apply",
    "releases.create": "kiidweb.releases.tasks.create",
    "releases.dry_run": "kiidweb.releases.tasks.dry_run",
    "releases.feed": "kiidweb.releases.tasks.feed",
    "releases.webhook": "kiidweb.releases.tasks.webhook",
    "review.check_batches": "kiidweb.batches.tasks.check_batches",
    "review.rebuild": "kiidweb.desk.tasks.rebuild",
    "runs.definitions.suggest": "kiidweb.runs.definitions.tasks.suggest",
    "runs.train": "kiidweb.runs.tasks.train",
    "runs.refresh": "kiidweb.runs.tasks.refresh",
    "runs.score": "kiidweb.runs.tasks.score",
    "runs.prune": "kiidweb.runs.tasks.prune",
    "runs.estimate": "kiidweb.runs.tasks.estimate",
    "runs.classify": "kiidweb.runs.tasks.classify",
    "transfer.watch": "kiidweb.transfer.tasks.watch",
    "sources.ask": "kiidweb.sources.tasks.ask",
    "terms.rank": "kiidweb.terms.tasks.rank",
    "terms.learn": "kiidweb.terms.tasks.learn",
    "terms.index": "kiidweb.terms.tasks.index",
    "terms.train": "kiidweb.terms.tasks.train",
    "terms.measure": "kiidweb.terms.tasks.measure",
}

PERIODIC_CHECKS = {
    "bulk": [
        "kiidweb.transfer.watching.look",
        "kiidweb.drafts.tasks.queue_due_drafts",
        "kiidweb.corpus.tasks.queue_census",
    ]
}
"""For each queue, the functions that its worker calls periodically to start automatic work."""

PRELOADED = ("kiidweb.jobs.broker", "kiidweb.runs.services.refits", "classifier.recipes.registry")
"""Modules to import before isolated jobs fork. None may import torch or open a connection."""
