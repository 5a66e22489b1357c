import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from classifier.auto_accept import fit_thresholds
from classifier.familiarity import Familiarity
from classifier.folds import houses_held_out
from tests.builders import demo_rows


def houses(seed, size=4000, harder=1.0):
    """Suggestions among three classes, wrong `harder` times as often as their confidence says."""
    random = np.random.default_rng(seed)
    confidence = 1 - 0.6 * random.random(size) ** 6
    predicted = random.integers(3, size=size)
    wrong = random.random(size) < harder * (1 - confidence)
    probabilities = np.repeat((1 - confidence)[:, None] / 2, 3, axis=1)
    probabilities[np.arange(size), predicted] = confidence
    return probabilities, (predicted + wrong) % 3, np.arange(size) // 10


def cleared_by(thresholds, probabilities):
    return thresholds.clears(probabilities.argmax(axis=1), probabilities.max(axis=1))


def test_the_promise_holds_on_houses_with_a_sixth_more_errors():
    thresholds = fit_thresholds(*houses(seed=0, size=20_000), precision=0.98)
    probabilities, truth, _ = houses(seed=1, size=20_000, harder=7 / 6)
    cleared = cleared_by(thresholds, probabilities)
    assert cleared.mean() > 0.6
    assert (probabilities.argmax(axis=1) == truth)[cleared].mean() >= 0.98


@given(st.integers(0, 1000), st.integers(0, 2000), st.floats(0.8, 0.99))
def test_a_stricter_promise_never_clears_more_and_each_is_kept(seed, size, precision):
    held_out = houses(seed, size)
    loose, strict = (fit_thresholds(*held_out, precision=p) for p in (precision, precision + 0.009))
    assert strict.cleared <= loose.cleared
    assert loose.right >= precision * loose.cleared


def test_a_few_lucky_funds_prove_nothing():
    probabilities, truth, groups = houses(seed=0, size=70, harder=0)
    assert fit_thresholds(probabilities, truth, groups, precision=0.98).cleared == 0
    assert fit_thresholds(probabilities, truth, groups, precision=0.9).cleared > 0


def test_a_class_seen_in_one_house_is_never_accepted():
    probabilities, truth, groups = houses(seed=0)
    groups[probabilities.argmax(axis=1) == 2] = 0
    by_class = fit_thresholds(probabilities, truth, groups, precision=0.98).by_class
    assert np.isfinite(by_class).tolist() == [True, True, False]


def test_a_class_that_is_often_wrong_cannot_hide_behind_the_others():
    probabilities, truth, groups = houses(seed=0)
    unreliable = probabilities.argmax(axis=1) == 2
    truth[np.flatnonzero(unreliable)[::2]] = 0
    cleared = cleared_by(fit_thresholds(probabilities, truth, groups, 0.98), probabilities)
    assert cleared[unreliable].mean() < 0.2 < cleared[~unreliable].mean()


def with_easy_class(probabilities, truth, groups, size):
    """More funds in every house, of a fourth class of which the model is sure and right."""
    easy = np.tile([0.0001, 0.0001, 0.0001, 0.9997], (size, 1))
    return (
        np.vstack([np.pad(probabilities, ((0, 0), (0, 1))), easy]),
        np.append(truth, np.full(size, 3)),
        np.append(groups, np.resize(groups, size)),
    )


def test_one_large_easy_class_cannot_pay_for_the_others():
    probabilities, truth, groups = with_easy_class(*houses(seed=0), size=12_000)

    def precision_of_the_rest(**options):
        thresholds = fit_thresholds(probabilities, truth, groups, 0.98, **options)
        cleared = cleared_by(thresholds, probabilities) & (truth != 3)
        return (probabilities.argmax(axis=1) == truth)[cleared].mean()

    assert precision_of_the_rest() >= 0.98 > precision_of_the_rest(without_any_class=False)


def test_a_few_large_easy_houses_do_not_set_the_threshold():
    small, large = houses(seed=0, size=3000, harder=1.5), houses(seed=1, size=20_000, harder=0.3)
    groups = np.append(small[2], 1000 + np.arange(20_000) % 4)
    both = (np.concatenate(pair) for pair in zip(small[:2], large[:2], strict=True))
    thresholds = fit_thresholds(*both, groups, 0.98)
    probabilities, truth, _ = houses(seed=2, size=20_000, harder=1.5)
    cleared = cleared_by(thresholds, probabilities)
    assert cleared.mean() > 0.5
    assert (probabilities.argmax(axis=1) == truth)[cleared].mean() > 0.977


def test_answers_ruled_from_a_wrong_class_use_up_the_promise():
    held_out = houses(seed=0)
    free = fit_thresholds(*held_out, 0.98)
    burdened = fit_thresholds(*held_out, 0.98, wrongly_ruled=np.arange(4000) % 200 == 0)
    assert 0 < burdened.cleared < free.cleared
    assert burdened.precision >= 0.98


def test_only_a_house_that_was_held_out_whole_counts_as_tested():
    groups = ["a", "a", "a:test", "b:test", "joined", "joined", "~1f", "text:2e"]
    names, places = np.unique(groups, return_inverse=True)
    tested = houses_held_out(names.tolist(), places, np.array([0, 0, 1, 2, 3, 4, 5, 6])) >= 0
    assert tested.tolist() == [True, True, False, True, False, False, False, False]


def test_short_and_unrelated_texts_are_unlike_the_training_data():
    *others, last = sorted({row["company"] for row in demo_rows()})
    seen = [row for row in demo_rows() if row["company"] in others]
    known = Familiarity.of([row["policy"] for row in seen], [row["company"] for row in seen])
    unseen = [row["policy"] for row in demo_rows() if row["company"] == last]
    pancakes = (
        "Whisk the flour with two eggs and a cup of milk, rest the batter for an hour, "
        "then fry it thinly in butter until both sides are golden."
    )

    assert np.mean([known.covers(policy) for policy in unseen]) > 0.7
    for text in (pancakes, "See the prospectus.", "equity " * 50, ""):
        assert not known.covers(text)
