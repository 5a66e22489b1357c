import pytest

from tests.builders import add_funds

FUNDS = [
    ("Alder Japan Equity", "Alder", "Buys shares of Japanese companies.", "en", "Equity"),
    ("birch Euro Bond", "Birch", "Buys long-term government bonds in euros.", "en", "Bond"),
    ("Cèdre Actions", "Cèdre", "Investit dans des sociétés françaises.", "fr", "Stocks"),
    ("Alder Mixed", "Alder", "Buys bonds and shares of any government or company.", "en", ""),
]


@pytest.fixture
def four(db):
    """Japan, euro bond, French and mixed, with the ids F1 to F4. The last has no label."""
    columns = ("name", "company", "policy", "language", "asset")
    return add_funds([dict(zip(columns, fund, strict=True)) for fund in FUNDS])
