from django.db import connection

from kiidweb.core import bulk, turns
from kiidweb.jobs.models import Worker


def test_bulk_writes_shrink_and_pause_only_while_people_are_saving(db, client, monkeypatch):
    pauses = []
    monkeypatch.setattr(turns.time, "sleep", pauses.append)
    monkeypatch.setattr(turns, "LONGEST_RUN", 600)
    monkeypatch.setattr(bulk, "SHORT_TURN", 0)

    def write(names):
        rows = ((str(name), "bulk", "2030-01-01 00:00:00") for name in names)
        bulk.insert_rows(Worker, ("name", "queue", "seen_at"), rows)

    turns.SIGN_OF_SAVES.unlink(missing_ok=True)
    write(range(1000))
    assert not pauses
    monkeypatch.setattr(turns, "SAVES_FOLLOW_WITHIN", 600)
    client.post("/sign-out/")
    write(range(1000, 2000))
    assert len(pauses) == (10 if connection.vendor == "sqlite" else 0)
    assert Worker.objects.count() == 2000
