"""On PostgreSQL, writers of one fund take turns, and an edit of the methodology waits for them all.

Otherwise a label could be stored with outcomes from rules that have just been replaced. Take
these locks before any other. SQLite has one writer at a time, and needs none.
"""

from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from kiidweb.core.compiled import Parameter, compiled_once
from kiidweb.corpus.models import Fund

METHODOLOGY_LOCK = 1
"""The number of an advisory lock, which a transaction holds until it ends."""


def lock_funds(fund_ids: Collection[int]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock_shared(%s)", [METHODOLOGY_LOCK])
        _lock_rows(fund_ids)


def lock_everything() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [METHODOLOGY_LOCK])


@compiled_once
def _lock_rows(fund_ids: Parameter) -> QuerySet[Any]:
    funds = Fund.every.filter(pk__in=fund_ids).select_for_update(no_key=True)
    return funds.order_by("pk").values_list("pk")
