"""Cases on the unit circle, where a similarity is the cosine of an angle, worked by hand."""

import numpy as np
import pytest
from pytest import approx

from augment.diagnostics import compare, diagnose, separation
from augment.facts import changed_figures, changes_negation
from augment.flags import Flag, flag_samples, near_duplicates
from augment.geometry import Cloud, Space
from augment.methods import Method
from augment.projection import project
from augment.samples import EMBEDDED_PER_CLASS, Original, Sample, representatives

ROOT3 = np.sqrt(3)


def cloud(**degrees):
    angles = np.radians([angle for angles in degrees.values() for angle in angles])
    labels = [label for label, angles in degrees.items() for _ in angles]
    return Cloud(np.column_stack([np.cos(angles), np.sin(angles)]), np.array(labels))


@pytest.fixture
def space():
    """Centroids lie at 30° and 150°. The augment at 120° has left A; B has a single augment."""
    return Space(cloud(A=[0, 60], B=[120, 180]), cloud(A=[0, 120], B=[180]), [[0], [1], [3]])


def test_metrics_0_to_3(space):
    a = diagnose(space).classes["A"]
    assert a.source_similarity == approx((1 + 0.5) / 2)
    assert (a.within_originals, a.within_augments) == approx((0.5, -0.5))
    assert a.between_originals == approx((-0.5 - 1 + 0.5 - 0.5) / 4)
    assert a.between_augments == approx((-1 + 0.5) / 2)


def test_drift_compactness_and_leakage(space):
    a = diagnose(space).classes["A"]
    assert (a.drift_mean, a.drift_median, a.drift_p90, a.drift_p95) == approx(
        (0.25, 0.25, 0.45, 0.475)
    )
    # The six distances among 0°, 60°, 0° and 120°, against the one between 0° and 60°.
    assert a.compactness_shift == approx((0.5 + 0 + 1.5 + 0.5 + 0.5 + 1.5) / 6 - 0.5)
    assert a.leakage == 0.5


def test_a_swap_that_moves_towards_its_class_does_not_leak_for_losing_shared_wording():
    # The axes are the wording that all policies share, Europe, Latin America, and anything else.
    real = np.array([[0.96, 0.28, 0, 0], [0.96, 0, 0.28, 0]])
    towards, away = [0.8, 0.2, 0.1, np.sqrt(0.31)], [0.8, 0.6, 0, 0]
    space = Space(
        Cloud(real, np.array(["Europe", "Latin America"])),
        Cloud(np.array([towards, away]), np.array(["Latin America"] * 2)),
        [[0], [0]],
    )
    assert space.nearest_class.tolist() == ["Europe", "Europe"]
    assert space.leaks.tolist() == [False, True]


def test_a_value_that_needs_two_samples_is_missing_and_stays_out_of_the_mean(space):
    found = diagnose(space)
    assert found.classes["B"].within_augments is None
    assert found.across["mean"].within_augments == approx(-0.5)
    assert (found.across["median"].leakage, found.across["p90"].leakage) == approx((0.25, 0.45))


def test_centroid_distances_before_and_after(space):
    found = diagnose(space)
    assert found.before.centroid_distances[0] == approx([0, 1.5], abs=1e-9)
    # The sums are (2, √3) and (−5/2, √3/2), each of length √7.
    assert found.after.centroid_distances[0][1] == approx(1 - (-5 + 1.5) / 7)


def test_cluster_scores():
    found = separation(cloud(A=[0, 60], B=[120, 180]))
    outer, inner = (1.75 - 0.5) / 1.75, (1 - 0.5) / 1
    assert found.silhouette == approx((outer + inner) / 2)
    # Each point is ½ from its mean, and the means are 1½ apart.
    assert found.davies_bouldin == approx((0.5 + 0.5) / 1.5)
    assert found.calinski_harabasz == approx((4 * 0.75**2 / 1) / (4 * 0.5**2 / 2))


def test_the_row_that_compares_methods(space):
    row = compare(space)
    assert row.drift == approx(0.5 / 3)
    assert row.variety == approx(0.5 - -0.5)
    # Only sources count: 0° and 60° against 180°.
    assert row.separation == approx(1 - (-1 - 0.5) / 2)
    assert row.blurring == approx(-0.25 - -0.75)


def test_a_blend_is_compared_with_its_nearest_source():
    space = Space(cloud(A=[0, 60], B=[180]), cloud(A=[90]), [[0, 1]])
    assert (space.similarity[0], space.nearest_source[0]) == approx((ROOT3 / 2, 1))


def test_augments_do_not_bend_the_map(space):
    other = Space(space.originals, cloud(A=[270]), [[0]])
    assert project(space).originals == project(other).originals
    assert project(other).centroids_after["B"] == project(other).centroids_before["B"]
    assert project(other).centroids_after["A"] != project(other).centroids_before["A"]


def sample(text, source="Holds 80% in shares and does not use swaps.", label="A"):
    return Sample(text, (Original(1, source, label),), Method.GPT1)


def test_each_flag_is_raised_by_its_own_cause(space):
    samples = [
        sample("Swaps are never used, and 80 per cent is in shares."),
        sample("Holds 90% in VIX futures."),
        sample("Holds 80% in shares and does not use swaps.", label="B"),
    ]
    clean, bad, copy = flag_samples(
        samples,
        space,
        readings=["A", "B", "B"],
        guardrail=lambda sample: "Says VIX." if "VIX" in sample.text else "",
    )
    assert clean == {}
    assert set(bad) == set(Flag) - {Flag.DUPLICATE}
    assert bad[Flag.FIGURE] == "The sample adds 90%, drops 80%."
    assert set(copy) == {Flag.DUPLICATE}


def test_only_the_later_of_two_like_samples_is_a_duplicate():
    text = " ".join(f"word{i}" for i in range(40))
    assert near_duplicates([sample(text), sample(text + " too"), sample(text, label="B")]) == {1}


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("BBB– bonds of the S&P 500, for 5 years", []),
        ("BBB bonds of the S&P 500, for five years", ["adds BBB", "drops BBB-"]),
        ("BBB- bonds of the FTSE 500, for five years", ["adds FTSE", "drops S&P"]),
    ],
)
def test_figures_are_compared_by_meaning(text, changes):
    assert changed_figures(text, ["BBB- bonds of the S&P 500, for five years"]) == changes


def test_a_blend_may_leave_out_but_not_invent():
    sources = ["Holds 80%, not more.", "Holds 70%."]
    assert changed_figures("Holds 70% or 60%.", sources) == ["adds 60%"]
    assert not changes_negation("Holds 70%.", sources)
    assert changes_negation("Never holds no cash.", sources)


def test_a_large_class_is_sampled_and_keeps_the_sources_and_a_small_one_is_kept_whole():
    funds = [Original(n, f"Policy {n}", "Large" if n >= 5 else "Small") for n in range(5000)]
    made = [Sample("A policy", (fund,), Method.AEDA) for fund in funds[-20:]]
    chosen = representatives(funds, 0, made)
    assert {*funds[:5], *funds[-20:]} <= set(chosen)
    assert 5 + EMBEDDED_PER_CLASS <= len(chosen) <= 25 + EMBEDDED_PER_CLASS
    assert chosen == representatives(reversed(funds), 0, made) != representatives(funds, 1, made)
