import pytest

from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import UNSTATED, Changeset, LabelEvent, Source
from kiidweb.corpus.selectors.labels import answered, ground_truth
from kiidweb.corpus.services.labels import (
    Decision,
    publish_labels,
    record_labels,
    stage_labels,
    undo_labels,
)
from tests.builders import add_funds, add_taxonomy, label_of, set_label


@pytest.fixture
def asset(db):
    return add_taxonomy("asset", "Equity", "Bond", "Cash")


@pytest.fixture
def two(asset):
    return add_funds([{"policy": "One."}, {"policy": "Two."}])


def staged(*decisions, kind=Changeset.Kind.IMPORT):
    changeset = Changeset.objects.create(kind=kind)
    stage_labels(changeset=changeset, decisions=decisions)
    return changeset


def test_every_change_appends_an_event(two, user):
    set_label(two[0], "asset", "Equity", by=user("analyst"))
    undo_labels(changeset=set_label(two[0], "asset", "Bond"), by=user("expert"))
    history = LabelEvent.objects.order_by("revision")
    assert list(history.values_list("previous", "category", "changeset__by__username")) == [
        ("", "equity", "analyst"),
        ("equity", "bond", None),
        ("bond", "equity", "expert"),
    ]


def test_one_stale_decision_refuses_the_whole_save(two, asset):
    set_label(two[1], "asset", "Bond")
    with pytest.raises(Stale):
        record_labels(decisions=[Decision(f.pk, asset.pk, "equity", 0) for f in two], by=None)
    assert [label_of(fund, "asset") for fund in two] == [None, "Bond"]


def test_a_class_that_is_not_in_the_taxonomy_is_refused(two):
    with pytest.raises(Refused):
        set_label(two[0], "asset", "Gold")


def test_staged_labels_are_unseen_and_give_way_to_a_save_made_meanwhile(two, asset):
    changeset = staged(*(Decision(f.pk, asset.pk, "equity", 0, Source.IMPORT) for f in two))
    assert not LabelEvent.objects.exists()
    set_label(two[1], "asset", "Bond")
    assert publish_labels(changeset=changeset) == 1
    assert [label_of(fund, "asset") for fund in two] == ["Equity", "Bond"]
    assert LabelEvent.objects.count() == 2


@pytest.mark.parametrize("source", [Source.IMPORT, Source.MODEL])
def test_nothing_but_a_person_replaces_a_persons_decision(two, asset, source):
    set_label(two[0], "asset", "Bond")
    publish_labels(changeset=staged(Decision(two[0].pk, asset.pk, "equity", 1, source)))
    assert label_of(two[0], "asset") == "Bond"


def test_undo_walks_back_step_by_step_and_only_once(two):
    first, second = (set_label(two[0], "asset", name) for name in ("Equity", "Bond"))
    for changeset in (second, first):
        assert undo_labels(changeset=changeset, by=None) == 1
    assert label_of(two[0], "asset") is None
    with pytest.raises(Refused):
        undo_labels(changeset=first, by=None)


def test_undo_leaves_what_someone_has_confirmed_since(two):
    first = set_label(two[0], "asset", "Equity")
    set_label(two[0], "asset", "Equity")
    assert undo_labels(changeset=first, by=None) == 0
    assert label_of(two[0], "asset") == "Equity"


def test_a_models_label_and_no_answer_leave_the_queue_but_teach_nothing(two, asset):
    set_label(two[0], "asset", UNSTATED)
    publish_labels(changeset=staged(Decision(two[1].pk, asset.pk, "bond", 0, Source.MODEL)))
    assert answered(asset).count() == 2
    assert ground_truth(asset) == {}
