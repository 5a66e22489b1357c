import pytest

from tests.dashboards.corpus import MISTAKES, add_style_funds, train


@pytest.fixture
def style(db):
    return add_style_funds()


@pytest.fixture
def graded(style):
    """The active fit, which makes the MISTAKES."""
    return train(MISTAKES)
