"""Pausing bulk work while people are saving, because SQLite has one writer at a time."""

import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse

SIGN_OF_SAVES = settings.DATA_DIR / "last-save"
SAVES_FOLLOW_WITHIN = 3
PAUSE = 0.03
"""Seconds to pause. For its first 100 ms, a waiting writer retries at least every 25 ms."""
LONGEST_RUN = 0.5


def note_saves(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware that records the time of each POST, so that workers know people are saving.

    It touches a file, because the database may be locked by the very worker that should pause.
    """

    def respond(request: HttpRequest) -> HttpResponse:
        if request.method == "POST" and connection.vendor == "sqlite":
            with suppress(OSError):
                SIGN_OF_SAVES.touch()
        return get_response(request)

    return respond


def can_give_way() -> bool:
    """Return whether a pause would free the write lock: on SQLite, outside a transaction."""
    return connection.vendor == "sqlite" and connection.get_autocommit()


def people_are_saving() -> bool:
    try:
        return time.time() - SIGN_OF_SAVES.stat().st_mtime < SAVES_FOLLOW_WITHIN
    except FileNotFoundError:
        return False


class Pauses:
    """Pauses between bulk writes on SQLite.

    While people are saving there is a pause after every write. Otherwise there is an occasional
    one, so that other jobs can write.
    """

    def __init__(self) -> None:
        self.last, self.changes = time.monotonic(), self._changes()

    def take(self) -> None:
        if not can_give_way() or self._changes() == self.changes:
            return
        if people_are_saving() or time.monotonic() - self.last > LONGEST_RUN:
            time.sleep(PAUSE)
            self.last, self.changes = time.monotonic(), self._changes()

    @staticmethod
    def _changes() -> int:
        """Return how many rows this connection has written. Work that only reads needs no pause."""
        return getattr(connection.connection, "total_changes", 0)
