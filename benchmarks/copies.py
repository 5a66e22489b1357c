"""A very large corpus on PostgreSQL, made by copying the rows of an imported one in SQL.

Importing a million funds takes five files and a quarter of an hour. Each copy has its own ids,
houses, groups and texts, so it is as unrelated to the others as a further import would be.
"""

import psycopg

TABLES = {
    "fund": {
        "id": "id + {fund}",
        "policy_id": "policy_id + {document}",
        "excerpt_id": "excerpt_id + {document}",
        "house": "CASE house WHEN '' THEN '' ELSE 'C{copy}' || house END",
        "group": """regexp_replace("group", '^~?', '\\&c{copy}')""",
    },
    "document": {
        "id": "id + {document}",
        "fund_id": "fund_id + {fund}",
        "text": "text || ' Copy {copy}.'",
        "digest": "md5(digest || '{copy}')",
    },
    "shareclass": {
        "id": "id + {shareclass}",
        "fund_id": "fund_id + {fund}",
        "code": "'C{copy}-' || code",
    },
    "attributevalue": {
        "id": "id + {attributevalue}",
        "share_class_id": "share_class_id + {shareclass}",
    },
    "labelevent": {"id": "id + {labelevent}", "fund_id": "fund_id + {fund}"},
    "label": {
        "id": "id + {label}",
        "fund_id": "fund_id + {fund}",
        "event_id": "event_id + {labelevent}",
    },
    "outcome": {
        "id": "id + {outcome}",
        "share_class_id": "share_class_id + {shareclass}",
        "fund_id": "fund_id + {fund}",
    },
}
"""The corpus's tables, each with the columns that differ in a copy. `{fund}` is what the copy adds
to a fund's id, and likewise for the other tables."""


def multiply(database_url: str, times: int) -> None:
    """Add copies of every fund, until there are `times` as many."""
    with psycopg.connect(database_url, autocommit=True) as database:
        # Triggers and foreign keys would take most of the time, and the copies are consistent.
        database.execute("SET session_replication_role = replica")
        database.execute("SET maintenance_work_mem = '1GB'")
        last_ids = {
            table: _one(database, f"SELECT coalesce(max(id), 0) FROM corpus_{table}")
            for table in TABLES
        }
        for table, changed in TABLES.items():
            found = database.execute(f"SELECT * FROM corpus_{table} LIMIT 0").description or ()
            values = ", ".join(changed.get(each.name, f'"{each.name}"') for each in found)
            for copy in range(1, times):
                offsets = {name: copy * last for name, last in last_ids.items()}
                database.execute(
                    f"INSERT INTO corpus_{table} SELECT {values.format(copy=copy, **offsets)} "
                    f"FROM corpus_{table} WHERE id <= {last_ids[table]}"
                )
            sequence = f"pg_get_serial_sequence('corpus_{table}', 'id')"
            database.execute(f"SELECT setval({sequence}, max(id)) FROM corpus_{table}")
        database.execute("DROP INDEX corpus_search_words_idx")
        database.execute(
            f"INSERT INTO corpus_search SELECT rowid + copy * {last_ids['fund']}, words "
            f"FROM corpus_search, generate_series(1, {times - 1}) AS copy"
        )
        database.execute("CREATE INDEX ON corpus_search USING gin (words)")
        # The triggers were off, so any saved census lacks the copies.
        database.execute("UPDATE corpus_changedfund SET stamp = stamp + 1")
        database.execute("VACUUM ANALYZE")


def _one(database: psycopg.Connection, query: str) -> int:
    [(value,)] = database.execute(query).fetchall()
    return value
