"""Real documents, with whole values read off their pages."""

import pytest

from benchmarks.reference import DATA
from kiidweb.readers.pdf.extract import extract
from tests.readers.pdf.test_scans import needs_tesseract

pytestmark = pytest.mark.skipif(
    not (DATA / "kid").exists(), reason="The reference PDFs are not here."
)

ROTHSCHILD = "Edmond de Rothschild Asset Management (Luxembourg)"
IDENTITIES = {
    "FR0000299356": ("Norden", "LAZARD FRERES GESTION SAS"),
    "FR001400M741": (
        "AMUNDI INFRASTRUCTURES TRANSITION ENERGETIQUE",
        "Amundi Transition Energétique",
    ),
    "FR0011170182": ("Ofi Invest Precious Metals ACTION R", "Ofi invest Asset Management"),
    "FR0013301553": ("FCPR EURAZEO PRIVATE VALUE EUROPE 3", "Eurazeo Global Investor"),
    "FR00140101Q3": ("Amundi Private Equity MidCap", "Amundi Private Equity Funds"),
    "LU1067853843": ("TOBAM Maximum Diversification Emerging Markets Equity Fund", "TOBAM"),
    "LU1103303167": ("EDMOND DE ROTHSCHILD FUND - US VALUE", ROTHSCHILD),
    "LU2985305460": ("iMGP Euro Select Fund", "iM Global Partner Asset Management S.A."),
    "IE00B120J296": (
        "PIMCO Funds: Global Investors Series plc - Diversified Income Fund",
        "PIMCO Global Advisors (Ireland) Limited",
    ),
    "IE00BYSJTY39": (
        "First Sentier Global Listed Infrastructure Fund Class I (Accumulation) EUR",
        "First Sentier Investors (Ireland) Limited",
    ),
}


def read(name):
    [found] = extract((DATA / "kid" / f"{name}.pdf").read_bytes())
    return found


@pytest.mark.parametrize("isin", IDENTITIES)
def test_name_house_and_isin_are_whole_and_nothing_more(isin):
    found = read(isin)
    assert (found.name, found.house, found.isins) == (*IDENTITIES[isin], (isin,))


@pytest.mark.parametrize(
    ("file", "name", "house", "isins"),
    [
        (
            "FR0014004CO3",
            "SIPAREX MULTI ACCESS",
            "Sigefi Private Equity",
            "FR0014004CN5 FR0014004CM7 FR0014004CO3 FR0014004CP0 FR0014004CQ8",
        ),
        (
            "other/fr-false-isin",
            "Obligation Senior Préférée Taux Fixe Zéro Coupon (Septembre 2023)",
            "Groupe Crédit Agricole SA",
            "FRCASA010167",
        ),
        (
            "other/fr-insurance-option",
            "Formule PRO orientation de gestion DYNAMIQUE",
            "Predica",
            "",
        ),
        ("other/fr-formula-fund", "CHORÉLIA N°10", "Amundi Asset Management", "FR0014000EF5"),
        (
            "other/sv-seb-emerging-markets",
            "SEB Emerging Markets Fund",
            "SEB Funds AB",
            "LU0037256269",
        ),
    ],
)
def test_a_document_has_its_own_isins_and_no_others(file, name, house, isins):
    found = read(file)
    assert (found.name, found.house, found.isins) == (name, house, tuple(isins.split()))


def test_a_policy_starts_at_its_classification_and_stops_before_dealing_terms():
    assert read("FR0014005EZ2").policy.startswith("Classification AMF")
    assert read("FR0000299356").policy.endswith("dans la partie prospectus de l’OPC.")
    assert read("FR0010187898").policy.endswith("varie entre 70% et 110%.")


@needs_tesseract
def test_a_page_whose_text_layer_lacks_its_body_is_recognised():
    found = read("other/fr-pictet-water-no-text")
    assert (found.isins, found.ocr_pages) == (("LU0104884860",), (1,))


def test_the_umbrella_prospectus_gives_each_open_sub_fund():
    found = extract((DATA / "prospectus" / "en-ishares-umbrella.pdf").read_bytes())
    [japan] = (each for each in found if each.name == "iShares MSCI Japan UCITS ETF USD (Dist)")
    assert len(found) == 39
    assert (japan.page, japan.benchmark, japan.currency) == (42, "MSCI Japan Index", "USD")
    assert "Hedged" not in japan.policy
