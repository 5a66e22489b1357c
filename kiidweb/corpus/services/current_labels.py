"""The one statement that writes the current labels."""

from django.db import connection

from kiidweb.corpus.models import Changeset

PUBLISH = """
    INSERT INTO corpus_label
        (fund_id, taxonomy_id, category, source, revision, changeset_id, event_id)
    SELECT fund_id, taxonomy_id, category, source, revision, changeset_id, COALESCE(restores_id, id)
    FROM corpus_labelevent WHERE changeset_id = %s ORDER BY fund_id, taxonomy_id
    ON CONFLICT (fund_id, taxonomy_id) DO UPDATE
    SET category = excluded.category, source = excluded.source, revision = excluded.revision,
        changeset_id = excluded.changeset_id, event_id = excluded.event_id
"""


def make_current(changeset: Changeset) -> int:
    """Make a changeset's events the current labels, and return their number."""
    with connection.cursor() as cursor:
        cursor.execute(PUBLISH, [changeset.pk])
        return int(cursor.rowcount)
