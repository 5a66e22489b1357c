"""Whether a share class is live, closed, or merged into a successor."""

import re
from functools import lru_cache
from typing import NamedTuple

LIVE, CLOSED, MERGED = "live", "closed", "merged"
_SENTENCE = re.compile(r"(\w+)(?: on (\d{4}-\d\d-\d\d))?(?: into (.+))?", re.DOTALL)


class Lifecycle(NamedTuple):
    """A share class's status, closing date and successor, named as in the export.

    They are set, compared and undone together, so they are stored as one sentence, such as "merged
    on 2030-03-31 into LU0000000017".
    """

    status: str = LIVE
    closed_on: str = ""
    """As YYYY-MM-DD. A sheet may close a share class without giving the date."""
    successor: str = ""
    """The successor's ISIN, or its id if it has no ISIN."""

    def __str__(self) -> str:
        date = f" on {self.closed_on}" if self.closed_on else ""
        successor = f" into {self.successor}" if self.successor else ""
        return f"{self.status}{date}{successor}"

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(sentence: str) -> "Lifecycle":
        parts = _SENTENCE.fullmatch(sentence)
        assert parts, sentence
        return Lifecycle(*parts.groups(""))
