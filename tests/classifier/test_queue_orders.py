import numpy as np

from classifier.dataset import Target, Texts
from classifier.learning_order import learning_order
from classifier.similar import TextIndex
from classifier.suspects import suspects, unseen_combinations


def index_of(*policies):
    blank = [""] * len(policies)
    return TextIndex.of(np.arange(len(policies)), Texts(blank, list(policies), blank))


def test_the_nearest_funds_share_telling_words_and_survive_storage(tmp_path):
    index = index_of("Japanese small shares", "euro bonds", "Japanese small stocks", "small bonds")
    index.save(tmp_path)
    assert TextIndex.load(tmp_path).nearest(0, 5) == [2, 3]
    assert index.nearest(99, 5) == []


def test_learning_takes_the_doubtful_but_not_twins_and_reaches_an_unseen_class():
    labelled = ["Bond"] * 4 + ["Equity"] * 4
    known = Target.of([*labelled, None, None, None, None, "Utilities"])
    known.labels[-1] = -1
    index = index_of(*labelled, "mixed bag", "mixed bag", "clear case", "half half", "a utility")
    bond = np.array([1] * 4 + [0] * 4 + [0.5, 0.5, 0.99, 0.6, 0.001])
    predicted = np.column_stack([bond, 1 - bond, 0 * bond])

    picks = learning_order(known, predicted, index, ~known.labelled, count=3)

    assert {pick.row: pick.rare for pick in picks} == {12: True, 8: False, 11: False}
    assert len(learning_order(known, predicted, index, ~known.labelled, count=50)) == 4


def test_far_errors_are_suspected_before_surer_near_misses():
    style = Target.of(["a", "a", "a", "b", "c"], links=["ab", "bc"])
    held_out = np.array(
        [[0.001, 0.99, 0.009], [0.02, 0.08, 0.9], [0.4, 0.5, 0.1], [0, 1, 0], [np.nan] * 3]
    )
    found = suspects("style", {"style": style}, held_out)
    assert [(suspect.row, suspect.far) for suspect in found] == [(1, True), (0, False)]


def test_a_fund_s_other_labels_count_for_or_against_a_label():
    asset = Target.of(["Bond"] * 200 + ["Equity"] * 200 + ["Bond", "Bond"])
    maturity = Target.of(["Long"] * 200 + ["None"] * 200 + ["None", "Long"])
    held_out = np.eye(2)[asset.labels]
    held_out[-2:] = [0.1, 0.9]
    found = suspects("asset", {"asset": asset, "maturity": maturity}, held_out)
    assert [suspect.row for suspect in found] == [400]


def test_an_equity_fund_with_a_maturity_is_an_unseen_combination():
    targets = {
        "asset": Target.of(["Bond"] * 20 + ["Equity"] * 20 + ["Gold", "Equity", "Gold"]),
        "maturity": Target.of(["Long"] * 20 + ["None"] * 20 + ["None", None, None]),
    }
    believed = {name: target.labels.clip(min=0) for name, target in targets.items()}
    # Gold is too rare for the lack of a maturity beside it to mean anything.
    assert [clash.row for clash in unseen_combinations(targets, believed)] == [41]


def test_an_index_that_is_built_in_batches_finds_neighbours_across_them(monkeypatch):
    monkeypatch.setattr("classifier.similar.TEXTS_AT_ONCE", 2)
    index = index_of("Japanese shares", "euro bonds", "gold", "Swiss cash", "Japanese stocks")
    assert index.nearest(0, 5) == [4]
