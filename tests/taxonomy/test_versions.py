import pytest

from kiidweb.core.errors import Refused, Stale
from kiidweb.corpus.services import taxonomies as services
from kiidweb.corpus.services.imported_taxonomies import publish_import, take_back_taxonomy
from kiidweb.taxonomy import edits, selectors
from kiidweb.taxonomy.signals import rules_changed
from kiidweb.workshop.services import Archive, Restore, UndoEdit, load_rules, take_action
from tests.builders import add_funds, label_of, set_label


@pytest.fixture
def size(db):
    add_funds({"policy": name, "size": name, "other": name} for name in ("Large", "Mid", "Small"))
    return selectors.get_taxonomy("size")


def take(taxonomy, *steps, by=None, why=""):
    for step in steps:
        take_action(taxonomy, step, seen_version=taxonomy.version, by=by, why=why)


def names(taxonomy):
    return [category.name for category in selectors.get_taxonomy(taxonomy.name).rules.classes]


def load(text, **seen_versions):
    content = f"format: 1\ntaxonomies: {text}".encode()
    return load_rules(content, seen_versions=seen_versions, by=None, why="")


def test_a_merge_touches_only_its_own_taxonomy(size):
    take(size, edits.Merge(("Mid", "Small"), "Smid"))
    fund = size.labels.get(category="small").fund
    assert (label_of(fund, "size"), label_of(fund, "other")) == ("Smid", "Small")


def test_the_second_of_two_experts_is_told_what_the_first_did(size, user):
    seen_by_ben = selectors.get_taxonomy("size")
    take(size, edits.Drop(("Small",)), by=user("expert", "ann"))
    with pytest.raises(Stale, match="Version 2, by ann: Dropped “Small”"):
        take(seen_by_ben, edits.Rename("Mid", "Medium"))
    assert names(size) == ["Large", "Mid"]


def test_undo_skips_imports_and_keeps_their_classes(size):
    take(size, edits.Drop(("Small",)))
    publish_import(taxonomy=size, names=["Micro"], by=None)
    take(size, UndoEdit())
    assert names(size) == ["Large", "Mid", "Small", "Micro"]
    with pytest.raises(Refused, match="no edit to undo"):
        take(size, UndoEdit())


def test_undo_keeps_a_new_class_that_an_analyst_has_used(size):
    take(size, edits.Merge(("Mid", "Small"), "Smid"))
    fund = size.labels.get(category="large").fund
    set_label(fund, "size", "Smid")
    take(size, UndoEdit())
    assert names(size) == ["Large", "Mid", "Small", "Smid"]
    assert label_of(fund, "size") == "Smid"


def test_restoring_is_an_edit_that_can_be_undone(size):
    take(size, edits.Rename("Large", "Big"), edits.Drop(("Mid",)), Restore(1))
    assert names(size) == ["Large", "Mid", "Small"]
    take(size, UndoEdit())
    assert names(size) == ["Big", "Small"]


def test_an_archived_taxonomy_is_hidden_and_comes_back_whole(size):
    take(size, Archive())
    assert [taxonomy.name for taxonomy in selectors.live_taxonomies()] == ["other"]
    with pytest.raises(Refused, match="archived"):
        take(size, edits.Add("Micro"))
    take(size, Archive(archived=False))
    assert label_of(size.labels.first().fund, "size") == "Large"


def test_a_taxonomy_that_was_taken_back_starts_afresh(size):
    take(size, edits.Drop(("Mid",)))
    take_back_taxonomy(taxonomy=size, by=None)
    again = services.create_taxonomy(name="Size", by=None)
    assert (again.name, again.rules.classes, selectors.last_edit(again)) == ("Size", (), None)


@pytest.mark.parametrize("name", [" SIZE", "policy", "size_source"])
def test_a_taxonomy_cannot_take_another_column_of_the_export(size, name):
    with pytest.raises(Refused, match="already"):
        services.create_taxonomy(name=name, by=None)


def test_a_file_keeps_the_classes_that_it_does_not_name(size):
    load("[{name: size, classes: [{name: Smid, merges: [mid, small]}]}]")
    assert names(size) == ["Smid", "Large"]
    assert load("[{name: size, classes: [{name: Smid, merges: [mid, small]}]}]") == []


def test_a_file_loads_whole_or_not_at_all(size):
    heard = []

    def listen(taxonomy, **_):
        heard.append(taxonomy)

    rules_changed.connect(listen)
    before = selectors.rules_file()
    with pytest.raises(Refused, match="“other”: There is no class “A”"):
        load("[new, {name: size, dropped: [Mid]}, {name: other, links: [[A, B]]}]")
    with pytest.raises(Stale):
        load("[new, {name: size, dropped: [Mid]}]", size=0)
    assert (selectors.rules_file(), heard) == (before, [])
