from kiidweb.corpus.derivation import Methodology
from kiidweb.corpus.fund_inputs import FundInputs, ShareClassRow
from kiidweb.desk.selectors.effects import effects_on
from kiidweb.taxonomy.selectors import get_taxonomy
from tests.rulebook.steps import load_categories


def test_a_suggested_class_is_still_saved_when_a_category_is_derived_from_it(db):
    load_categories("category,asset\nEquity funds,Equity\nBond funds,Bond\n")
    asset, category = get_taxonomy("asset"), get_taxonomy("category")
    fund = FundInputs([ShareClassRow(1, 1, "X", "", "Ex", "Acme", "live")], ())

    effects = effects_on(Methodology([asset, category]), fund, guesses={asset.pk: "bond"})

    assert effects[category.pk]["follows"]
    assert not effects[asset.pk]["follows"]
