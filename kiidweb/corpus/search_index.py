"""The full-text index of each fund's name, house and current texts.

Triggers keep it current, so that bulk writes and restores need not know of it. They would stop a
migration from rebuilding their tables, so the index is dropped before one and made again after.
"""

from functools import reduce
from typing import Any

from django.db import connections, transaction

TABLE = "corpus_search"
_LOWER_CASE = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ß": "ss"}
TYPED_AS = _LOWER_CASE | {c.upper(): typed for c, typed in _LOWER_CASE.items() if c != "ß"}
"""How people type the letters that Unicode does not split into a plain letter and an accent."""

_FUNDS = """
    FROM corpus_fund f
    LEFT JOIN corpus_document p ON p.id = f.policy_id
    LEFT JOIN corpus_document e ON e.id = f.excerpt_id
    WHERE (p.id IS NOT NULL OR e.id IS NOT NULL)"""
_TEXT = "f.name || ' ' || f.house || ' ' || coalesce(p.text, '') || ' ' || coalesce(e.text, '')"
_WORDS = reduce(lambda text, c: f"replace({text}, '{c}', '{TYPED_AS[c]}')", TYPED_AS, _TEXT)
_INDEXED = "name, house, policy_id, excerpt_id"
# A restore may write a fund before its documents.
_OF_NEW_DOCUMENT = "f.id = new.fund_id AND new.id IN (f.policy_id, f.excerpt_id)"
_HAS_TEXT = "coalesce(new.policy_id, new.excerpt_id) IS NOT NULL"

_SQLITE_INDEX = f"INSERT OR REPLACE INTO {TABLE} (rowid, words) SELECT f.id, {_WORDS} {_FUNDS}"
_SQLITE_TRIGGERS = {
    "added": f"INSERT ON corpus_fund WHEN {_HAS_TEXT} BEGIN {_SQLITE_INDEX} AND f.id = new.id",
    "changed": f"UPDATE OF {_INDEXED} ON corpus_fund BEGIN {_SQLITE_INDEX} AND f.id = new.id",
    "deleted": f"DELETE ON corpus_fund BEGIN DELETE FROM {TABLE} WHERE rowid = old.id",
    "document": f"INSERT ON corpus_document BEGIN {_SQLITE_INDEX} AND {_OF_NEW_DOCUMENT}",
}

ACCENTS = "[\u0300-\u036f]"
"""The combining marks that decomposing a text leaves. SQLite's tokenizer drops them by itself."""
_UNACCENTED = f"regexp_replace(normalize(left({_WORDS}, 200000), NFD), '{ACCENTS}', '', 'g')"
# Its own parser would keep "long-term" and "and/or" whole, and SQLite's does not.
_POSTGRESQL_INDEX = f"""
    INSERT INTO {TABLE}
    SELECT f.id, to_tsvector('simple', regexp_replace({_UNACCENTED}, '\\W+', ' ', 'g'))
    {_FUNDS} AND {{}} ON CONFLICT (rowid) DO UPDATE SET words = excluded.words"""

_CREATE = {
    "sqlite": [
        f"CREATE VIRTUAL TABLE {TABLE} USING fts5(words, tokenize='unicode61', columnsize=0)",
        *(
            f"CREATE TRIGGER {TABLE}_{name} AFTER {trigger}; END"
            for name, trigger in _SQLITE_TRIGGERS.items()
        ),
        _SQLITE_INDEX,
    ],
    "postgresql": [
        f"CREATE TABLE {TABLE} (rowid bigint PRIMARY KEY, words tsvector NOT NULL)",
        f"CREATE INDEX ON {TABLE} USING gin (words)",
        f"""CREATE OR REPLACE FUNCTION {TABLE}_follow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP = 'DELETE' THEN DELETE FROM {TABLE} WHERE rowid = old.id;
            ELSIF TG_TABLE_NAME = 'corpus_fund' THEN {_POSTGRESQL_INDEX.format("f.id = new.id")};
            ELSE {_POSTGRESQL_INDEX.format(_OF_NEW_DOCUMENT)};
            END IF; RETURN NULL; END $$""",
        f"""CREATE OR REPLACE TRIGGER {TABLE} AFTER INSERT OR DELETE OR UPDATE OF {_INDEXED}
            ON corpus_fund FOR EACH ROW EXECUTE FUNCTION {TABLE}_follow()""",
        f"""CREATE OR REPLACE TRIGGER {TABLE} AFTER INSERT
            ON corpus_document FOR EACH ROW EXECUTE FUNCTION {TABLE}_follow()""",
        _POSTGRESQL_INDEX.format("true"),
    ],
}
_DROP_TRIGGERS = {
    "sqlite": [f"DROP TRIGGER IF EXISTS {TABLE}_{name}" for name in _SQLITE_TRIGGERS],
    "postgresql": [f"DROP FUNCTION IF EXISTS {TABLE}_follow CASCADE"],
}


def create(*, using: str, **_: Any) -> None:
    tables = connections[using].introspection.table_names()
    if TABLE not in tables and "corpus_document" in tables:
        _execute(using, _CREATE[connections[using].vendor])


def drop(*, using: str, plan: list[Any], **_: Any) -> None:
    if plan:
        triggers = _DROP_TRIGGERS[connections[using].vendor]
        _execute(using, [*triggers, f"DROP TABLE IF EXISTS {TABLE}"])


def _execute(using: str, statements: list[str]) -> None:
    with transaction.atomic(using), connections[using].cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
