"""The classes of a release from which an accuracy sample is drawn."""

import json
import random
from collections import Counter
from functools import cache

from django.db.models import TextField
from django.db.models.functions import Cast

from kiidweb.core.bulk import BATCH
from kiidweb.core.lifecycle import LIVE
from kiidweb.corpus.models import Release
from kiidweb.corpus.selectors.releases import rows_until

Classes = frozenset[tuple[str, str]]
"""Pairs of a taxonomy's id and a class's key."""


class Population:
    """Each class that a live fund was delivered with, under the first share class that had it."""

    def __init__(self, release: Release) -> None:
        self._classes: dict[str, Classes] = {}
        of_fund: dict[int, Classes] = {}
        for code, (fund, classes) in _delivered(release).items():
            earlier = of_fund.get(fund)
            if new := classes - earlier if earlier else classes:
                self._classes[code], of_fund[fund] = new, earlier | new if earlier else new
        self.size = sum(map(len, self._classes.values()))

    def draw(self, size: int) -> list[tuple[str, str]]:
        """Return the share class's id and the taxonomy's id of random classes, in random order."""
        counts = [len(classes) for classes in self._classes.values()]
        codes = random.sample(list(self._classes), min(size, self.size), counts=counts)
        drawn = [
            (code, taxonomy_id)
            for code, times in Counter(codes).items()
            for taxonomy_id, _ in random.sample(list(self._classes[code]), times)
        ]
        random.shuffle(drawn)
        return drawn


def _delivered(release: Release) -> dict[str, tuple[int, Classes]]:
    """Return each share class's fund and the classes that count, in the order of the file.

    A release has few distinct sets of classes, so each set is parsed and kept only once.
    """

    @cache
    def counting(answers: str, ruled: str, lifecycle: str) -> Classes:
        pairs = json.loads(answers).items() if lifecycle == LIVE else ()
        return frozenset((pk, key) for pk, key in pairs if pk not in json.loads(ruled))

    as_text = (Cast(field, TextField()) for field in ("answers", "ruled"))
    history = rows_until(release).values_list("removed", "code", "fund", *as_text, "lifecycle")
    rows: dict[str, tuple[int, Classes]] = {}
    for removed, code, fund, *cells in history.iterator(BATCH):
        if removed:
            del rows[code]
        else:
            rows[code] = fund, counting(*cells)
    return rows
