import pytest

from tests.builders import add_funds
from tests.review.desks import Desk


@pytest.fixture
def ann(signed_in):
    return Desk(signed_in("analyst", "ann"))


@pytest.fixture
def ben(signed_in):
    return Desk(signed_in("analyst", "ben"))


@pytest.fixture
def eva(signed_in):
    return Desk(signed_in("expert", "eva"))


@pytest.fixture
def few_funds(db):
    """Two labelled funds and three that wait, with no model."""
    labels = ["Equity", "Bond", "", "", ""]
    return add_funds({"policy": f"Policy {n}.", "asset": label} for n, label in enumerate(labels))
