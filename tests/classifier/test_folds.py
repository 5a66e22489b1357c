from collections import Counter, defaultdict
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from classifier.constants import BY_TEXT, Fold
from classifier.folds import FundToAssign, assign_folds, house_family


def corpus(houses=40, funds=10):
    return [
        FundToAssign(f"House {h}", f"text {h} {f}") for h in range(houses) for f in range(funds)
    ]


def assigned(members):
    pairs = zip(members, assign_folds(members), strict=True)
    return [replace(member, group=group, fold=fold) for member, (group, fold) in pairs]


@pytest.mark.parametrize(
    ("first", "second", "related"),
    [
        ("BlackRock", "BlackRock (Luxembourg) S.A.", True),
        ("Société Générale", "SOCIETE GENERALE Gestion", True),
        ("The Vanguard Group", "Vanguard Investments UK", True),
        ("First Trust", "First Sentier", False),
        ("Banca Generali", "Banca Mediolanum", False),
        ("Gestora 1", "Gestora 2", False),
    ],
)
def test_related_houses_are_one_family(first, second, related):
    assert (house_family(first) == house_family(second)) is related


def test_a_quarter_is_for_testing_and_a_seventh_of_the_rest_for_validation():
    sizes = Counter(member.fold for member in assigned(corpus()))
    assert sizes == {Fold.TEST: 100, Fold.VALIDATION: 40, Fold.TRAIN: 260}


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 200)), max_size=80))
def test_no_house_or_text_is_in_two_folds(pairs):
    members = assigned(corpus(8, 1) + [FundToAssign(f"Firm {h}", f"shared {t}") for h, t in pairs])
    folds = defaultdict(set)
    for member in members:
        folds[member.house].add(member.fold)
        folds[member.digest].add(member.fold)
    assert all(len(found) == 1 for found in folds.values())


def test_a_group_keeps_its_fold_as_the_corpus_grows():
    before = assigned(corpus(20))
    after = assigned([*before, *corpus(60, 12)])
    fold_of = {member.house: member.fold for member in before}
    assert all(member.fold == fold_of.get(member.house, member.fold) for member in after)


def test_a_house_that_was_trained_on_never_becomes_a_test():
    before = assigned(corpus())
    train, test = (next(m for m in before if m.fold is f) for f in (Fold.TRAIN, Fold.TEST))
    after = assigned([*before, FundToAssign(test.house, train.digest)])
    assert {m.fold for m in after if m.house in (train.house, test.house)} == {Fold.TRAIN}


def test_too_few_houses_are_split_by_text_until_there_are_enough():
    few = assigned(corpus(2, 50))
    assert all(member.group.startswith(BY_TEXT) for member in few)
    assert {member.fold for member in few} == set(Fold)
    grown = assigned([*few, *corpus(20, 5)])
    assert len({member.fold for member in grown if member.house == "House 0"}) == 1


def test_a_split_column_decides_the_test_fold_even_between_related_houses():
    members = [replace(member, split=Fold.TRAIN) for member in corpus()]
    members.append(FundToAssign("House 1 (Ireland)", "another text", split=Fold.TEST))
    *train, test = assigned(members)
    assert test.fold is Fold.TEST
    assert {member.fold for member in train} == {Fold.TRAIN, Fold.VALIDATION}
