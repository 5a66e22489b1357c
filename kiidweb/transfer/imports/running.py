"""The one way in which an import is applied, whoever asks for it."""

from collections.abc import Callable, Iterable
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from kiidweb.corpus.actions import Action
from kiidweb.corpus.models import Cause
from kiidweb.corpus.services.methodology import load_file
from kiidweb.jobs.progress import Progress
from kiidweb.taxonomy import rulesfile
from kiidweb.taxonomy.selectors import find_taxonomy
from kiidweb.transfer.imports.application import apply_files
from kiidweb.transfer.imports.recording import Recorder, recording
from kiidweb.transfer.imports.uploads import release_upload
from kiidweb.transfer.models import Import
from kiidweb.transfer.signals import import_applied

DEMO = Path(__file__).parent.parent / "demo"

Step = Callable[[Recorder], None]
"""A function that changes a few funds in one transaction, and tells the recorder which."""


def run_import(
    batch: Import, *, progress: Progress | None = None, steps: Iterable[Step] = ()
) -> None:
    """Apply an import so that it can be undone, and announce it.

    An upload is applied in a job, with its `progress`. The documents queue and rereading give
    their changes as `steps`. If the steps change nothing, no import is kept.
    """
    if batch.kind != Import.Kind.FILES:
        _take_steps(batch, steps)
    elif batch.state == Import.State.DRAFT:  # Otherwise the job crashed after it had published.
        assert progress
        apply_files(batch, progress)
    if batch.state != Import.State.APPLIED:
        return
    # Loading rules would replace those of a taxonomy that the user has under the same name.
    if batch.is_demo and len(batch.new_taxonomies) == len(batch.new_classes):
        _load_the_demos_rules(batch)
    release_upload(batch)
    transaction.on_commit(lambda: import_applied.send(Import, batch=batch, progress=progress))


@transaction.atomic
def _load_the_demos_rules(batch: Import) -> None:
    """Load the demo's rules. Any taxonomy that they add counts as the import's, for its undo."""
    entries = rulesfile.read((DEMO / "rules.yaml").read_bytes())
    found = ((entry, find_taxonomy(entry.name)) for entry in entries)
    own = [entry for entry, known in found if not known or known.pk in batch.new_taxonomies]
    for version in load_file(content=rulesfile.write(own).encode(), in_use={}, by=batch.by):
        if version.taxonomy_id not in batch.new_taxonomies:
            batch.new_taxonomies.append(version.taxonomy_id)
            batch.new_classes[str(version.taxonomy_id)] = []
    batch.save(update_fields=["new_taxonomies", "new_classes"])


def _take_steps(batch: Import, steps: Iterable[Step]) -> None:
    """Commit each step with its edits, so that even an interrupted run can be undone."""
    counts = ("created", "updated", "unchanged", "rejected", "conflicts", "new_funds")
    batch.counts = dict.fromkeys(counts, 0)
    batch.save()
    for step in steps:
        with recording(batch, Action(Cause.IMPORT, batch.by, f"{batch}.")) as recorder:
            step(recorder)
            if recorder.stored_funds or recorder.new_funds:
                batch.counts["updated"] += len(recorder.stored_funds)
                batch.counts["created"] += len(recorder.new_funds)
                batch.counts["new_funds"] = batch.counts["created"]
                batch.state, batch.applied_at = Import.State.APPLIED, timezone.now()
                batch.save(update_fields=["counts", "state", "applied_at"])
    if batch.state != Import.State.APPLIED:
        batch.delete()
