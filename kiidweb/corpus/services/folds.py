"""Keeping the live funds' groups and folds up to date."""

from collections.abc import Callable

from django.db import transaction

from classifier.folds import assign_folds
from kiidweb.corpus.models import Fund
from kiidweb.corpus.signals import funds_changed
from kiidweb.jobs.execution import run_here
from kiidweb.jobs.models import Job
from kiidweb.jobs.services import dispatch, new_job

REASSIGN_JOB = "corpus.imports.deal"
ONE_WRITER = "imports"
"""Jobs with this key take turns: each compares with the corpus that the last one left."""


def request_reassignment() -> None:
    """Queue a job that reassigns the folds. It never runs at the same time as an import."""
    job = new_job(REASSIGN_JOB, {}, key=ONE_WRITER)
    job.save()
    transaction.on_commit(lambda: dispatch(job))


def finish_reassignment() -> None:
    """Run any queued reassignment now, because a command may have no worker."""
    for job in Job.objects.filter(kind=REASSIGN_JOB, state__in=Job.UNFINISHED):
        run_here(job)


def reassign_folds(confirm: Callable[[], None]) -> None:
    """Reassign the folds after a fund has changed house or come back. A group keeps its fold."""
    from kiidweb.corpus.census.current import Census  # These load NumPy.
    from kiidweb.corpus.selectors.folds import funds_to_assign, labelled_funds

    census = Census()
    members = funds_to_assign(census.live, labelled_funds(census))
    assigned = assign_folds(list(members.values()))
    moved = [
        Fund(pk=pk, group=group, fold=str(fold))
        for (pk, member), (group, fold) in zip(members.items(), assigned, strict=True)
        if (group, fold) != (member.group, member.fold)
    ]
    if moved:
        with transaction.atomic():
            confirm()
            Fund.every.bulk_update(moved, ["group", "fold"], batch_size=500)
            transaction.on_commit(lambda: funds_changed.send(Fund), robust=True)
