from kiidweb.corpus.models import Fund
from kiidweb.corpus.selectors.search import searched_for
from tests.builders import add_funds

CODES = ["Ab-12", "Épargne [1]^", "Фонд.7", "Fond.7"]


def test_an_id_is_found_in_any_case_and_only_whole(db):
    funds = add_funds([{"fund_id": code, "policy": "It lends."} for code in CODES])
    for code, fund in zip(CODES, funds, strict=True):
        for typed in (code, code.lower(), code.upper(), code.swapcase()):
            assert list(Fund.objects.filter(searched_for(typed))) == [fund]
    for typed in ("Фонд", "Фонд-7", "é\\"):
        assert not Fund.objects.filter(searched_for(typed))


def test_words_are_found_with_or_without_their_accents(db):
    funds = add_funds([{"policy": "Épargne en Société."}, {"policy": "Epargne en societe."}])
    for typed in ("épargne", "EPARGNE", '"en société"', "socié"):
        assert list(Fund.objects.filter(searched_for(typed)).order_by("pk")) == funds


def test_letters_that_a_keyboard_lacks_are_found_as_they_are_typed(db):
    policies = ["Spółka na BØRS, Straße, Cœur.", "Spolka na bors, Strasse, Coeur."]
    funds = add_funds([{"policy": policy} for policy in policies])
    for typed in ("spolka", "SPÓŁKA", "børs", "bors", "straße", "strasse", "cœur", "coeur", "spół"):
        assert list(Fund.objects.filter(searched_for(typed)).order_by("pk")) == funds
