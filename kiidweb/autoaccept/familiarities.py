"""The words of the texts that each model was trained on, by which an unfamiliar text is known.

Finding them means reading the run's snapshot, so they are kept as files for every process to share.
"""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePosixPath

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from classifier.familiarity import Familiarity
from kiidweb.core.bulk import among
from kiidweb.core.storage import stored_files
from kiidweb.corpus.models import Document
from kiidweb.runs.models import Fit
from kiidweb.runs.selectors.fits import active_fits
from kiidweb.runs.snapshots import Snapshot

FOLDER = "familiarity"
FORMAT = 1
"""Raise it when `Familiarity` changes. Files of another format are ignored, and then deleted."""
SAMPLED_TEXTS = 4000
LARGE_RUN = 20_000
"""With fewer funds, a refit is so quick that writing the files ahead would delay it noticeably."""


def familiarity_of(fit: Fit) -> Familiarity:
    """Return the familiarity of the texts that the fit was trained on, ignoring later labels."""
    return _familiarity(fit.run.snapshot_file, fit.taxonomy_id)


def refresh_familiarities() -> None:
    """Delete the files of models that were replaced, and write those of large active ones."""
    fits = [fit for fit in active_fits().values() if fit.trained]
    needed = {_name(fit.run.snapshot_file, fit.taxonomy_id) for fit in fits}
    for name in set(stored_files(FOLDER)) - needed:
        default_storage.delete(name)
    for fit in fits:
        if fit.run.funds >= LARGE_RUN:
            familiarity_of(fit)


@lru_cache(maxsize=16)
def _familiarity(snapshot_file: str, taxonomy_id: int) -> Familiarity:
    name = _name(snapshot_file, taxonomy_id)
    with suppress(FileNotFoundError), default_storage.open(name) as file:
        stored = json.load(file)
        return Familiarity(frozenset(stored["words"]), stored["least_known"])
    found = _of_labelled_texts(Snapshot.fetch(snapshot_file), taxonomy_id)
    content = json.dumps({"words": sorted(found.words), "least_known": found.least_known})
    default_storage.save(name, ContentFile(content.encode()))
    return found


def _of_labelled_texts(snapshot: Snapshot, taxonomy_id: int) -> Familiarity:
    [labels] = (each.labels for each in snapshot.taxonomies.values() if each.id == taxonomy_id)
    rows = [row for row, label in enumerate(labels) if label]
    groups = {
        snapshot.long_documents[row]: snapshot.groups[row]
        for row in rows[:: 1 + len(rows) // SAMPLED_TEXTS]
    }
    texts = dict(Document.objects.filter(pk__in=among(groups)).values_list("pk", "text"))
    return Familiarity.of(list(texts.values()), [groups[pk] for pk in texts])


def _name(snapshot_file: str, taxonomy_id: int) -> str:
    return f"{FOLDER}/{PurePosixPath(snapshot_file).stem}.{taxonomy_id}.{FORMAT}.json"
