"""The census gives what the database would, after any kind of change, in any process."""

from collections import Counter

import pytest
from django.db import transaction

from kiidweb.core.storage import stored_files
from kiidweb.corpus import tasks
from kiidweb.corpus.census import current
from kiidweb.corpus.census.current import Census
from kiidweb.corpus.models import ChangedFund, Fund
from kiidweb.corpus.selectors.labels import ground_truth
from kiidweb.corpus.services import census as saving
from kiidweb.corpus.services.funds import set_archived
from kiidweb.corpus.services.undo import undo_labels
from kiidweb.jobs.models import Job
from kiidweb.taxonomy import edits
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.builders import add_funds, edit, run_jobs, set_label


@pytest.fixture
def twenty(db):
    """Ten are Equity, six are Bond, and four have no label."""
    classes = ["Equity"] * 10 + ["Bond"] * 6 + [""] * 4
    funds = add_funds([{"policy": f"Policy {n}.", "asset": c} for n, c in enumerate(classes)])
    assert counted() == {"equity": 10, "bond": 6, "open": 4}
    return funds


def counted():
    asset = get_taxonomy("asset")
    return Counter(ground_truth(asset).values()) + Counter(open=Census().open_in(asset).sum())


def as_a_new_process():
    current._kept.clear()


def test_it_follows_saves_undos_archiving_edits_and_new_funds(twenty):
    changeset = set_label(twenty[-1], "asset", "Bond")
    assert counted() == {"equity": 10, "bond": 7, "open": 3}
    undo_labels(changeset=changeset, by=None)
    set_archived(fund=twenty[0], archived=True)
    assert counted() == {"equity": 9, "bond": 6, "open": 4}
    add_funds([{"policy": "Another policy.", "asset": "Bond"}])
    assert counted() == {"equity": 9, "bond": 7, "open": 4}
    edit("asset", edits.Drop(("Bond",)))
    assert counted() == {"equity": 9, "open": 11}


def test_it_forgets_what_it_saw_of_a_transaction_that_was_rolled_back(twenty):
    with transaction.atomic():
        Fund.every.filter(pk=twenty[-1].pk).delete()
        assert counted()["open"] == 3
        transaction.set_rollback(True)
    assert counted()["open"] == 4


def test_a_new_process_adds_the_later_changes_to_the_saved_census(twenty):
    saving.save_census()
    assert ChangedFund.objects.count() == 1
    set_label(twenty[0], "asset", "Bond")
    as_a_new_process()
    assert counted() == {"equity": 9, "bond": 7, "open": 4}


def test_a_change_that_is_made_while_the_census_is_saved_is_kept(twenty, monkeypatch):
    def save_then_label(generation, source, column, save=saving.files.save_column):
        save(generation, source, column)
        if source.name.startswith("outcomes"):
            set_label(twenty[-1], "asset", "Equity")

    monkeypatch.setattr(saving.files, "save_column", save_then_label)
    saving.save_census()
    as_a_new_process()
    assert counted() == {"equity": 11, "bond": 6, "open": 3}


def test_a_worker_saves_a_large_census_once_and_again_if_its_files_are_lost(twenty, monkeypatch):
    monkeypatch.setattr(saving, "WORTH_SAVING", 10)
    Job.objects.all().delete()
    for _ in range(2):
        tasks.queue_census()
        run_jobs()
    assert Job.objects.count() == 1

    saving.files.delete_all_but(0)
    as_a_new_process()
    assert counted() == {"equity": 10, "bond": 6, "open": 4}
    tasks.queue_census()
    run_jobs()
    assert any(stored_files("census"))
