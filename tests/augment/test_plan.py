import pytest

from augment.methods import Method
from augment.orders import place_orders
from augment.plan import balance_to_median, balancing_target
from augment.samples import Original
from kiidweb.augments.prompts import estimate_cost

SIZES = {"Bond": 900, "Equity": 100, "Gold": 4, "Cash": 40}
GOLD = [Original(i, "x" * 400, "Gold") for i in range(6)]


def rows(plan):
    return [(row.label, row.real, row.paraphrased, row.noised) for row in plan.classes]


@pytest.mark.parametrize(("sizes", "target"), [([4, 40, 100, 900], 100), ([4, 40, 100], 40)])
def test_the_target_is_the_smallest_size_at_or_above_the_median(sizes, target):
    assert balancing_target(sizes) == target


def test_noise_fills_what_the_paraphrase_budget_leaves_and_no_real_label_is_dropped():
    assert rows(balance_to_median(SIZES, Method.GPT1)) == [
        ("Gold", 4, 20, 76),
        ("Cash", 40, 60, 0),
        ("Equity", 100, 0, 0),
        ("Bond", 900, 0, 0),
    ]


def test_offline_methods_paraphrase_nothing():
    plan = balance_to_median(SIZES, Method.EDA)
    assert (plan.paraphrased, plan.noised) == ({}, {"Gold": 96, "Cash": 60})


def test_three_pivots_give_three_back_translations_of_a_policy_at_most():
    assert rows(balance_to_median(SIZES, Method.BACKTRANSLATION))[0] == ("Gold", 4, 12, 84)
    orders = place_orders(GOLD, {"Gold": 18}, Method.BACKTRANSLATION, seed=0)
    assert len({(order.sources, order.pivot) for order in orders}) == 18


def test_a_back_translation_costs_two_calls_of_the_policys_length():
    orders = place_orders(GOLD, {"Gold": 5}, Method.BACKTRANSLATION, seed=0)
    cost = estimate_cost(orders, by_deepl=True)
    assert (cost.calls, cost.tokens, cost.policies) == (10, 1000, 5)


def test_a_blend_takes_four_policies_for_every_two_texts():
    orders = place_orders(GOLD, {"Gold": 5}, Method.GPT2, seed=0)
    assert [len(set(order.sources)) for order in orders] == [4, 4, 4]
