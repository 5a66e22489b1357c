import pytest

from augment.rewrites import defect_of
from classifier.encoders.embedding import embed

ENGLISH = (
    "The fund seeks long-term capital growth. It normally invests at least 80% of its net assets in"
    " equity securities of companies located in emerging markets. It may use derivatives to hedge"
    " currency risk."
)
REWORDED = (
    "Under normal conditions, no less than 80% of net assets is held in shares of businesses based"
    " in developing countries. The aim is to grow capital over the long run. Currency exposure can"
    " be hedged with derivatives."
)
FRENCH = (
    "Le fonds vise une croissance du capital à long terme. Il investit au moins 80 % de son actif"
    " en actions de sociétés des pays émergents. Il peut couvrir le risque de change."
)
REFORMULE = (
    "Au moins 80 % des avoirs sont placés en titres d'entreprises de marchés émergents. L'objectif"
    " est de faire croître le capital sur une longue durée. Le risque de change peut être couvert."
)


@pytest.mark.parametrize(("text", "source"), [(REWORDED, ENGLISH), (REFORMULE, FRENCH)])
def test_a_policy_in_other_words_is_a_rewrite(text, source):
    assert defect_of(text, [source], embed) is None


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("That is not something I will do.", ENGLISH),
        (
            "Unfortunately, rewording the investment policy of a fund that invests in emerging"
            " markets could mislead investors, so this request has to be declined.",
            ENGLISH,
        ),
        (
            "Je ne suis pas en mesure de reformuler la politique d'investissement de ce fonds."
            " Veuillez vous adresser à un conseiller financier agréé.",
            FRENCH,
        ),
        (REFORMULE, ENGLISH),
        (f"Sure! Here is the reworded policy. {REWORDED}", ENGLISH),
        (f"Here's a new version of the fund's investment policy:\n\n{REWORDED}", ENGLISH),
        (f"Bien sûr ! Voici une reformulation. {REFORMULE}", FRENCH),
        (f"{REWORDED}\n\nWould you like another version?", ENGLISH),
        (f"**Policy** {REWORDED}", ENGLISH),
        (f"<reasoning>Keep 80%.</reasoning> {REWORDED}", ENGLISH),
        (REWORDED[:70], ENGLISH),
        (REWORDED * 3, ENGLISH),
    ],
)
def test_whatever_else_a_model_replies_is_not(text, source):
    assert defect_of(text, [source], embed)
