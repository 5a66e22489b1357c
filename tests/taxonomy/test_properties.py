from contextlib import suppress
from io import StringIO

import numpy as np
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from classifier.dataset import adjacency
from classifier.scores import score
from kiidweb.core.errors import Refused
from kiidweb.core.spelling import spelling_key
from kiidweb.taxonomy import edits, rulesfile, selectors, structure
from kiidweb.taxonomy.changes import changes
from kiidweb.taxonomy.imported_classes import with_imported
from kiidweb.taxonomy.rules import Rules
from kiidweb.workshop.services import Restore, UndoEdit, take_action
from tests.builders import add_funds, run_jobs

IMPORTED = ["Large", "Mid", "Small", "No", "A, B: c"]
name = st.sampled_from([*IMPORTED, *IMPORTED, "LARGE", "New", "*010"])
several = st.lists(name, min_size=1, max_size=3).map(tuple)
edit = st.one_of(
    st.builds(edits.Add, name),
    st.builds(edits.Define, name, st.text(max_size=20)),
    st.builds(edits.Rename, name, name),
    st.builds(edits.Merge, several, name),
    st.builds(edits.Drop, several),
    st.builds(edits.BringBack, name),
    st.builds(edits.Link, st.tuples(name, name)),
    st.builds(edits.Unlink, st.tuples(name, name)),
    st.builds(edits.Scale, several),
    st.builds(edits.SetKeyword, name, st.none() | name, st.booleans()),
    st.builds(edits.RemoveKeyword, name),
    st.builds(structure.SetParent, several, st.none() | name),
    st.builds(structure.Split, name, st.tuples(name, name)),
    st.builds(structure.Describe, name, name, st.dictionaries(st.just("it"), name)),
    st.builds(structure.AllowSeveral, st.booleans()),
    st.just(structure.LinkSiblings()),
)


@st.composite
def edited_rules(draw):
    rules = with_imported(Rules(), IMPORTED)
    for step in draw(st.lists(edit, min_size=5, max_size=20)):
        with suppress(Refused):
            structure.check_structure(edited := step.apply(rules))
            rules = edited
    return rules


def test_any_edits_followed_by_their_undos_give_back_the_same_export(db, tmp_path):
    add_funds(
        {"policy": f"Buys {size} things, lot {n}.", "company": f"House{n}", "size": size}
        for size in IMPORTED
        for n in range(6)
    )
    add_funds([{"policy": "Buys Small things."}])
    run_jobs(skip=["runs.definitions.suggest"])
    taxonomy = selectors.get_taxonomy("size")

    def export():
        call_command("export", str(file := tmp_path / "funds.csv"), stdout=StringIO())
        return file.read_text(), selectors.rules_file()

    def take(action):
        take_action(taxonomy, action, seen_version=taxonomy.version, by=None, why="")

    original, differed = export(), []

    @settings(max_examples=25)
    @given(st.lists(edit | st.builds(Restore, st.just(1)), min_size=3, max_size=12))
    def check(steps):
        taken = 0
        for step in steps:
            with suppress(Refused):
                take(step)
                taken += 1
        differed.append(export()[0] != original[0])
        for _ in range(taken):
            take(UndoEdit())
        assert export() == original

    check()
    assert any(differed)


@given(edited_rules(), st.lists(st.tuples(*[st.sampled_from(IMPORTED)] * 2), max_size=40))
def test_soft_accuracy_is_never_below_hard_under_any_rules(rules, pairs):
    resolved = ([rules.resolve(rules.find(end)) for end in pair] for pair in pairs)
    answers = rules.answers(rules.live_keys)
    rows = [[answers.index(end) for end in pair] for pair in resolved if all(pair)]
    truth, predicted = np.array(rows, dtype=int).reshape(-1, 2).T
    scores = score(truth, predicted, adjacency([c.key for c in answers], rules.links))
    assert scores.soft_accuracy >= scores.accuracy


@given(edited_rules())
def test_no_edit_loses_a_name_or_gives_one_to_two_classes(rules):
    keys = [spelling_key(name) for category in rules.categories for name in category.spellings]
    assert len(keys) == len(set(keys))
    assert [rules.find(name) for name in IMPORTED] == [spelling_key(name) for name in IMPORTED]


@given(edited_rules())
def test_any_rules_survive_the_database_and_a_file(rules):
    assert Rules.from_json(rules.to_json()) == rules
    text = rulesfile.write([rulesfile.to_entry("size", rules)])
    (entry,) = rulesfile.read(text.encode())
    assert changes(rules, rulesfile.to_rules(entry, rules)) == []
    elsewhere = rulesfile.to_rules(entry, Rules())
    assert rulesfile.write([rulesfile.to_entry("size", elsewhere)]) == text


@given(st.text())
def test_a_key_is_its_own_key(text):
    assert spelling_key(spelling_key(text)) == spelling_key(text)
