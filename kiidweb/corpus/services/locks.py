"""On PostgreSQL, writers of one fund take turns, and an edit of the methodology waits for them all.

Otherwise a label could be stored with outcomes from rules that have just been replaced. Take
these locks before any other. SQLite has one writer at a time, and needs none.
"""

from collections.abc import Collection

from django.db import connection

METHODOLOGY_LOCK = 1
"""The number of an advisory lock, which a transaction holds until it ends."""
LOCK_FUNDS = """
    SELECT pg_advisory_xact_lock_shared(%s);
    SELECT FROM corpus_fund WHERE id = ANY(%s::bigint[]) ORDER BY id FOR NO KEY UPDATE
"""


def lock_funds(fund_ids: Collection[int]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(LOCK_FUNDS, [METHODOLOGY_LOCK, list(fund_ids)])


def lock_everything() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [METHODOLOGY_LOCK])
