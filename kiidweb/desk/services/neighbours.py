"""Keeping the index of similar funds."""

import json
from hashlib import sha256

import numpy as np

from classifier.similar import TextIndex
from kiidweb.core.storage import delete_folder, scratch_folder, store_folder
from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.training_sets import spooled_texts, text_of
from kiidweb.desk.selectors.neighbours import load_index
from kiidweb.review.models import ReviewSettings


def refresh_index() -> TextIndex | None:
    """The index of the live funds, built again only if a name or a text has changed."""
    funds = list(Fund.objects.order_by("pk").values_list("pk", "name", text_of("policy")))
    stored_index, digest = ReviewSettings.current(), sha256(json.dumps(funds).encode()).hexdigest()
    if digest == stored_index.index_digest:
        return load_index(stored_index.index_file) if funds else None
    index, stored = None, ""
    if funds:
        ids, names, documents = zip(*funds, strict=True)
        index = TextIndex.of(np.array(ids, dtype=np.int64), spooled_texts(names, documents))
        with scratch_folder() as folder:
            index.save(folder)
            stored = store_folder(folder, under="similar")
    ReviewSettings.change(index_file=stored, index_digest=digest)
    delete_folder(stored_index.index_file)
    return index
