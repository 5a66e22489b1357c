import pytest

from kiidweb.runs.selectors import grades
from tests.dashboards.corpus import MISTAKES, add_style_funds, train


@pytest.fixture
def style(db, monkeypatch):
    monkeypatch.setattr(grades, "FEWEST_FOR_A_SCORE", 3)
    return add_style_funds()


@pytest.fixture
def graded(style):
    """The active fit, which makes the MISTAKES."""
    return train(MISTAKES)
