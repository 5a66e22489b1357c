import pytest

from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.models import UNSTATED, Changeset, LabelEvent, Source
from kiidweb.corpus.selectors.labels import answered, ground_truth
from kiidweb.corpus.services.labels import (
    Decision,
    publish_labels,
    record_labels,
    stage_labels,
)
from kiidweb.corpus.services.undo import stage_undo, undo_labels
from kiidweb.taxonomy import edits
from tests.builders import add_funds, add_taxonomy, edit, label_of, set_label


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
@pytest.mark.parametrize("decided", ["bond", UNSTATED, ""])
@pytest.mark.parametrize("offered", ["equity", UNSTATED, ""])
def test_nothing_but_a_person_replaces_a_persons_decision(two, asset, source, decided, offered):
    set_label(two[0], "asset", decided)
    publish_labels(changeset=staged(Decision(two[0].pk, asset.pk, offered, 1, source)))
    assert asset.labels.values_list("category", "source").get() == (decided, Source.PERSON)
    set_label(two[0], "asset", "Cash")
    assert label_of(two[0], "asset") == "Cash"


def test_actions_undone_oldest_first_leave_nothing_behind(two):
    set_label(two[0], "asset", "Cash")
    first, second = (set_label(two[0], "asset", name) for name in ("Equity", "Bond"))
    undo_labels(changeset=first, by=None)
    assert label_of(two[0], "asset") == "Bond"
    undo_labels(changeset=second, by=None)
    assert label_of(two[0], "asset") == "Cash"


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_of_two_undos_staged_side_by_side_the_later_is_refused(two, order):
    saves = [set_label(two[0], "asset", name) for name in ("Equity", "Bond")]
    undos = [stage_undo(changeset=changeset, by=None) for changeset in saves]
    publish_labels(changeset=undos[order[0]])
    with pytest.raises(Stale):
        publish_labels(changeset=undos[order[1]])


def test_an_undo_brings_back_a_decision_with_its_author_reason_and_evidence(two, asset, user):
    grounds = {"reason": "It says so.", "evidence": "One.", "evidence_document": two[0].policy_id}
    decision = Decision(two[0].pk, asset.pk, "equity", 0, **grounds)
    record_labels(decisions=[decision], by=user("analyst"), approved_by=user("expert"))
    undo_labels(changeset=set_label(two[0], "asset", "Bond"), by=None)
    event = asset.labels.get().event
    assert (event.reason, event.evidence, event.evidence_document_id) == tuple(grounds.values())
    assert (str(event.changeset.by), str(event.changeset.approved_by)) == ("analyst", "expert")


def test_an_undo_brings_back_no_label_that_was_withdrawn(two, asset):
    publish_labels(changeset=staged(Decision(two[0].pk, asset.pk, "bond", 0, Source.MODEL)))
    confirmed = set_label(two[0], "asset", "Bond")
    withdrawal = Changeset.objects.create(kind=Changeset.Kind.WITHDRAW, withdraws=asset)
    publish_labels(changeset=withdrawal)
    undo_labels(changeset=confirmed, by=None)
    assert label_of(two[0], "asset") is None


def test_the_merged_name_keeps_the_stored_class_and_the_old_name_corrects_it(two, asset):
    set_label(two[0], "asset", "Cash")
    set_label(two[1], "asset", "Bond")
    edit(asset, edits.Merge(classes=["Cash"], into="Bond"))
    set_label(two[0], "asset", "Bond")
    set_label(two[1], "asset", "Cash")
    assert list(asset.labels.order_by("fund").values_list("category", flat=True)) == ["cash"] * 2


def test_undo_walks_back_step_by_step_and_only_once(two):
    first, second = (set_label(two[0], "asset", name) for name in ("Equity", "Bond"))
    for changeset in (second, first):
        assert undo_labels(changeset=changeset, by=None).restored == 1
    assert label_of(two[0], "asset") is None
    with pytest.raises(Refused):
        undo_labels(changeset=first, by=None)


def test_undo_leaves_what_someone_has_confirmed_since(two):
    first = set_label(two[0], "asset", "Equity")
    set_label(two[0], "asset", "Equity")
    _, restored, stayed = undo_labels(changeset=first, by=None)
    assert (restored, [event.fund for event in stayed]) == (0, [two[0]])
    assert label_of(two[0], "asset") == "Equity"


def test_a_models_label_and_no_answer_leave_the_queue_but_teach_nothing(two, asset):
    set_label(two[0], "asset", UNSTATED)
    publish_labels(changeset=staged(Decision(two[1].pk, asset.pk, "bond", 0, Source.MODEL)))
    assert answered(asset).count() == 2
    assert ground_truth(asset) == {}
